#pragma once

#include "types.hpp"

namespace fcr {

// Work counts. Unlike timings they are deterministic, so tests can bound them.
struct SolverStatistics {
  Index outer_iteration_count = 0;
  Index sweep_count = 0;
  Index newton_step_count = 0;
  Index rebuild_count = 0;  // of a Gram matrix or a factorization

  void operator+=(const SolverStatistics& other) {
    outer_iteration_count += other.outer_iteration_count;
    sweep_count += other.sweep_count;
    newton_step_count += other.newton_step_count;
    rebuild_count += other.rebuild_count;
  }
};

}  // namespace fcr
