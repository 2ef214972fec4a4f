#pragma once

#include "models/buckley_james/bar_solver.hpp"

namespace fcr::buckley_james {

// The extended BIC charges log n for each column, so it omits a group, or several moderate effects,
// even if they are jointly far from noise. This tests each larger model of the path against
// points[selected_index]. Returns the index of the one whose statistic is the largest multiple of
// its critical value, or `selected_index` if none is significant.
Index find_significant_extension(BarSolver& solver, const std::vector<PathPoint>& points,
                                 Index selected_index);

}  // namespace fcr::buckley_james
