#include "penalty/broken_adaptive_ridge.hpp"

#include <cmath>

#include "support.hpp"

namespace fcr::tests {
namespace {

constexpr BarAlgorithm kBarAlgorithms[] = {BarAlgorithm::kCoordinate, BarAlgorithm::kReweighted};

// Six correlated columns, of which 0, 1 and 4 have effects.
struct BarTestProblem {
  BarTestProblem() {
    Matrix X = make_random_matrix(60, 6, 1);
    X.col(1) += 0.5 * X.col(0);
    const Vector y = 2 * X.col(0) - X.col(1) + 1.5 * X.col(4) + 0.2 * make_random_matrix(60, 1, 2);
    gram = multiply_matrices(X.transpose(), X) / 60;
    target = multiply_matrices(X.transpose(), y) / 60;
  }

  // Starts from the least squares estimate.
  Vector solve_subproblem(const BarPenalty& penalty) const {
    const Vector start = Cholesky<double>(gram).solve(target);
    return BarSubproblem(gram, make_index_range(6), penalty).solve(target, start, 1e-13);
  }

  Vector compute_negative_gradient(const Vector& coef) const {
    return target - multiply_matrices(gram, coef);
  }

  Matrix gram;
  Vector target;
};

TEST_CASE("BAR on orthonormal columns has its closed form") {
  const Vector target{{3, -1.1, 0.9, 0}};
  const double alpha = 0.25;
  const std::vector<double> factors(4, 1);
  // b = (t + sign(t) sqrt(t^2 - 4 alpha)) / 2 if |t| > 2 sqrt(alpha), and 0 otherwise.
  const Vector expected{{(3 + std::sqrt(8.0)) / 2, -(1.1 + std::sqrt(0.21)) / 2, 0, 0}};
  for (const BarAlgorithm algorithm : kBarAlgorithms) {
    const BarPenalty penalty{.alpha = alpha, .factors = factors, .algorithm = algorithm};
    BarSubproblem subproblem(Matrix::Identity(4, 4), make_index_range(4), penalty);
    check_close(subproblem.solve(target, target, 1e-13), expected, 1e-11);
  }
}

TEST_CASE("BAR on correlated columns is a fixed point of the reweighted ridge") {
  const BarTestProblem problem;
  const double alpha = 0.01;
  const std::vector<double> factors{1, 2, 1, 1, 0, 1};
  const std::vector<double> ridges(6, 0.02);
  for (const BarAlgorithm algorithm : kBarAlgorithms) {
    const Vector coef = problem.solve_subproblem(
        {.alpha = alpha, .factors = factors, .ridges = ridges, .algorithm = algorithm});
    const Vector negative_gradient = problem.compute_negative_gradient(coef);
    for (const int j : {2, 3, 5}) CHECK(coef[j] == 0);
    for (const int j : {0, 1, 4}) {
      const double expected = ridges[j] * coef[j] + alpha * factors[j] / coef[j];
      CHECK(negative_gradient[j] == doctest::Approx(expected).epsilon(1e-10));
    }
  }
}

TEST_CASE("BAR selects or drops each group as a unit") {
  const BarTestProblem problem;
  const auto make_group = [&](int first) {
    const Matrix metric = problem.gram.block(first, first, 2, 2);
    return BarGroup{{first, first + 1}, metric, Cholesky<double>(metric)};
  };
  const BarGroup null_group = make_group(2);
  const BarGroup mixed_group = make_group(4);
  const std::vector<const BarGroup*> groups{nullptr,     nullptr,      &null_group,
                                            &null_group, &mixed_group, &mixed_group};
  const double alpha = 0.01;
  const std::vector<double> factors(6, 1);
  for (const BarAlgorithm algorithm : kBarAlgorithms) {
    const Vector coef = problem.solve_subproblem(
        {.alpha = alpha, .factors = factors, .groups = groups, .algorithm = algorithm});
    check_close(coef.segment(2, 2), Vector::Zero(2), 0);
    CHECK(coef[5] != 0);
    // At a fixed point, the group's negative gradient is alpha N b / b'Nb.
    const Vector product = multiply_matrices(mixed_group.metric, coef.tail(2));
    check_close(problem.compute_negative_gradient(coef).tail(2),
                alpha * product / product.dot(coef.tail(2)), 1e-10);
  }
}

TEST_CASE("a ridge r removes r / (1 + r) degrees of freedom from an orthonormal column") {
  const std::vector<double> ridges{0, 1, 3};
  const BarSubproblem subproblem(Matrix::Identity(3, 3), make_index_range(3), {.ridges = ridges});
  CHECK(subproblem.compute_ridge_df_reduction() == doctest::Approx(1.25).epsilon(1e-14));
}

}  // namespace
}  // namespace fcr::tests
