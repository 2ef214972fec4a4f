#include "models/cox/baseline_influence.hpp"

#include <algorithm>
#include <unordered_map>

#include "models/cox/hazard_std_errors.hpp"

namespace fcr {
namespace {

// The running sums are recomputed once subtraction has reduced them by this factor.
constexpr double kMaxCancellation = 1e6;

// The sum of A^2 over the units of one stratum, as time advances.
//
// Between the changes to a unit, A = level - risks' exposure, where `exposure` is the integral of
// dH0 / S, and `risks` the unit's total risk. Both have a component for the ordinary risk set, and
// one for each censoring group of the Fine-Gray model. So the sum is a quadratic form in
// `exposure`.
class InfluenceSweep {
 public:
  explicit InfluenceSweep(Index component_count)
      : point_(Vector::Unit(1 + component_count, 0)),
        moments_(Matrix::Zero(1 + component_count, 1 + component_count)) {}

  void add_exposure(int component, double increment) { point_[1 + component] -= increment; }

  // Adds `jump` to the unit's A, and `risk` to its risk from now on.
  void update_unit(int unit, double jump, int component, double risk) {
    Vector& terms = terms_.try_emplace(unit, Vector::Zero(point_.size())).first->second;
    moments_.noalias() -= terms * terms.transpose();
    terms[0] += jump - risk * point_[1 + component];
    terms[1 + component] += risk;
    moments_.noalias() += terms * terms.transpose();
    max_risk_squares_ = std::max(max_risk_squares_, get_risk_squares());
  }

  double compute_variance() {
    if (get_risk_squares() * kMaxCancellation < max_risk_squares_) {
      moments_.setZero();
      for (const auto& [unit, terms] : terms_) moments_.noalias() += terms * terms.transpose();
      max_risk_squares_ = get_risk_squares();
    }
    return point_.dot(moments_ * point_);
  }

 private:
  double get_risk_squares() const { return moments_.diagonal().tail(point_.size() - 1).sum(); }

