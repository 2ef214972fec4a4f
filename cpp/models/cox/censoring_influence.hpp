#pragma once

#include "loss/partial_likelihood.hpp"

namespace fcr {

// The term psi of Fine and Gray (1999): a row's influence on the score through the estimate of the
// censoring survival function G of its censoring group.
//
// A row j with a competing event at s_j has the weight G(t) / G(s_j) at a later event time t. More
// censoring at a time u in between lowers that weight, and changes the score in proportion to
//
//   q(u) = sum over s_j < u <= t of w_j exp(eta_j) G(t) / G(s_j) (z_j - zbar(t)) dH0(t),
//
// where j ranges over the group and, as in cmprsk, dH0 counts only the group's events. With R(u)
// the group's weight at risk, and M^c_i the martingale of the row's censoring,
//
//   psi_i = w_i * integral of q(u) / R(u) dM^c_i(u).
//
// The double sum factors into sums over j and sums over t, so all psi_i together cost as much as
// one pass over the risk sets.
class CensoringInfluence {
 public:
  // It refers to all four arguments.
  CensoringInfluence(const CoxOutcome& outcome, const PartialLikelihood& likelihood,
                     const Vector& weights, const Vector& eta);

  bool has_delayed_entry() const { return kaplan_meier_.has_delayed_entry; }
  // Subtracts psi / sum(weights) from `result`, for each covariate in one group of lanes.
  void subtract_influence(Lanes<const double> z, Lanes<double> result) const;

 private:
  void set_cell_terms();
  Vector compute_event_shares() const;
  Vector compute_jumps(VectorIn z, VectorIn hazard_steps, VectorIn mean_steps) const;
  Vector compute_influence(const Vector& jumps) const;

  const CoxOutcome& outcome_;
  const PartialLikelihood& likelihood_;
  const Vector& weights_;
  const Vector& eta_;
  const TimeIndex& censoring_index_;
  simd::RiskMaps maps_;
  Flags has_any_event_;
  KaplanMeier kaplan_meier_;
  // By competing cell.
  Vector cell_scales_;    // G(t), times the group's share of the events at t
  IntVector next_ranks_;  // the first rank in censoring_index_ after t
};

}  // namespace fcr
