#pragma once

#include <cmath>
#include <optional>

#include "linalg/secant_history.hpp"

namespace fcr::buckley_james {

struct AcceleratorOptions {
  // The L-BFGS model.
  std::size_t secant_count = 6;
  double min_relative_curvature = 0.01;  // a secant with less is rejected
  double max_initial_step_scale = 30;
  double max_step_scale = 1e3;

  // After an overshoot, the trust radius is a multiple of that step's length.
  double shrink_factor = 0.5;
  double repeated_shrink_factor = 0.25;  // after two or more failed steps
  // A short overshoot fails if it leaves the update norm above this fraction of its minimum so far.
  double required_decrease = 0.7;

  // The radius grows after min(failed steps, max_growth_delay) steps without an overshoot.
  int max_growth_delay = 8;
  double growth_factor = 1.5;
  double max_radius_per_step_length = 4;

  // As a fraction of the tolerance. Shorter steps could approach a discontinuity indefinitely.
  double min_step_length = 0.9;
};

// Step control for the Buckley-James fixed-point iteration b <- b + u(b), given each update u(b).
//
// The plain iteration converges slowly under heavy censoring, so L-BFGS treats -u as a gradient and
// lengthens the steps. It also cycles, since u is discontinuous where two residuals swap ranks, so
// a trust radius shrinks after each overshoot. Failed steps delay the radius's growth, which rules
// out an endless walk among discontinuities.
//
// Lengths and inner products are those of the Gram matrix G: |v|^2 = v'Gv is the mean squared
// change in the fitted values.
class FixedPointAccelerator {
 public:
  // `step_scale` is the initial estimate of the ratio of the best step to the plain update.
  FixedPointAccelerator(const Matrix& gram, double step_scale, AcceleratorOptions options = {});

  // Returns no step at a fixed point: where the update is within the tolerance of zero, or has
  // reversed within a step that short. `tolerance` is in units of `std_error`.
  std::optional<Vector> compute_step(const Vector& plain_update, double tolerance,
                                     double std_error);

  double get_step_length() const { return step_length_; }
  // The initial `step_scale` for a similar problem.
  double get_warm_start_step_scale() const;

 private:
  // A vector v, with G v.
  struct Direction {
    Vector values;
    Vector gram_product;

    double dot(const Direction& other) const { return values.dot(other.gram_product); }
    double compute_norm() const { return std::sqrt(std::abs(dot(*this))); }
    void operator+=(const Direction& other) {
      values += other.values;
      gram_product += other.gram_product;
    }
    friend Direction operator*(double factor, const Direction& direction) {
      return {factor * direction.values, factor * direction.gram_product};
    }
  };

  void shrink_radius(bool has_step_failed);
  void grow_radius();
  void update_secants(const Direction& update, double initial_slope, double final_slope);

  const Matrix& gram_;
  AcceleratorOptions options_;
  SecantHistory<Direction> secants_;
  double step_scale_;
  double radius_ = kInfinity;
  double min_update_norm_ = kInfinity;
  int step_count_ = 0;
  int steps_since_overshoot_ = 0;
  int failed_step_count_ = 0;

  // The last step, and the update at its start.
  Direction step_;
  Direction update_;
  double step_length_ = 0;
};

}  // namespace fcr::buckley_james
