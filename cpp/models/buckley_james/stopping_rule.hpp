#pragma once

#include "models/buckley_james/bar_solver.hpp"

namespace fcr::buckley_james {

// The first of the nonempty `points` with the lowest information criterion.
const PathPoint& find_best_point(const std::vector<PathPoint>& points);

// The largest model size to solve at the next alpha of a path, or nothing to end the path. `fit` is
// the last of its nonempty `points`. A fold's path follows the full-data path, so its limit only
// bounds the cost.
std::optional<Index> get_full_data_max_size(BarSolver& solver, const std::vector<PathPoint>& points,
                                            const ImputedFit& fit);
Index get_fold_max_size(const BarSolver& solver);

}  // namespace fcr::buckley_james
