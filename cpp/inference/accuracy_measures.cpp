#include "inference/accuracy_measures.hpp"

#include <algorithm>
#include <cmath>

#include "survival/concordance.hpp"

namespace fcr {
namespace {

using Array = Eigen::ArrayXd;
using Estimate = AccuracyMeasures::Estimate;

// A row with a competing event never has the event of interest, so its lower bound on the time to
// that event is placed after all other times.
Vector compute_subdistribution_times(const CensoredOutcome& outcome) {
  if (!outcome.has_competing_event.any()) return outcome.lower;
  const double after_all_times = 2 * outcome.lower.cwiseAbs().maxCoeff() + 1;
  return outcome.has_competing_event.select(after_all_times, outcome.lower);
}

Array compute_event_probabilities(VectorIn hazard) {
  return hazard.unaryExpr([](double value) { return -std::expm1(-value); });
}

// The mean m = sum_i w_i x_i for weights that sum to 1. Row i has the influence w_i (x_i - m).
struct WeightedMean {
  WeightedMean(const Array& values, const Array& normalized_weights)
      : value((normalized_weights * values).sum()),
        influence(normalized_weights * (values - value)) {}

  double value;
  Vector influence;
};

}  // namespace

double compute_concordance(const CensoredOutcome& outcome, VectorIn weights,
                           const IntVector& strata, VectorIn risk) {
  // Scaling the weights keeps their products from overflowing.
  const PairCounts counts = count_pairs(risk, compute_subdistribution_times(outcome), outcome.upper,
                                        outcome.start, weights / weights.maxCoeff(), strata);
  return counts.comparable > 0 ? counts.get_concordance() : kNaN;
}

AccuracyMeasures::AccuracyMeasures(CensoredOutcome outcome, Vector weights, SamplingUnits units,
                                   const CensoringGroups& censoring_groups)
    : outcome_(std::move(outcome)), weights_(std::move(weights)), units_(std::move(units)) {
  if (outcome_.lower.allFinite()) censoring_.emplace(outcome_, weights_, censoring_groups);
}

EventStatus AccuracyMeasures::compute_event_status(double time) const {
  return censoring_.value().compute_event_status(outcome_, weights_, time);
}

Flags AccuracyMeasures::find_included_rows(double time) const {
  return compute_event_status(time).is_included;
}

Estimate AccuracyMeasures::make_estimate(double value, VectorIn influence) const {
  return {value, std::sqrt(units_.compute_variance(influence).variance)};
}

// The ratio C = N / D of concordant to comparable pairs. A row that is in N_i and D_i of them has
// the influence (N_i - C D_i) / D.
Estimate AccuracyMeasures::estimate_concordance(const Matrix& row_pair_counts) const {
  const auto row_concordant = row_pair_counts.col(0);
  const auto row_comparable = row_pair_counts.col(1);
  const double concordant = row_concordant.sum() / 2;
  const double comparable = row_comparable.sum() / 2;
  if (!(comparable > 0)) return {kNaN, kNaN};
  const double concordance = std::clamp(concordant / comparable, 0.0, 1.0);
  return make_estimate(concordance, (row_concordant - concordance * row_comparable) / comparable);
}

Estimate AccuracyMeasures::compute_harrell_concordance(VectorIn risk,
                                                       const IntVector& strata) const {
  const Vector weights = weights_ / weights_.maxCoeff();
  return estimate_concordance(count_pairs_by_row(risk, compute_subdistribution_times(outcome_),
                                                 outcome_.upper, outcome_.start, weights, weights,
                                                 strata));
}

// Each pair is weighted by the inverse probability that it is observed. For a case i at t, that is
// 1 / (G_i(t) G_j(t)) if row j is still at risk, and 1 / (G_i(t) G_j(s)) if it had a competing
// event at s < t. G_j(t) depends on both rows, so there is one sweep for each group of j.
Estimate AccuracyMeasures::compute_uno_concordance(VectorIn risk, const IntVector& strata,
                                                   double time) const {
  const Array is_case = compute_event_status(time).is_case;
  const IntVector& groups = censoring_->get_groups();
  const Array weights = weights_ / weights_.maxCoeff();
  const Array inverse_weights = weights * censoring_->compute_inverse_probabilities(groups);
  const Array case_weights = inverse_weights * is_case;
  Matrix counts = Matrix::Zero(risk.size(), 2);
  for (int group = 0; group <= groups.maxCoeff(); ++group) {
    const Array factors =
        censoring_->compute_inverse_probabilities(IntVector::Constant(risk.size(), group));
    const Vector later_weights = (groups.array() == group).select(weights, 0);
    counts += count_pairs_by_row(risk, outcome_.lower, outcome_.upper, outcome_.start,
                                 case_weights * factors, later_weights, strata);
  }
  if (outcome_.has_competing_event.any()) {
    // In reversed time, a competing event at s < t is the later row. Its shift by half a rank
    // excludes s = t, since the count above includes that pair.
    const Array is_competing = outcome_.has_competing_event.cast<double>();
    const TimeIndex time_index(outcome_.lower, outcome_.lower, strata);
    const Vector lower = -time_index.stop.cast<double>().array() - is_competing / 2;
    const Vector upper = (is_case > 0).select(lower, kInfinity);
    counts += count_pairs_by_row(risk, lower, upper, std::nullopt, case_weights,
                                 inverse_weights * is_competing, strata);
  }
  return estimate_concordance(counts);
}

// The concordance of an outcome in which cases have an event at 0, and controls are censored at 1.
Estimate AccuracyMeasures::compute_auc(VectorIn hazard, const IntVector& strata,
                                       double time) const {
  constexpr double kMaxHazard = 1e300;
  const EventStatus status = compute_event_status(time);
  const Vector lower = 1 - status.is_case;
  const Vector upper = (status.is_case > 0).select(lower, kInfinity);
  return estimate_concordance(count_pairs_by_row(hazard.cwiseMin(kMaxHazard), lower, upper,
                                                 std::nullopt, status.masses.matrix(),
                                                 status.masses.matrix(), strata));
}

Estimate AccuracyMeasures::compute_brier_score(VectorIn hazard, double time) const {
  const EventStatus status = compute_event_status(time);
  const WeightedMean mean((status.is_case - compute_event_probabilities(hazard)).square(),
                          status.masses / status.masses.sum());
  return make_estimate(mean.value, mean.influence);
}

// By the delta method, the influence on log(O / E) is that on O over O, minus that on E over E.
Estimate AccuracyMeasures::compute_log_observed_expected(VectorIn hazard, double time) const {
  const EventStatus status = compute_event_status(time);
  // Delayed entry selects survivors, so the mean prediction then needs the IPCW weights too.
  const Array weights =
      outcome_.start ? status.masses : Array(status.is_included.select(weights_, 0));
  const WeightedMean observed(status.is_case, status.masses);
  const WeightedMean expected(compute_event_probabilities(hazard), weights / weights.sum());
  return make_estimate(std::log(observed.value / expected.value),
                       observed.influence / observed.value - expected.influence / expected.value);
}

Estimate AccuracyMeasures::compute_observed_risk(double time) const {
  const EventStatus status = compute_event_status(time);
  const WeightedMean mean(status.is_case, status.masses);
  return make_estimate(mean.value, mean.influence);
}

Estimate AccuracyMeasures::compute_subset_risk(double time, const Flags& subset) const {
  const EventStatus status = compute_event_status(time);
  const Array masses = subset.select(status.masses, 0);
  const WeightedMean mean(status.is_case, masses / masses.sum());
  return make_estimate(mean.value, mean.influence);
}

}  // namespace fcr
