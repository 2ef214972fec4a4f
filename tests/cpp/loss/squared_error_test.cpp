#include "loss/squared_error.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("SquaredError profiles out the intercept of the training rows") {
  // The training residuals are 1, 2 and 7, with weighted mean 3. The test residual is 5.
  const Vector eta{{1, 0, -2, 4}};
  const SquaredError loss(Vector{{2, 2, 5, 9}}, Vector{{1, 2, 1, 0}}, Vector{{0, 0, 0, 3}});
  CHECK(loss.get_effective_sample_size() == 3);
  CHECK(loss.compute_intercept(eta) == 3);

  Scores scores[1];
  const auto lanes = pack_into_lanes<double>(eta);
  loss.compute_gradient(lanes, scores);
  CHECK(scores[0].log_likelihood == -(4 + 2 * 1 + 16) / 2.0);
  CHECK(scores[0].held_out == -3 * 4 / 2.0);
  check_close(lanes.get_vector(0), Vector{{0.5, 0.5, -1, 0}}, 1e-15);
}

TEST_CASE("SquaredError's derivatives match differences of its value") {
  const Matrix random = make_random_matrix(20, 4, 1);
  const SquaredError loss(random.col(0), random.col(1).cwiseMax(0));
  const Vector eta = random.col(2);
  const Vector direction = random.col(3);

  // Central differences are exact for a quadratic.
  const double slope =
      (loss.compute_value(eta + direction) - loss.compute_value(eta - direction)) / 2;
  CHECK(std::abs(loss.compute_derivative(eta).dot(direction) - slope) < 1e-14);
  const Vector product = loss.make_hessian_product(eta)(direction);
  check_close(product, loss.compute_derivative(eta + direction) - loss.compute_derivative(eta),
              1e-15);
  CHECK(direction.dot(product) <= loss.compute_hessian_diagonal(eta).dot(direction.cwiseAbs2()));
}

}  // namespace
}  // namespace fcr::tests