  Vector point_;                           // (1, -exposure)
  std::unordered_map<int, Vector> terms_;  // by unit: (level, risks)
  Matrix moments_;                         // the sum of the terms' outer products
  double max_risk_squares_ = 0;
};

// A change to a unit. `position` is twice the number of the event time that it precedes, or that
// plus 1 if it follows that time.
struct UnitChange {
  int position;
  int unit;
  double jump;
  double risk;
  // After a competing event, the risk at time t is multiplied by time_scale[*scale_offset + t].
  std::optional<int> scale_offset = {};
};

// By row, the jump of A at its event: its weight's fraction of the increment of H0.
Vector compute_event_jumps(const CoxRegression& regression, const Vector& hazard_steps) {
  const RiskSets& risk_sets = regression.get_likelihood().get_risk_sets();
  Vector jumps = regression.get_outcome().event.select(regression.get_weights(), 0);
  Vector totals = Vector::Zero(hazard_steps.size());
  for (Index i = 0; i < jumps.size(); ++i) {
    if (jumps[i] > 0) totals[risk_sets.get_last_time(i)] += jumps[i];
  }
  for (Index i = 0; i < jumps.size(); ++i) {
    const int t = risk_sets.get_last_time(i);
    if (jumps[i] > 0) jumps[i] *= hazard_steps[t] / totals[t];
  }
  return jumps;
}

// In the order of their positions.
std::vector<UnitChange> list_unit_changes(const CoxRefit& refit, const HazardSteps& steps,
                                          const Vector& jumps) {
  const CoxOutcome& outcome = refit.regression.get_outcome();
  const Vector& weights = refit.regression.get_weights();
  const RiskSets& risk_sets = refit.regression.get_likelihood().get_risk_sets();
  const simd::RiskMaps maps = risk_sets.get_maps();
  std::vector<int> event_ranks = make_index_range(maps.time_count);
  for (int& time : event_ranks) time = risk_sets.get_rank(time);
  const auto find_next_time = [&](int rank) {
    return static_cast<int>(std::ranges::upper_bound(event_ranks, rank) - event_ranks.begin());
  };

  std::vector<UnitChange> changes;
  for (Index i = 0; i < weights.size(); ++i) {
    const int unit = refit.units.unit_indices[i];
    const double risk = weights[i] * std::exp(refit.curvature.eta[i] + outcome.offset[i]) *
                        (1 - refit.correction->hazard_shifts[unit]);
    if (const int time = risk_sets.get_last_time(i); time >= 0) {
      const double jump = outcome.event[i] ? jumps[i] + risk * steps.tie_correction[time] : 0;
      changes.push_back({2 * find_next_time(outcome.time_index.start[i]), unit, 0, risk});
      changes.push_back({2 * time + 1, unit, jump, -risk});
    }
    if (risk_sets.is_in_subdistribution_risk_set(i)) {
      const int time = find_next_time(outcome.time_index.stop[i]);
      const auto cell = static_cast<int>(maps.competing_cell[i] - maps.first_competing_cell);
      changes.push_back({2 * time, unit, 0, risk * maps.competing_scale[i], cell - time});
    }
  }
  std::ranges::stable_sort(changes, {}, &UnitChange::position);
  return changes;
}

// Sets the `variances` of one stratum, which has these `changes`.
void sweep_stratum(std::span<const UnitChange> changes, int first_time, int end_time,
                   const HazardSteps& steps, const double* time_scales, Vector& variances) {
  std::vector<std::optional<int>> offsets{std::nullopt};  // by component
  const auto find_component = [&](const UnitChange& change) {
    return static_cast<int>(std::ranges::find(offsets, change.scale_offset) - offsets.begin());
  };
  for (const UnitChange& change : changes) {
    if (find_component(change) == std::ssize(offsets)) offsets.push_back(change.scale_offset);
  }

  InfluenceSweep sweep(std::ssize(offsets));
  auto change = changes.begin();
  const auto apply_changes = [&](int position) {
    for (; change != changes.end() && change->position == position; ++change) {
      sweep.update_unit(change->unit, change->jump, find_component(*change), change->risk);
    }
  };
  for (int t = first_time; t < end_time; ++t) {
    check_cancelled();
    apply_changes(2 * t);
    for (int k = 0; k < std::ssize(offsets); ++k) {
      sweep.add_exposure(k, steps.variance[t] * (offsets[k] ? time_scales[*offsets[k] + t] : 1));
    }
    apply_changes(2 * t + 1);
    variances[t] = sweep.compute_variance();
  }
}

Vector sweep_baseline_variances(const CoxRefit& refit, const HazardSteps& steps,
                                const Vector& jumps, const IntVector& stratum_starts) {
  const std::vector<UnitChange> changes = list_unit_changes(refit, steps, jumps);
  const auto find_first_change = [&](int time) {
    return std::ranges::lower_bound(changes, 2 * time, {}, &UnitChange::position);
  };
  const double* time_scales =
      refit.regression.get_likelihood().get_risk_sets().get_maps().time_scale;
  Vector variances(steps.hazard.size());
  for (Index stratum = 0; stratum + 1 < stratum_starts.size(); ++stratum) {
    const int first_time = stratum_starts[stratum];
    const int end_time = stratum_starts[stratum + 1];
    sweep_stratum({find_first_change(first_time), find_first_change(end_time)}, first_time,
                  end_time, steps, time_scales, variances);
  }
  return variances;
}

}  // namespace

// The covariance is linear in A. So its increments are sums over the events and over the risk set,
// with the influence of each row's unit as the covariate.
BaselineInfluence compute_baseline_influence(const CoxRefit& refit,
                                             const IntVector& stratum_starts) {
  const PartialLikelihood& likelihood = refit.regression.get_likelihood();
  const IntVector& unit_indices = refit.units.unit_indices;
  const Matrix& influence = refit.correction->coef_influence;
  Matrix covariates(unit_indices.size(), influence.cols());
  for (Index i = 0; i < covariates.rows(); ++i) {
    const int unit = unit_indices[i];
    covariates.row(i) = (1 - refit.correction->hazard_shifts[unit]) * influence.row(unit);
  }
  const HazardSteps steps = likelihood.compute_hazard_steps(refit.curvature.eta, covariates);
  const Vector jumps = compute_event_jumps(refit.regression, steps.hazard);

  RowMajorMatrix covariances = -steps.means;
  for (Index i = 0; i < jumps.size(); ++i) {
    if (jumps[i] == 0) continue;
    covariances.row(likelihood.get_risk_sets().get_last_time(i)) +=
        jumps[i] * influence.row(unit_indices[i]);
  }
  accumulate_within_strata(stratum_starts, covariances);
  return {sweep_baseline_variances(refit, steps, jumps, stratum_starts), std::move(covariances)};
}

}  // namespace fcr
