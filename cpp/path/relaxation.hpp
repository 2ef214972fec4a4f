#pragma once

#include "path/solution.hpp"
#include "solver/context.hpp"

namespace fcr {

// Refits each solution on its nonzero blocks with l1 = 0, and adds the work to `statistics`. The
// result ends before the first refit that is nearly saturated or does not converge.
std::vector<Solution> compute_relaxed_path(const Objective& objective,
                                           std::span<const Solution> solutions, Index event_count,
                                           const SolverOptions& options,
                                           SolverStatistics& statistics);

}  // namespace fcr
