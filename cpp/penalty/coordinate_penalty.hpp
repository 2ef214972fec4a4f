#pragma once

#include <cmath>

#include "penalty/penalty.hpp"

namespace fcr {

struct Interval {
  double lower;
  double upper;
};

// The penalty of a singleton block at one lambda, within [lower, upper]:
//
//   P(b) = positive_slope * max(b, 0) + negative_slope * max(-b, 0) + curvature * b^2 / 2.
//
// Its breakpoints are the bounds, and 0 unless both slopes are 0. It is quadratic between them.
class CoordinatePenalty {
 public:
  CoordinatePenalty(const ColumnPenalty& column, Lambda lambda)
      : positive_slope_(lambda.l1 * column.positive_factor),
        negative_slope_(lambda.l1 * column.negative_factor),
        curvature_(2 * lambda.l2 * column.l2_factor),
        lower_(column.lower),
        upper_(column.upper) {}

  void add_curvature(double increment) { curvature_ += increment; }

  // P'' between breakpoints.
  double get_curvature() const { return curvature_; }
  // The magnitude of P' just beside 0, on the side that has the sign of `direction`.
  double get_threshold(double direction) const {
    return direction > 0 ? positive_slope_ : negative_slope_;
  }
  Interval get_bounds() const { return {lower_, upper_}; }

  bool is_differentiable_at_zero() const { return positive_slope_ + negative_slope_ == 0; }
  bool is_unpenalized() const { return is_differentiable_at_zero() && curvature_ == 0; }
  bool is_at_breakpoint(double b) const {
    return (b == 0 && !is_differentiable_at_zero()) || b == lower_ || b == upper_;
  }

  double compute_value(double b) const {
    return get_threshold(b) * std::abs(b) + curvature_ * b * b / 2;
  }

  // Returns the element of gradient + (subdifferential of P at b) that is nearest to 0. Its
  // magnitude is the violation of the KKT conditions. A NaN gradient gives NaN.
  double compute_min_norm_subgradient(double b, double gradient) const {
    const double smooth_part = gradient + curvature_ * b;
    const double right_derivative = smooth_part + (b >= 0 ? positive_slope_ : -negative_slope_);
    const double left_derivative = smooth_part + (b > 0 ? positive_slope_ : -negative_slope_);
    const double right_descent = right_derivative >= 0 ? 0 : right_derivative;
    const double left_descent = left_derivative <= 0 ? 0 : left_derivative;
    return (b < upper_ ? right_descent : 0) + (b > lower_ ? left_descent : 0);
  }

  // Returns the interval between breakpoints that contains b. At b = 0, it is the one in the
  // direction of -subgradient.
  Interval get_smooth_interval(double b, double subgradient) const {
    if (is_differentiable_at_zero()) return {lower_, upper_};
    if (b > 0 || (b == 0 && subgradient < 0)) return {0, upper_};
    return {lower_, 0};
  }

 private:
  double positive_slope_;
  double negative_slope_;
  double curvature_;
  double lower_;
  double upper_;
};

}  // namespace fcr
