#include "models/buckley_james/fixed_point_accelerator.hpp"

#include <functional>

#include "support.hpp"

namespace fcr::tests {
namespace {

using buckley_james::FixedPointAccelerator;

// Iterates from 0, and fails if no fixed point is reported within `max_steps`.
Vector find_fixed_point(const Matrix& gram, const std::function<Vector(const Vector&)>& get_update,
                        double tolerance, int max_steps) {
  FixedPointAccelerator accelerator(gram, 1);
  Vector point = Vector::Zero(gram.rows());
  for (int step_count = 0; step_count <= max_steps; ++step_count) {
    const std::optional<Vector> step = accelerator.compute_step(get_update(point), tolerance, 1);
    if (!step) return point;
    point += *step;
  }
  FAIL("no fixed point within max_steps");
  return point;
}

TEST_CASE("the accelerator solves a slow linear contraction in few steps") {
  // The plain iteration needs log(1e-6) / log(0.98) = 684 steps for this accuracy.
  const Vector rates{{0.02, 0.1, 0.5}};
  const Vector expected{{1, -2, 3}};
  const Matrix gram = Vector{{1, 4, 0.25}}.asDiagonal();
  const auto get_update = [&](const Vector& point) -> Vector {
    return rates.cwiseProduct(expected - point);
  };
  check_close(find_fixed_point(gram, get_update, 1e-8, 40), expected, 1e-6);
}

TEST_CASE("the accelerator stops at a sign change where the plain iteration cycles") {
  const double discontinuity = 0.37;
  const auto get_update = [&](const Vector& point) -> Vector {
    return Vector::Constant(1, point[0] < discontinuity ? 0.25 : -0.25);
  };
  const double tolerance = 1e-6;
  const Vector point = find_fixed_point(Matrix::Identity(1, 1), get_update, tolerance, 100);
  CHECK(std::abs(point[0] - discontinuity) <= tolerance);
}

TEST_CASE("the accelerator measures its tolerance in standard errors of the fitted values") {
  // Under this Gram matrix, the update has length 2.
  const Matrix gram = Matrix::Constant(1, 1, 4);
  const Vector update = Vector::Ones(1);
  CHECK_FALSE(FixedPointAccelerator(gram, 1).compute_step(update, 0.21, 10).has_value());
  CHECK(FixedPointAccelerator(gram, 1).compute_step(update, 0.19, 10).has_value());
}

}  // namespace
}  // namespace fcr::tests
