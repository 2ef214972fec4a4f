#include "inference/censoring_weights.hpp"

#include <cmath>

namespace fcr {
namespace {

// A cell with no row at risk is still included if its risk is known to within this probability.
constexpr double kMaxUnresolvedMass = 0.05;

}  // namespace

CensoringWeights::CensoringWeights(const CensoredOutcome& outcome, VectorIn weights,
                                   CensoringGroups groups)
    : groups_(std::move(groups)),
      group_count_(groups_.groups.maxCoeff() + 1),
      cells_(get_cells(groups_.groups)),
      time_index_(outcome.start.value_or(Vector::Constant(weights.size(), -kInfinity)),
                  outcome.lower, cells_),
      kaplan_meier_(time_index_,
                    outcome.lower.array() == outcome.upper.array() || outcome.has_competing_event,
                    weights),
      population_weights_(Vector::Zero(cells_.maxCoeff() + 1)),
      unresolved_masses_(population_weights_) {
  // A row that enters at s represents 1 / S(s) rows, of which the others were truncated.
  for (Index i = 0; i < weights.size(); ++i) {
    const double survival = kaplan_meier_.survival[time_index_.start[i]];
    if (survival > 0) population_weights_[cells_[i]] += weights[i] / survival;
  }
  // At a cell's last time, S(t-) is the mass of its last rows and of all that were censored
  // earlier. Only the mass of the events themselves is observed.
  for (Index rank = 0; rank < time_index_.get_rank_count(); ++rank) {
    if (!(kaplan_meier_.at_risk_weights[rank] > 0)) continue;
    const int cell = time_index_.stratum[rank];
    unresolved_masses_[cell] = kaplan_meier_.get_survival_before(rank) -
                               kaplan_meier_.event_weights[rank] / population_weights_[cell];
  }
}

IntVector CensoringWeights::get_cells(const IntVector& groups) const {
  return groups_.strata * group_count_ + groups;
}

// R(t) = N S(t-) G(t), for a cell of population weight N.
Eigen::ArrayXd CensoringWeights::compute_inverse_probabilities(const IntVector& groups) const {
  const IntVector cells = get_cells(groups);
  Eigen::ArrayXd inverses = Eigen::ArrayXd::Zero(cells.size());
  for (Index i = 0; i < cells.size(); ++i) {
    Index rank = time_index_.stop[i];
    if (cells[i] != cells_[i]) rank = find_next_rank(time_index_, cells[i], time_index_.time[rank]);
    if (rank == time_index_.get_rank_count() || time_index_.is_stratum_start(rank)) continue;
    inverses[i] = population_weights_[cells[i]] * kaplan_meier_.get_ipcw_weight(rank);
  }
  return inverses;
}

// By cell, its fraction of the included population, or 0. If no cell is followed to the time, all
// are included, with their estimates held constant.
Vector CensoringWeights::compute_cell_shares(const Vector& at_risk_weights) const {
  const Flags is_included =
      at_risk_weights.array() > 0 || unresolved_masses_.array() <= kMaxUnresolvedMass;
  Vector shares = is_included.select(population_weights_, 0);
  if (!(shares.sum() > 0)) shares = population_weights_;
  return shares / shares.sum();
}

// A row with an event of any cause by `time` gets the mass that its cell's Kaplan-Meier estimate
// assigns to that event. The remaining mass S(time) is divided by weight among the rows that are
// known to be event-free, which include those that are censored at exactly `time`.
EventStatus CensoringWeights::compute_event_status(const CensoredOutcome& outcome, VectorIn weights,
                                                   double time) const {
  const double tolerance = outcome.relative_tolerance * std::abs(time) + outcome.absolute_tolerance;
  const double latest_time = time + tolerance;
  const Flags is_case = outcome.upper.array() <= latest_time;
  const Flags has_event =
      is_case || (outcome.has_competing_event && outcome.lower.array() <= latest_time);
  Flags is_event_free = !has_event && outcome.lower.array() >= time - tolerance;
  if (outcome.start) is_event_free = is_event_free && outcome.start->array() <= latest_time;

  const Index cell_count = population_weights_.size();
  Vector at_risk_weights = Vector::Zero(cell_count);
  for (Index i = 0; i < weights.size(); ++i) {
    if (is_event_free[i]) at_risk_weights[cells_[i]] += weights[i];
  }
  Vector survival = Vector::Ones(cell_count);
  for (Index rank = 0; rank < time_index_.get_rank_count(); ++rank) {
    if (time_index_.time[rank] > latest_time) continue;
    survival[time_index_.stratum[rank]] = kaplan_meier_.survival[rank];
  }

  const Vector shares = compute_cell_shares(at_risk_weights);
  EventStatus status{is_case.cast<double>(), Eigen::ArrayXd::Zero(weights.size()),
                     Flags(weights.size())};
  for (Index i = 0; i < weights.size(); ++i) {
    const int cell = cells_[i];
    status.is_included[i] = shares[cell] > 0;
    if (has_event[i]) {
      status.masses[i] =
          shares[cell] * weights[i] * kaplan_meier_.get_ipcw_weight(time_index_.stop[i]);
    } else if (is_event_free[i] && weights[i] > 0) {
      status.masses[i] = shares[cell] * weights[i] * (survival[cell] / at_risk_weights[cell]);
    }
  }
  return status;
}

}  // namespace fcr
