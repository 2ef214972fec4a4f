#include "inference/sampling_units.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("the covariance sums influences within clusters") {
  const SamplingUnits units{IntVector{{0, 1, 0, 2}}, Vector::Ones(3)};
  const Matrix influence{{1, 2}, {-2, 1}, {2, -1}, {-1, -2}};
  const Matrix expected{{14, 3}, {3, 6}};
  CHECK((units.compute_covariance(influence) - expected).norm() < 1e-14);
  CHECK(units.compute_variance(influence.col(0)).variance == 14);
}

TEST_CASE("frequency weights give the variance and degrees of freedom of repeated rows") {
  const SamplingUnits weighted{IntVector{{0, 1, 2}}, Vector{{4, 1, 2}}};
  const SamplingUnits repeated{IntVector{{0, 1, 2, 3, 4, 5, 6}}, Vector::Ones(7)};
  const VarianceEstimate actual = weighted.compute_variance(Vector{{4, -6, 2}});
  const VarianceEstimate expected = repeated.compute_variance(Vector{{1, 1, 1, 1, -6, 1, 1}});
  CHECK(std::abs(actual.variance - expected.variance) < 1e-13);
  CHECK(std::abs(actual.degrees_of_freedom - expected.degrees_of_freedom) < 1e-13);
  CHECK(actual.degrees_of_freedom < 3);
}

TEST_CASE("equal influences have one degree of freedom fewer than the number of units") {
  const SamplingUnits units{IntVector{{0, 1, 2, 3, 4}}, Vector::Ones(5)};
  CHECK(units.compute_variance(Vector{{1, -1, 0, 1, -1}}).degrees_of_freedom == 3);
}

TEST_CASE("the jackknife variance of a mean is the unbiased sample variance divided by n") {
  const SamplingUnits units{IntVector{{0, 1, 2, 3}}, Vector{{2, 1, 1, 1}}};
  const Vector values{{1, 4, 6, 100}};
  const Matrix influence =
      units.compute_jackknife_influence(Vector{{2, 1, 1, 0}}, [&](const Vector& weights) {
        return Vector::Constant(1, weights.dot(values) / weights.sum());
      });
  CHECK(std::abs(influence.squaredNorm() - 6.0 / 4) < 1e-14);
}

}  // namespace
}  // namespace fcr::tests
