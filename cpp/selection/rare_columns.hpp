#pragma once

// The floor on the standardization of rare columns.
//
// Standardizing gives all columns' scores one variance. But if a column's variation lies in rows
// with few expected events, its score is nearer Poisson than normal, and exceeds a threshold far
// more often. Such a column is scaled as if those rows were as many as the normal law needs.

#include "design/design.hpp"

namespace fcr {

// By column of Z, a lower bound on the standard deviation that scales its penalty, or 0. The result
// is empty if no column is rare. `means` and `std_devs` are those of Z under `weights`.
Vector compute_min_penalty_scales(const Design& design, VectorIn weights, VectorIn means,
                                  VectorIn std_devs, double event_count);

}  // namespace fcr
