#include "models/cox/censoring_influence.hpp"

#include <cmath>
#include <map>
#include <ranges>

namespace fcr {

CensoringInfluence::CensoringInfluence(const CoxOutcome& outcome,
                                       const PartialLikelihood& likelihood, const Vector& weights,
                                       const Vector& eta)
    : outcome_(outcome),
      likelihood_(likelihood),
      weights_(weights),
      eta_(eta),
      censoring_index_(outcome.censoring_index ? *outcome.censoring_index : outcome.time_index),
      maps_(likelihood.get_risk_sets().get_maps()),
      has_any_event_(outcome.event || outcome.has_competing_event),
      kaplan_meier_(censoring_index_, has_any_event_, weights) {
  set_cell_terms();
}

void CensoringInfluence::set_cell_terms() {
  const Index cell_count = maps_.cell_count - maps_.first_competing_cell;
  cell_scales_ = Eigen::Map<const Vector>(maps_.time_scale, cell_count);
  next_ranks_.resize(cell_count);
  if (outcome_.censoring_index) cell_scales_.array() *= compute_event_shares().array();
  for (const auto& run : std::span(maps_.competing_runs, maps_.competing_run_count)) {
    Index rank = 0;
    for (int m = 0; m < run.length; ++m) {
      const int event_rank = likelihood_.get_risk_sets().get_rank(run.first_time + m);
      const double next_time = std::nextafter(outcome_.time_index.time[event_rank], kInfinity);
      rank = find_next_rank(censoring_index_, run.group, next_time, rank);
      next_ranks_[run.offset + m] = static_cast<int>(rank);
    }
  }
}

// By competing cell, the fraction of the weight of its time's events that is in its group.
Vector CensoringInfluence::compute_event_shares() const {
  Vector totals = Vector::Zero(maps_.time_count);
  std::map<std::pair<int, int>, double> weights_by_group_and_time;
  for (Index i = 0; i < weights_.size(); ++i) {
    if (!outcome_.event[i] || !(weights_[i] > 0)) continue;
    const int group = censoring_index_.stratum[censoring_index_.stop[i]];
    totals[maps_.last_time[i]] += weights_[i];
    weights_by_group_and_time[{group, maps_.last_time[i]}] += weights_[i];
  }
  Vector shares = Vector::Zero(cell_scales_.size());
  for (const auto& run : std::span(maps_.competing_runs, maps_.competing_run_count)) {
    const auto begin = weights_by_group_and_time.lower_bound({run.group, run.first_time});
    const auto end =
        weights_by_group_and_time.lower_bound({run.group, run.first_time + run.length});
    for (const auto& [key, weight] : std::ranges::subrange(begin, end)) {
      shares[run.offset + key.second - run.first_time] = weight / totals[key.second];
    }
  }
  return shares;
}

void CensoringInfluence::subtract_influence(Lanes<const double> z, Lanes<double> result) const {
  Matrix covariates(z.length, z.width);
  for (int lane = 0; lane < z.width; ++lane) covariates.col(lane) = z.get_vector(lane);
  const HazardSteps steps = likelihood_.compute_hazard_steps(eta_, covariates);
  for (int lane = 0; lane < z.width; ++lane) {
    result.get_vector(lane) -=
        compute_influence(compute_jumps(covariates.col(lane), steps.hazard, steps.means.col(lane)));
  }
}

// By rank, the change in q. The term of a pair (j, t) is added after s_j, and removed after t.
Vector CensoringInfluence::compute_jumps(VectorIn z, VectorIn hazard_steps,
                                         VectorIn mean_steps) const {
  const std::span runs(maps_.competing_runs, maps_.competing_run_count);
  const auto get_time_term = [&](const simd::RiskMaps::CompetingRun& run,
                                 int m) -> Eigen::Vector2d {
    const int t = run.first_time + m;
    return Eigen::Vector2d(-mean_steps[t], hazard_steps[t]) * cell_scales_[run.offset + m];
  };
  // By cell: the sum of (-zbar(t), 1) G(t) dH0(t) over its run's times from it on.
  Eigen::Matrix2Xd time_sums(2, cell_scales_.size());
  for (const auto& run : runs) {
    Eigen::Vector2d sum = Eigen::Vector2d::Zero();
    for (int m = run.length - 1; m >= 0; --m) {
      sum += get_time_term(run, m);
      time_sums.col(run.offset + m) = sum;
    }
  }

  Vector jumps = Vector::Zero(censoring_index_.get_rank_count() + 1);
  // By cell: the sum of (1, z_j) w_j exp(eta_j) / G(s_j) over the rows that start at it.
  Eigen::Matrix2Xd row_sums = Eigen::Matrix2Xd::Zero(2, cell_scales_.size());
  for (Index j = 0; j < z.size(); ++j) {
    if (!likelihood_.get_risk_sets().is_in_subdistribution_risk_set(j)) continue;
    const Index cell = maps_.competing_cell[j] - maps_.first_competing_cell;
    const double risk = weights_[j] * std::exp(eta_[j] + outcome_.offset[j]);
    const Eigen::Vector2d row_term = Eigen::Vector2d(1, z[j]) * risk * maps_.competing_scale[j];
    row_sums.col(cell) += row_term;
    jumps[censoring_index_.stop[j] + 1] += row_term.dot(time_sums.col(cell));
  }
  for (const auto& run : runs) {
    Eigen::Vector2d sum = Eigen::Vector2d::Zero();
    for (int m = 0; m < run.length; ++m) {
      sum += row_sums.col(run.offset + m);
      jumps[next_ranks_[run.offset + m]] -= sum.dot(get_time_term(run, m));
    }
  }
  return jumps;
}

// An entry counts as a negative censoring, so the terms of a split row sum to those of the whole.
Vector CensoringInfluence::compute_influence(const Vector& jumps) const {
  // By rank: q / R, and its integral against the cumulative hazard of censoring.
  Vector integrands(censoring_index_.get_rank_count());
  Vector compensators(censoring_index_.get_rank_count());
  double q = 0;
  double compensator = 0;
  for (Index rank = 0; rank < censoring_index_.get_rank_count(); ++rank) {
    q += jumps[rank];
    if (censoring_index_.is_stratum_start(rank)) {
      q = 0;
      compensator = 0;
    }
    const double at_risk = kaplan_meier_.at_risk_weights[rank];
    const double inverse_at_risk = at_risk > 0 ? 1 / at_risk : 0;
    integrands[rank] = q * inverse_at_risk;
    compensator += integrands[rank] * kaplan_meier_.net_censored_weights[rank] * inverse_at_risk;
    compensators[rank] = compensator;
  }

  Vector influence(weights_.size());
  for (Index i = 0; i < influence.size(); ++i) {
    const int start = censoring_index_.start[i];
    const int stop = censoring_index_.stop[i];
    const double censoring_term = has_any_event_[i] ? 0 : integrands[stop];
    influence[i] = weights_[i] * (censoring_term - integrands[start] -
                                  (compensators[stop] - compensators[start]));
  }
  return influence / weights_.sum();
}

}  // namespace fcr
