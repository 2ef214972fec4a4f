#pragma once

#include <optional>

#include "types.hpp"

namespace fcr {

// Counts of pairs of rows, in which a pair counts as the product of its two weights.
struct PairCounts {
  // Harrell's concordance index, or 0.5 if no pair is comparable.
  double get_concordance() const { return comparable > 0 ? concordant / comparable : 0.5; }

  double concordant = 0;  // the earlier row has the higher risk; equal risks count as one half
  double comparable = 0;
};

// Counts pairs within strata in O(n log n). Each event time lies in (lower, upper], or is exact if
// the bounds are equal. A pair is comparable if the intervals determine which row is earlier.
//
// `start` gives delayed entry, and requires right censoring. The later row of a comparable pair
// must then have entered before the earlier row's event.
PairCounts count_pairs(VectorIn risk, VectorIn lower, VectorIn upper,
                       const std::optional<Vector>& start, VectorIn weights,
                       const IntVector& strata);

// Returns an n x 2 matrix of the concordant and the comparable pairs that contain each row, so each
// pair is counted twice. A pair's weight is `earlier_weights` of its earlier row times
// `later_weights` of its later row.
Matrix count_pairs_by_row(VectorIn risk, VectorIn lower, VectorIn upper,
                          const std::optional<Vector>& start, VectorIn earlier_weights,
                          VectorIn later_weights, const IntVector& strata);

}  // namespace fcr
