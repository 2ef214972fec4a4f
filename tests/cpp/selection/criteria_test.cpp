#include "selection/criteria.hpp"

#include <cmath>

#include "support.hpp"

namespace fcr::tests {
namespace {

SelectionResult select_single_point(const Matrix& fold_losses) {
  return select_by_cross_validation(Criterion::kCv, fold_losses, Vector::Ones(fold_losses.cols()));
}

TEST_CASE("find_minimum_index returns the first minimum and skips NaN") {
  CHECK(find_minimum_index(Vector{{3, 1, 2, 1}}) == 1);
  CHECK(find_minimum_index(Vector{{kNaN, kInfinity, kNaN}}) == 1);
  CHECK(find_minimum_index(Vector{{kNaN, kNaN}}) == 0);
}

TEST_CASE(
    "cross-validation selects the lowest mean, or the first point within one standard error") {
  const Matrix losses{{5, 5}, {2.5, 3}, {1, 3}, {kNaN, 0}};
  const Vector weights = Vector::Ones(2);
  const SelectionResult selection = select_by_cross_validation(Criterion::kCv, losses, weights);
  CHECK(selection.best_index == 2);
  check_close(selection.mean.head(3), Vector{{5, 2.75, 2}}, 1e-15);
  check_close(selection.std_error.head(3), Vector{{0, 0.25, 1}}, 1e-15);
  CHECK(select_by_cross_validation(Criterion::kCvOneError, losses, weights).best_index == 1);
}

TEST_CASE("the one-standard-error rule ignores variation that all points share") {
  const Matrix losses{{11, 51.2}, {10, 50}};
  const auto selection =
      select_by_cross_validation(Criterion::kCvOneError, losses, Vector::Ones(2));
  CHECK(selection.best_index == 1);
  check_close(selection.std_error, Vector{{0.1, 0}}, 1e-13);
}

TEST_CASE("concordance selects among the points whose loss beats the null model's") {
  const Matrix discordances{{0.5, 0.5}, {0.4, 0.4}, {0.4, 0.4}, {0.3, 0.3}};
  const Vector weights = Vector::Ones(2);
  // The last point is within one standard error of the null model, and the two before it are tied.
  const Matrix losses{{5, 5}, {4, 4}, {3, 3}, {3, 6}};
  CHECK(select_by_concordance(discordances, losses, weights).best_index == 2);
  CHECK(select_by_concordance(discordances, Matrix::Ones(4, 2), weights).best_index == 0);
}

TEST_CASE("cross-validation weights each fold by its test weight") {
  const Matrix losses{{1, 5}, {3, 3}};
  const auto selection = select_by_cross_validation(Criterion::kCv, losses, Vector{{1, 3}});
  check_close(selection.mean, Vector{{4, 3}}, 1e-15);
  CHECK(selection.best_index == 1);
}

TEST_CASE("is_significantly_better is a paired comparison") {
  // The differences are 1, 2 and 3, with mean 2 and standard error 1 / sqrt(3).
  const SelectionResult better = select_single_point(Matrix{{10, 50, 90}});
  const SelectionResult worse = select_single_point(Matrix{{11, 52, 93}});
  const double t_statistic = 2 * std::sqrt(3.0);
  CHECK(is_significantly_better(better, worse, t_statistic - 0.01));
  CHECK_FALSE(is_significantly_better(better, worse, t_statistic + 0.01));
  CHECK_FALSE(is_significantly_better(worse, better, 0));
  CHECK(is_significantly_better(better, select_single_point(Matrix{{1, 1, kInfinity}}), 1));
}

TEST_CASE("size penalties match the definitions of BIC and extended BIC") {
  const double sample_size = 100;
  const double column_count = 500;
  for (const double size : {0, 1, 3, 19, 20, 21, 400}) {
    CAPTURE(size);
    const double bic = size * std::log(sample_size);
    const double ebic = bic + 2 * (size * std::log(column_count) - std::lgamma(size + 1));
    CHECK(compute_size_penalty(Criterion::kBic, size, sample_size, column_count) ==
          doctest::Approx(bic).epsilon(1e-13));
    CHECK(compute_size_penalty(Criterion::kEbic, size, sample_size, column_count) ==
          doctest::Approx(ebic).epsilon(1e-13));
  }
}

}  // namespace
}  // namespace fcr::tests
