#include "penalty/coordinate_penalty.hpp"

#include "penalty/fixtures.hpp"

namespace fcr::tests {
namespace {

const ColumnPenalty kAsymmetricColumn{
    .positive_factor = 1, .negative_factor = 3, .l2_factor = 2, .lower = -1, .upper = 2};

TEST_CASE("CoordinatePenalty's subgradient is the steepest one-sided derivative") {
  constexpr double kStep = 1e-7;
  const Lambda lambda{0.5, 0.1};
  const CoordinatePenalty penalty(kAsymmetricColumn, lambda);
  const auto compute_value = [&](double b) {
    return compute_reference_penalty({&kAsymmetricColumn, 1}, lambda, Vector::Constant(1, b));
  };
  for (const double b : {-1.0, -0.4, 0.0, 0.7, 2.0}) {
    CHECK(std::abs(penalty.compute_value(b) - compute_value(b)) < 1e-15);
    for (const double gradient : {-3.0, -0.6, -0.4, 0.0, 1.4, 1.6, 3.0}) {
      CAPTURE(b);
      CAPTURE(gradient);
      const double right = gradient + (compute_value(b + kStep) - compute_value(b)) / kStep;
      const double left = gradient - (compute_value(b - kStep) - compute_value(b)) / kStep;
      const double expected = std::min(right, 0.0) + std::max(left, 0.0);
      CHECK(std::abs(penalty.compute_min_norm_subgradient(b, gradient) - expected) < 1e-6);
    }
  }
  CHECK(std::isnan(penalty.compute_min_norm_subgradient(0, kNaN)));
}

TEST_CASE("CoordinatePenalty has breakpoints at its bounds, and at 0 if l1 > 0") {
  const CoordinatePenalty lasso(kAsymmetricColumn, {0.5, 0});
  CHECK(lasso.is_at_breakpoint(-1));
  CHECK(lasso.is_at_breakpoint(0));
  CHECK(lasso.is_at_breakpoint(2));
  CHECK_FALSE(lasso.is_at_breakpoint(1));
  CHECK(lasso.get_smooth_interval(1, 5).lower == 0);
  CHECK(lasso.get_smooth_interval(0, -5).upper == 2);
  CHECK(lasso.get_smooth_interval(0, 5).upper == 0);

  const CoordinatePenalty ridge(kAsymmetricColumn, {0, 0.5});
  CHECK_FALSE(ridge.is_at_breakpoint(0));
  CHECK(ridge.get_smooth_interval(1, 5).lower == -1);
}

}  // namespace
}  // namespace fcr::tests
