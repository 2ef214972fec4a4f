#pragma once

// The KKT error of a column is the magnitude of its minimum-norm subgradient (its violation), on
// the penalty's scale, divided by the KKT scale. That scale is l1, or where l1 = 0 the largest
// gradient of the penalty. The KKT error of a solution is the maximum over the columns.

#include "solver/path_segment.hpp"

namespace fcr {

// On the standardized scale, the denominator of the KKT error is within [kMinKktDenominator, 1].
inline constexpr double kMinKktDenominator = 1e-6;
// A violation up to this is rounding error, and counts as 0.
inline constexpr double kNegligibleViolation = 1e-13;

// The magnitude of one column's penalty gradient on the penalty's scale, where l1 = 0.
inline double compute_ridge_gradient(const PathSegment& segment, Index index, int lane, double b) {
  return std::abs(segment.get_coordinate_penalty(index, lane).get_curvature() * b) /
         segment.column_penalties[index].penalty_scale;
}

// `max_ridge_gradient` is read only where l1 = 0.
inline double compute_kkt_scale(const PathSegment& segment, int lane, double max_ridge_gradient) {
  const double l1 = segment.lambdas.l1[lane];
  const double min_scale = segment.objective.min_kkt_scale;
  if (l1 == kNullModelLambda.l1) return min_scale;
  return std::max(l1 > 0 ? l1 : max_ridge_gradient, min_scale);
}

// The violation, on the design's scale, at which a column's KKT error is 1.
inline double compute_kkt_denominator(const ColumnPenalty& column, double kkt_scale) {
  return std::min(std::max(kkt_scale * column.penalty_scale, kMinKktDenominator * column.std_dev),
                  column.std_dev);
}

inline double compute_kkt_error(const ColumnPenalty& column, double violation, double kkt_scale) {
  if (violation <= kNegligibleViolation) return 0;
  return violation / compute_kkt_denominator(column, kkt_scale);
}

// Sets segment.kkt from segment.coef and segment.gradient, over the working set. The error of a
// lane whose gradient is not finite is NaN.
void update_kkt_errors(PathSegment& segment);

// Recomputes segment.gradient in float64, and then segment.kkt.
void certify_working_set(PathSegment& segment);

}  // namespace fcr
