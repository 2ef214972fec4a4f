#pragma once

#include "solver/cost_model.hpp"
#include "solver/objective.hpp"
#include "solver/statistics.hpp"

namespace fcr {

// The state that all parts of one path's solver share. It must outlive them.
struct SolverContext {
  Objective objective;
  SolverOptions options;
  CostModel costs{objective.design, options.cost_model};
  SolverStatistics statistics = {};
};

}  // namespace fcr
