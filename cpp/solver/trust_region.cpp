#include "solver/trust_region.hpp"

#include <algorithm>
#include <cmath>

namespace fcr {

TrialStep TrustRegion::truncate_step(LaneMatrix change) const {
  LaneVector squared_length = LaneVector::Zero();
  for (Index k = 0; k < change.cols(); ++k) squared_length += change.col(k).square();
  LaneVector length = squared_length.sqrt();
  const LaneFlags is_truncated = !(length <= radius_);
  for (int lane = 0; lane < kSegmentSize; ++lane) {
    if (!is_truncated[lane]) continue;
    if (std::isfinite(length[lane])) {
      change.row(lane) = change.row(lane) * radius_[lane] / length[lane];
      length[lane] = radius_[lane];
    } else {
      change.row(lane).setZero();
      length[lane] = 0;
    }
  }
  return {std::move(change), length, is_truncated};
}

// The estimate is slope + theta * slope_increase, with theta = (1 + r) / (2 + r) for a step that
// changes eta over a range r. At r = 0 that is the trapezoidal rule, which is exact for a
// quadratic. As r grows, the curvature can vary more and theta tends to 1, where convexity makes
// the estimate an upper bound.
LaneVector TrustRegion::estimate_loss_change(const LaneVector& length, const LaneVector& slope,
                                             const LaneVector& slope_increase) const {
  const LaneVector eta_range = options_.eta_range_per_length * length;
  return slope + slope_increase * (1 + eta_range) / (2 + eta_range);
}

void TrustRegion::update_radius(const LaneVector& length, const LaneFlags& is_rejected,
                                const LaneFlags& is_finite) {
  for (int lane = 0; lane < kSegmentSize; ++lane) {
    if (!is_rejected[lane]) {
      radius_[lane] = std::max(radius_[lane], options_.growth_factor * length[lane]);
    } else if (is_finite[lane]) {
      radius_[lane] = options_.shrink_factor * length[lane];
    } else {
      radius_[lane] = options_.overflow_shrink_factor * length[lane];
    }
  }
}

}  // namespace fcr
