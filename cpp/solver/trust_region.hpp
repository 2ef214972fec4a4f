#pragma once

#include "penalty/lambda.hpp"
#include "solver/options.hpp"

namespace fcr {

// A step d of the active coefficients in every lane.
struct TrialStep {
  LaneMatrix change;
  LaneVector length;
  LaneFlags is_truncated;
};

// Step control for the proximal Newton solver, with one radius for each lane.
class TrustRegion {
 public:
  explicit TrustRegion(const TrustRegionOptions& options)
      : options_(options), radius_(LaneVector::Constant(options.initial_radius)) {}

  const LaneVector& get_radius() const { return radius_; }

  // Scales each lane's step to at most its radius. A step that is not finite becomes 0.
  TrialStep truncate_step(LaneMatrix change) const;

  // Estimates f(b + d) - f(b) from slope = g'd and slope_increase = (g(b + d) - g(b))'d. Unlike a
  // difference of loss values, it does not vanish in rounding near the optimum.
  LaneVector estimate_loss_change(const LaneVector& length, const LaneVector& slope,
                                  const LaneVector& slope_increase) const;

  // `is_finite` says whether the gradient at the end of the step is.
  void update_radius(const LaneVector& length, const LaneFlags& is_rejected,
                     const LaneFlags& is_finite);

 private:
  TrustRegionOptions options_;
  LaneVector radius_;
};

}  // namespace fcr
