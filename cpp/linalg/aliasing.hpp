#pragma once

// Detection of linearly dependent columns.

#include "types.hpp"

namespace fcr {

// The unpenalized columns whose coefficients the data does not determine.
struct NonIdentifiable {
  // Columns that are linearly dependent.
  std::vector<int> aliased;
  // Columns whose estimates are infinite (monotone likelihood), as for a level without events.
  std::vector<int> divergent;
};

// Returns a basis of unit vectors for the null space of the positive semidefinite `matrix`. A
// squared Cholesky pivot counts as zero if it is within `tolerance` of its rounding error.
std::vector<Vector> find_null_directions(MatrixIn matrix, double tolerance = 0);

// Element j is true if |direction[j]| > threshold for any of `directions`.
Flags mark_involved_columns(const std::vector<Vector>& directions, Index column_count,
                            double threshold);

}  // namespace fcr
