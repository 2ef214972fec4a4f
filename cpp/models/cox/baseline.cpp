#include "models/cox/baseline.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fcr {
namespace {

// The tail rate of a stratum is estimated over the last quarter of its event times, or over the
// last kMinTailTimeCount if that is more.
constexpr int kTailTimeDivisor = 4;
constexpr int kMinTailTimeCount = 10;

// Sets baseline.times and baseline.stratum_starts.
void set_event_times(const TimeIndex& time_index, const RiskSets& risk_sets, Baseline& baseline) {
  const int stratum_count = time_index.stratum.back() + 1;
  baseline.times.resize(risk_sets.get_event_time_count());
  IntVector& starts = baseline.stratum_starts;
  starts.setZero(stratum_count + 1);
  for (Index t = 0; t < baseline.times.size(); ++t) {
    const int rank = risk_sets.get_rank(t);
    baseline.times[t] = time_index.time[rank];
    ++starts[time_index.stratum[rank] + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
}

// By stratum, over the rows of positive weight.
struct StratumExtremes {
  Vector time_origin;  // 0, or the smallest stop time if that is negative
  Vector max_stop_time;
  Vector max_log_risk;  // of eta plus offset
};

StratumExtremes find_stratum_extremes(const CoxOutcome& outcome, VectorIn weights, VectorIn eta) {
  const TimeIndex& time_index = outcome.time_index;
  const int stratum_count = time_index.stratum.back() + 1;
  StratumExtremes extremes{Vector::Zero(stratum_count), Vector::Constant(stratum_count, -kInfinity),
                           Vector::Constant(stratum_count, -kInfinity)};
  for (Index i = 0; i < weights.size(); ++i) {
    if (!(weights[i] > 0)) continue;
    const int s = time_index.stratum[time_index.stop[i]];
    const double stop_time = time_index.time[time_index.stop[i]];
    extremes.time_origin[s] = std::min(extremes.time_origin[s], stop_time);
    extremes.max_stop_time[s] = std::max(extremes.max_stop_time[s], stop_time);
    extremes.max_log_risk[s] = std::max(extremes.max_log_risk[s], eta[i] + outcome.offset[i]);
  }
  return extremes;
}

// By stratum, the last event time before its tail, or its origin if the tail has all event times.
Vector find_tail_starts(const Baseline& baseline, const Vector& time_origins) {
  Vector tail_starts = time_origins;
  for (Index s = 0; s < tail_starts.size(); ++s) {
    const int end = baseline.stratum_starts[s + 1];
    const int time_count = end - baseline.stratum_starts[s];
    const int tail_count = std::max(time_count / kTailTimeDivisor, kMinTailTimeCount);
    if (tail_count < time_count) tail_starts[s] = baseline.times[end - tail_count - 1];
  }
  return tail_starts;
}

// The maximum likelihood estimate of a constant baseline hazard after each of the `tail_starts`:
//
//   sum_i w_i event_i / sum_i w_i exp(eta_i + offset_i) (time at risk in the tail).
//
// Risks are divided by the largest in their stratum, so that they cannot overflow.
Vector estimate_log_tail_rates(const CoxOutcome& outcome, VectorIn weights, VectorIn eta,
                               const Vector& tail_starts, const Vector& max_log_risks) {
  const TimeIndex& time_index = outcome.time_index;
  Eigen::ArrayXd events = Eigen::ArrayXd::Zero(tail_starts.size());
  Eigen::ArrayXd exposure = Eigen::ArrayXd::Zero(tail_starts.size());
  for (Index i = 0; i < weights.size(); ++i) {
    const int s = time_index.stratum[time_index.stop[i]];
    const double stop_time = time_index.time[time_index.stop[i]];
    if (!(weights[i] > 0) || stop_time <= tail_starts[s]) continue;
    const double start_time = std::max(time_index.time[time_index.start[i]], tail_starts[s]);
    const double relative_risk = std::exp(eta[i] + outcome.offset[i] - max_log_risks[s]);
    if (outcome.event[i]) events[s] += weights[i];
    exposure[s] += weights[i] * (stop_time - start_time) * relative_risk;
  }
  return (events > 0).select(events.log() - exposure.log() - max_log_risks.array(), -kInfinity);
}

}  // namespace

Baseline estimate_baseline(const CoxOutcome& outcome, const PartialLikelihood& likelihood,
                           VectorIn weights, VectorIn eta) {
  Baseline baseline;
  set_event_times(outcome.time_index, likelihood.get_risk_sets(), baseline);
  baseline.log_cumulative_hazard =
      likelihood.compute_log_cumulative_hazard(eta, outcome.time_index);
  const StratumExtremes extremes = find_stratum_extremes(outcome, weights, eta);
  baseline.follow_up_end = extremes.max_stop_time;
  const Vector tail_starts = find_tail_starts(baseline, extremes.time_origin);
  baseline.log_tail_rate =
      estimate_log_tail_rates(outcome, weights, eta, tail_starts, extremes.max_log_risk);
  return baseline;
}

}  // namespace fcr
