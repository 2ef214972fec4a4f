#pragma once

#include "path/batched_gradient.hpp"
#include "path/path_solver.hpp"
#include "solver/fixtures.hpp"

namespace fcr::tests {

inline void solve_null_model(const Design& design, PathSolver& path) {
  ResumablePathSolver* solvers[] = {&path};
  run_batched_step(design, solvers);
}

// Requires that every point converges.
inline const std::vector<Solution>& solve_path(const Design& design, PathSolver& path,
                                               const std::vector<Lambda>& lambdas) {
  ResumablePathSolver* solvers[] = {&path};
  path.set_lambdas(lambdas);
  while (path.set_target_count(std::ssize(lambdas))) run_batched_step(design, solvers);
  REQUIRE_FALSE(path.has_failed());
  REQUIRE(path.get_solutions().size() == lambdas.size());
  return path.get_solutions();
}

// Only the KKT check adds blocks to a working set.
inline SolverOptions disable_screening_predictions(SolverOptions options) {
  options.screening.candidate_ratio = 1e9f;
  options.screening.min_excluded_count = 0;
  return options;
}

}  // namespace fcr::tests
