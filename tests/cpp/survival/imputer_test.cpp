#include "survival/imputer.hpp"

#include "survival/random_outcome.hpp"

namespace fcr::tests {
namespace {

constexpr double kImputerTieTolerance = 1e-12;

Vector run_imputer(Imputer& imputer, const Vector& fitted) {
  Vector residuals = Vector::Zero(fitted.size());
  imputer.impute_residuals(fitted, 1e-12, residuals);
  CHECK(imputer.has_converged());
  return residuals;
}

TEST_CASE("find_censored_side ignores exact rows and rows of weight 0") {
  const Vector lower{{1, 2, -kInfinity, 1}};
  const Vector upper{{1, kInfinity, 3, 2}};
  const auto find_side = [&](const Vector& weights) {
    return find_censored_side({lower, upper, weights, kImputerTieTolerance});
  };
  CHECK(find_side(Vector{{1, 1, 0, 0}}) == 1);
  CHECK(find_side(Vector{{1, 0, 1, 0}}) == -1);
  CHECK(find_side(Vector{{1, 1, 1, 0}}) == 0);
  CHECK(find_side(Vector{{1, 0, 0, 1}}) == 0);
}

TEST_CASE("both imputers match a hand computation under right and left censoring") {
  // The residuals are 2+, 1, 2, 3 and 4+. The event at 2 precedes the censoring at 2, so the masses
  // are 0.2 at 1 and at 2, and 0.3 at 3 and beyond 4.
  const Vector fitted{{1, -1, 0.5, 0, 2}};
  const Vector time{{3, 0, 2.5, 3, 6}};
  const Vector upper{{kInfinity, 0, 2.5, 3, kInfinity}};
  const Vector weights = Vector::Ones(5);
  const Vector expected{{3.5, 1, 2, 3, 4}};
  const Vector atoms{{1, 2, 3, 4}};
  const Vector masses{{0.2, 0.2, 0.3, 0.3}};

  const Intervals right{time, upper, weights, kImputerTieTolerance};
  for (const auto& imputer : {make_kaplan_meier_imputer(right, 1), make_turnbull_imputer(right)}) {
    check_close(run_imputer(*imputer, fitted), expected, 1e-10);
    const Distribution distribution = imputer->get_distribution();
    check_close(distribution.atoms, atoms, 1e-10);
    check_close(distribution.masses, masses, 1e-10);
    CHECK(distribution.lower_tail_mass == 0);
    CHECK(std::abs(distribution.upper_tail_mass - 0.3) < 1e-10);
  }

  const Vector negated_upper = -upper;
  const Vector negated_time = -time;
  const Intervals left{negated_upper, negated_time, weights, kImputerTieTolerance};
  for (const auto& imputer : {make_kaplan_meier_imputer(left, -1), make_turnbull_imputer(left)}) {
    check_close(run_imputer(*imputer, -fitted), -expected, 1e-10);
    const Distribution distribution = imputer->get_distribution();
    check_close(distribution.atoms, -atoms.reverse(), 1e-10);
    check_close(distribution.masses, masses.reverse(), 1e-10);
    CHECK(std::abs(distribution.lower_tail_mass - 0.3) < 1e-10);
    CHECK(distribution.upper_tail_mass == 0);
  }
}

TEST_CASE("the Kaplan-Meier imputer matches the mean residual life of the product-limit estimate") {
  constexpr int kMaxTime = 12;
  RandomOutcome outcome(80, kMaxTime, false);
  outcome.strata.setZero();
  const Vector upper = outcome.event.select(outcome.stop, kInfinity);
  // For an integer T <= kMaxTime, E[T | T > c] = c + the sum of S(u) / S(c) over u >= c.
  Vector expected = Vector::Zero(80);
  for (Index i = 0; i < expected.size(); ++i) {
    if (outcome.weights[i] == 0) continue;
    expected[i] = outcome.stop[i];
    for (double u = outcome.stop[i]; u < kMaxTime && !outcome.event[i]; ++u) {
      expected[i] += outcome.compute_product_limit(outcome.event, 0, u) /
                     outcome.compute_product_limit(outcome.event, 0, outcome.stop[i]);
    }
  }
  const auto imputer = make_imputer({outcome.stop, upper, outcome.weights, kImputerTieTolerance});
  check_close(run_imputer(*imputer, Vector::Zero(80)), expected, 1e-11);
}

TEST_CASE("the Kaplan-Meier imputer gives the empirical distribution without censoring") {
  const Vector values{{3, 1, 2}};
  const Vector weights{{2, 1, 1}};
  const auto imputer = make_imputer({values, values, weights, kImputerTieTolerance});
  check_close(run_imputer(*imputer, Vector::Ones(3)), Vector{{2, 0, 1}}, 0);
  check_close(imputer->get_distribution().atoms, Vector{{0, 1, 2}}, 0);
  check_close(imputer->get_distribution().masses, Vector{{0.25, 0.25, 0.5}}, 1e-15);
}

TEST_CASE("the Turnbull imputer matches a hand computation on overlapping intervals") {
  // The innermost intervals are (0, 2] and (3, 5], and the likelihood is p^2 (1 - p).
  const Vector lower{{0, 3, -1}};
  const Vector upper{{2, 5, 6}};
  const Vector weights{{2, 1, 4}};
  const auto imputer = make_imputer({lower, upper, weights, kImputerTieTolerance});
  check_close(run_imputer(*imputer, Vector::Zero(3)), Vector{{1, 4, 2}}, 1e-9);
  check_close(imputer->get_distribution().masses, Vector{{2.0 / 3, 1.0 / 3}}, 1e-9);
}

TEST_CASE("the Turnbull imputer is self-consistent after warm starts, with and without ties") {
  constexpr Index kRowCount = 80;
  const RandomOutcome outcome(kRowCount, 12, true);
  Vector lower = outcome.start;
  Vector upper = outcome.stop;
  for (Index i = 0; i < kRowCount; i += 5) {
    lower[i] = upper[i];
    lower[i + 1] = -kInfinity;
    upper[i + 2] = kInfinity;
  }
  const Intervals intervals{lower, upper, outcome.weights, kImputerTieTolerance};
  const auto imputer = make_turnbull_imputer(intervals);
  for (const double scale : {0.0, 1.0, 3.0, 0.0}) {
    const Vector fitted = scale * make_random_matrix(kRowCount, 1, 6);
    const Vector residuals = run_imputer(*imputer, fitted);
    check_close(residuals, run_imputer(*make_turnbull_imputer(intervals), fitted), 1e-8);
    // Self-consistency makes the mean of the imputations equal to the mean of the distribution.
    const Distribution distribution = imputer->get_distribution();
    const double imputed_mean = residuals.dot(outcome.weights) / outcome.weights.sum();
    CHECK(std::abs(imputed_mean - distribution.masses.dot(distribution.atoms)) < 1e-8);
  }
}

}  // namespace
}  // namespace fcr::tests
