#include "survival/npmle_influence.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

constexpr int kInfluenceRowCount = 60;

struct InfluenceProblem {
  // Each row is censored as row % period says: 1 on the right, 2 on the left, and 3 on both sides.
  explicit InfluenceProblem(int period) {
    const Matrix random = make_random_matrix(kInfluenceRowCount, 4, 11);
    lower = random.col(0);
    upper = random.col(0);
    weights = random.col(1).array() + 2;
    coefficients = random.col(2);
    for (int i = 0; i < kInfluenceRowCount; ++i) {
      if (i % period == 1) upper[i] = kInfinity;
      if (i % period == 2) lower[i] = -kInfinity;
      if (i % period == 3) upper[i] += std::abs(random(i, 3));
    }
  }

  // Returns the NPMLE under `row_weights`, and sets the imputed `residuals`.
  Distribution estimate_distribution(const Vector& row_weights, Vector& residuals) const {
    const auto imputer = make_imputer({lower, upper, row_weights, 1e-11});
    residuals.resize(kInfluenceRowCount);
    imputer->impute_residuals(fitted, 1e-13, residuals);
    return imputer->get_distribution();
  }

  // P(e <= 0), and the weighted sum of the imputed residuals.
  Eigen::Vector2d compute_functionals(const Vector& row_weights) const {
    Vector residuals;
    const Distribution estimate = estimate_distribution(row_weights, residuals);
    return {(estimate.atoms.array() <= 0).select(estimate.masses, 0).sum(),
            coefficients.dot(residuals)};
  }

  Vector lower;
  Vector upper;
  Vector weights;
  Vector coefficients;
  Vector fitted = Vector::Zero(kInfluenceRowCount);
};

TEST_CASE("NPMLE influences equal finite differences in the row weights") {
  constexpr double kWeightStep = 0.01;
  for (const int period : {1, 2, 3, 4}) {
    const InfluenceProblem problem(period);
    Vector residuals;
    const NpmleInfluence influence({problem.lower, problem.upper, problem.weights, 1e-11},
                                   problem.fitted,
                                   problem.estimate_distribution(problem.weights, residuals), 1e-6);
    const Vector cdf_influence = influence.compute_cdf_influence(0);
    const Vector imputation_influence =
        influence.compute_imputation_influence(problem.coefficients);
    for (int i = 0; i < kInfluenceRowCount; ++i) {
      const Vector step = kWeightStep * Vector::Unit(kInfluenceRowCount, i);
      const Eigen::Vector2d expected = (problem.compute_functionals(problem.weights + step) -
                                        problem.compute_functionals(problem.weights - step)) /
                                       (2 * kWeightStep);
      CHECK(std::abs(cdf_influence[i] - expected[0]) < 1e-5);
      CHECK(std::abs(imputation_influence[i] - expected[1]) < 1e-4);
    }
  }
}

}  // namespace
}  // namespace fcr::tests
