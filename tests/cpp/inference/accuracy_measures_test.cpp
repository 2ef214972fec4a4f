#include "inference/accuracy_measures.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

// The times are 1, 2+, 3, 4 and 5+. Censoring gives the rows after the second the IPCW weight 4 /
// 3, so at the time 3.5 the masses are 3, 0, 4, 4 and 4 fifteenths, and rows 0 and 2 are cases.
CensoredOutcome make_five_row_outcome() {
  return {Vector{{1, 2, 3, 4, 5}}, Vector{{1, kInfinity, 3, 4, kInfinity}}, std::nullopt,
          Flags::Zero(5)};
}

AccuracyMeasures make_unweighted_measures(const CensoredOutcome& outcome) {
  return {outcome,
          Vector::Ones(5),
          {IntVector{{0, 1, 2, 3, 4}}, Vector::Ones(5)},
          {IntVector::Zero(5), IntVector::Zero(5)}};
}

void check_estimate(const AccuracyMeasures::Estimate& estimate, double expected) {
  CHECK(std::abs(estimate.value - expected) < 1e-14);
}

TEST_CASE("accuracy measures match a hand computation under right censoring") {
  const AccuracyMeasures measures = make_unweighted_measures(make_five_row_outcome());
  const IntVector strata = IntVector::Zero(5);
  const Vector probabilities{{0.9, 0.5, 0.3, 0.4, 0.1}};
  const Vector hazards = -(1 - probabilities.array()).log();
  check_estimate(measures.compute_observed_risk(3.5), 7.0 / 15);
  // Of the 4 + 2 + 1 comparable pairs, only rows 2 and 3 are discordant.
  check_estimate(measures.compute_harrell_concordance(hazards, strata), 6.0 / 7);
  check_estimate(measures.compute_uno_concordance(hazards, strata, 3.5),
                 (4 + 16.0 / 9) / (4 + 32.0 / 9));
  check_estimate(measures.compute_auc(hazards, strata, 3.5), (3 * 8 + 4 * 4) / (7.0 * 8));
  check_estimate(measures.compute_brier_score(hazards, 3.5),
                 (3 * 0.01 + 4 * (0.49 + 0.16 + 0.01)) / 15);
  check_estimate(measures.compute_log_observed_expected(hazards, 3.5), std::log(7.0 / 15 / 0.44));
}

TEST_CASE("accuracy measures treat a row with a competing event as a control") {
  CensoredOutcome outcome = make_five_row_outcome();
  outcome.upper[0] = kInfinity;
  outcome.has_competing_event[0] = true;
  const AccuracyMeasures measures = make_unweighted_measures(outcome);
  const IntVector strata = IntVector::Zero(5);
  const Vector risk{{9, 5, 3, 2, 1}};
  // The only case, row 2, is discordant with row 0 and concordant with rows 3 and 4.
  check_estimate(measures.compute_observed_risk(3.5), 4.0 / 15);
  check_estimate(measures.compute_auc(risk, strata, 3.5), 8.0 / 11);
  check_estimate(measures.compute_uno_concordance(risk, strata, 3.5), 8.0 / 11);
  check_estimate(measures.compute_harrell_concordance(risk, strata), 3.0 / 5);
}

TEST_CASE("accuracy measures weight each row by the censoring of its own group") {
  // Group 0 has the times 1+, 2 and 4+, so its last two rows have the IPCW weight 3 / 2. Group 1
  // has the times 1.5 and 6+.
  const CensoredOutcome outcome{Vector{{1, 2, 4, 1.5, 6}},
                                Vector{{kInfinity, 2, kInfinity, 1.5, kInfinity}}, std::nullopt,
                                Flags::Zero(5)};
  const IntVector zeros = IntVector::Zero(5);
  const AccuracyMeasures measures(outcome, Vector::Ones(5),
                                  {IntVector{{0, 1, 2, 3, 4}}, Vector::Ones(5)},
                                  {zeros, IntVector{{0, 0, 0, 1, 1}}});
  const Vector risk{{0, 4, 1, 2, 3}};
  check_estimate(measures.compute_observed_risk(3), 2.5 / 5);
  check_estimate(measures.compute_auc(risk, zeros, 3), (1.5 * 2.5 + 1.5) / (2.5 * 2.5));
  check_estimate(measures.compute_uno_concordance(risk, zeros, 3),
                 (1.5 * 2.5 + 1.5) / (1.5 * 2.5 + 4));
  // At the time 4 a row of group 0 is known to be event-free, and after that none is.
  CHECK(measures.find_included_rows(4).all());
  CHECK((measures.find_included_rows(5) == Flags{{false, false, false, true, true}}).all());
  check_estimate(measures.compute_observed_risk(5), 0.5);
}

TEST_CASE("the observed risk has the binomial standard error without censoring") {
  const Vector times{{1, 2, 3, 4}};
  const CensoredOutcome outcome{times, times, std::nullopt, Flags::Zero(4)};
  const auto compute_std_error = [&](const Vector& weights, const SamplingUnits& units) {
    const CensoringGroups groups{IntVector::Zero(4), IntVector::Zero(4)};
    return AccuracyMeasures(outcome, weights, units, groups).compute_observed_risk(2).std_error;
  };
  const Vector counts{{1, 2, 3, 4}};
  const double frequency_error = compute_std_error(counts, {IntVector{{0, 1, 2, 3}}, counts});
  CHECK(std::abs(frequency_error - std::sqrt(0.3 * 0.7 / 10)) < 1e-15);
  // Two clusters of identical outcomes count as two rows.
  const double cluster_error =
      compute_std_error(Vector::Ones(4), {IntVector{{0, 0, 1, 1}}, Vector::Ones(2)});
  CHECK(std::abs(cluster_error - std::sqrt(0.5 * 0.5 / 2)) < 1e-15);
}

TEST_CASE("the standard error of the concordance matches its derivatives in the row weights") {
  constexpr double kStep = 1e-6;
  const CensoredOutcome outcome = make_five_row_outcome();
  const IntVector strata = IntVector::Zero(5);
  const Vector risk{{4, 5, 2, 3, 2}};
  double variance = 0;
  for (Index i = 0; i < 5; ++i) {
    Vector weights = Vector::Ones(5);
    weights[i] = 1 + kStep;
    const double above = compute_concordance(outcome, weights, strata, risk);
    weights[i] = 1 - kStep;
    const double below = compute_concordance(outcome, weights, strata, risk);
    variance += std::pow((above - below) / (2 * kStep), 2);
  }
  const auto estimate = make_unweighted_measures(outcome).compute_harrell_concordance(risk, strata);
  CHECK(std::abs(estimate.std_error - std::sqrt(variance)) < 1e-8);
}

TEST_CASE("the concordance is NaN without a comparable pair") {
  const IntVector strata{{0, 1, 2, 3, 4}};
  CHECK(std::isnan(
      compute_concordance(make_five_row_outcome(), Vector::Ones(5), strata, Vector::Ones(5))));
}

}  // namespace
}  // namespace fcr::tests
