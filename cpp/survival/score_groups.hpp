#pragma once

#include "types.hpp"

namespace fcr {

// Partitions each stratum into intervals of `scores`, and returns each row's interval, from 0.
//
// As in a regression tree, each split is the one that most reduces the weighted sum of squares
// within the intervals. So splits fall in the gaps of a discrete score, and are dense in the tails
// of a continuous one. Stratum s gets at most max_counts[s] intervals, each of at least
// `min_weight`.
IntVector group_by_score(VectorIn scores, VectorIn weights, const IntVector& strata,
                         const IntVector& max_counts, double min_weight);

}  // namespace fcr
