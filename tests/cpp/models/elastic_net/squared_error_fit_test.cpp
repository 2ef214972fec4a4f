// Tunes the estimators on a loss other than the partial likelihood.

#include "loss/squared_error.hpp"
#include "models/elastic_net/adaptive_fit.hpp"
#include "models/elastic_net/fit.hpp"
#include "support.hpp"

namespace fcr::tests {
namespace {

// y = x2 - x11 + 0.7 x23 + noise, with five folds.
struct CrossValidationProblem {
  static constexpr Index kRowCount = 150;
  static constexpr Index kColumnCount = 40;
  static constexpr Index kFoldCount = 5;

  CrossValidationProblem() {
    for (Index i = 0; i < kRowCount; ++i) test_weights(i, i % kFoldCount) = 1;
    training_weights = 1 - test_weights.array();
  }

  Folds make_folds() const {
    return {weights,
            1,
            {training_weights.data(), kRowCount, kFoldCount},
            {test_weights.data(), kRowCount, kFoldCount}};
  }

  LossFactory make_loss_factory() const {
    return [this](const Vector& training, const std::optional<Vector>& test) {
      return std::make_shared<SquaredError>(y, training, test.value_or(Vector()));
    };
  }

  static TuningOptions make_options(Criterion criterion) {
    const Vector unbounded = Vector::Constant(kColumnCount, kInfinity);
    return {.penalty = {Vector::Ones(kColumnCount), -unbounded, unbounded,
                        IntVector::Constant(kColumnCount, -1), true},
            .solver = {1e-7, 1000},
            .criterion = criterion};
  }

  const std::vector<int> support{2, 11, 23};
  const Matrix X = make_random_matrix(kRowCount, kColumnCount, 1);
  const Vector y =
      X.col(2) - X.col(11) + 0.7 * X.col(23) + 0.5 * make_random_matrix(kRowCount, 1, 2);
  const Vector weights = Vector::Ones(kRowCount);
  const std::shared_ptr<Design> design =
      make_dense_design(X.data(), kRowCount, kColumnCount, 1, kRowCount, weights);
  Matrix test_weights = Matrix::Zero(kRowCount, kFoldCount);
  Matrix training_weights;
};

std::vector<int> find_columns_above(const Coefficients& coef, double threshold) {
  std::vector<int> columns;
  for (Index k = 0; k < coef.values.size(); ++k) {
    if (std::abs(coef.values[k]) > threshold) columns.push_back(coef.columns[k]);
  }
  std::ranges::sort(columns);
  return columns;
}

TEST_CASE("a cross-validated lasso on squared error recovers the true support") {
  const CrossValidationProblem problem;
  const Folds folds = problem.make_folds();
  const LossFitInput input{folds, problem.make_loss_factory()};
  const ElasticNetOptions options{problem.make_options(Criterion::kCvOneError)};
  const ElasticNetFit fit = fit_elastic_net(*problem.design, {&input, 1}, options)[0];

  const Solution& solution = fit.get_selected_solution();
  CHECK(fit.failures.empty());
  CHECK(find_columns_above(solution.coef, 0.01) == problem.support);

  // From scikit-learn's lasso_path, on the same grid and folds. It gives column 10 a coefficient of
  // 0.002.
  CHECK(fit.selection.mean[26] == doctest::Approx(0.0430084488).epsilon(1e-6));
  CHECK(find_columns_above(fit.path[26].coef, 0) == std::vector{2, 10, 11, 23});

  // The selected point is the first within one paired standard error of the minimum.
  const Matrix& losses = fit.selection.fold_losses;
  const Index minimum = find_minimum_index(fit.selection.mean);
  for (Index k = 0; k <= fit.selection.best_index; ++k) {
    const double excess = fit.selection.mean[k] - fit.selection.mean[minimum];
    const bool is_within = excess <= compute_paired_std_error(losses.row(k), losses.row(minimum));
    CHECK(is_within == (k == fit.selection.best_index));
  }

  // The lasso's KKT conditions: |z'r| / n is alpha on the support, and at most alpha elsewhere.
  const double alpha = fit.alphas[fit.selection.best_index];
  Vector residuals =
      problem.y - problem.design->multiply_vector(solution.coef.columns, solution.coef.values);
  residuals.array() -= residuals.mean();
  const Vector covariances = problem.design->multiply_transposed(
      make_index_range(problem.kColumnCount), residuals / problem.kRowCount);
  check_close(gather_values(covariances, problem.support), Vector{{alpha, -alpha, alpha}}, 1e-6);
  CHECK(covariances.cwiseAbs().maxCoeff<Eigen::PropagateNaN>() <= alpha * (1 + 1e-6));
}

TEST_CASE("the null model's cross-validated loss is that of the training rows' mean") {
  const CrossValidationProblem problem;
  const Folds folds = problem.make_folds();
  const LossFitInput input{folds, problem.make_loss_factory()};
  ElasticNetOptions options{problem.make_options(Criterion::kCv)};
  options.tuning.alphas = Vector{{100, 0.05}};
  const ElasticNetFit fit = fit_elastic_net(*problem.design, {&input, 1}, options)[0];

  double expected = 0;
  for (Index fold = 0; fold < problem.kFoldCount; ++fold) {
    const Vector training = problem.training_weights.col(fold);
    const Vector errors = problem.y.array() - training.dot(problem.y) / training.sum();
    expected += problem.test_weights.col(fold).dot(errors.cwiseAbs2()) / 2 / problem.kRowCount;
  }
  CHECK(fit.selection.mean[0] == doctest::Approx(expected).epsilon(1e-12));
  CHECK(fit.selection.best_index == 1);
}

TEST_CASE("an adaptive elastic net on squared error recovers the true coefficients") {
  const CrossValidationProblem problem;
  const Folds folds = problem.make_folds();
  const LossFitInput input{folds, problem.make_loss_factory()};
  const AdaptiveOptions options{problem.make_options(Criterion::kCvOneError)};
  const AdaptiveFit fit = fit_adaptive_elastic_net(*problem.design, {&input, 1}, options)[0];

  const Coefficients& coef = fit.get_selected_solution().coef;
  REQUIRE(coef.columns == problem.support);
  const Vector scales = gather_values(problem.design->get_scales(), coef.columns);
  check_close(coef.values.cwiseQuotient(scales), Vector{{1, -1, 0.7}}, 0.15);
}

}  // namespace
}  // namespace fcr::tests
