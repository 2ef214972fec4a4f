#pragma once

// Symmetric rank-k updates by the SIMD kernels.

#include "design/lanes.hpp"

namespace fcr {

// matrix += factor * u u', summed over the vectors u of one lane group. matrix.rows() must be a
// multiple of kLanes<double>, and at least u.length.
void add_outer_products(Matrix& matrix, Lanes<const double> u, double factor);

// Returns vectors * vectors'.
Matrix compute_outer_product_sum(MatrixIn vectors);

}  // namespace fcr
