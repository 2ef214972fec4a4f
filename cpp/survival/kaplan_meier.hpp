#pragma once

#include "survival/time_index.hpp"

namespace fcr {

// The Kaplan-Meier (product-limit) estimator with delayed entry, within each stratum. A row is at
// risk on (start, stop]. Every vector is indexed by the ranks of the TimeIndex.
//
// With R(t) the weight at risk and d(t) the weight of the events, the survival function is
//
//   S(t) = product over u <= t of (1 - d(u) / R(u)).
//
// Let G(t) be the probability of being under observation at t: entered, and not yet censored. Its
// estimate is the product of the remaining changes in R, from censoring and from entry:
//
//   G(t) = product over u < t of R(next time after u) / (R(u) - d(u)).
//
// So R(t) is proportional to S(t-) G(t) (Geskus, 2011). Without delayed entry G follows Fine and
// Gray (1999) instead: it is the Kaplan-Meier estimate for the censoring times, in which a row with
// an event at u is at risk of censoring at u. The two forms differ only where an event and a
// censoring time are tied.
//
// An entry cancels a censoring of equal weight at the same time, so splitting a row into
// consecutive intervals changes neither estimate, and is not delayed entry.
struct KaplanMeier {
  // A row without an `event` is censored at its stop time.
  KaplanMeier(const TimeIndex& time_index, const Flags& event, VectorIn weights);

  // S(t-) at the time of a finite rank.
  double get_survival_before(Index rank) const { return survival[rank - 1]; }
  // The inverse probability of censoring weight S(t-) / R(t) of an event at this rank: the
  // probability mass that S assigns to it for each unit of its row's weight.
  double get_ipcw_weight(Index rank) const {
    return at_risk_weights[rank] > 0 ? get_survival_before(rank) / at_risk_weights[rank] : 0;
  }

  // G(t) at the time of a rank from find_next_rank, or 0 if no row is at risk then.
  double get_observation_probability(Index rank) const {
    const bool has_row_at_risk = rank < at_risk_weights.size() && at_risk_weights[rank] > 0;
    return has_row_at_risk ? observation_probability[rank] : 0;
  }

  Vector at_risk_weights;       // R
  Vector event_weights;         // d
  Vector net_censored_weights;  // the weight that is censored, minus the weight that enters
  // Whether entry exceeds censoring at any time after the first entry of a stratum.
  bool has_delayed_entry = false;
  Vector survival;                 // S
  Vector observation_probability;  // G, up to a constant factor under delayed entry
};

// Returns the first rank whose (stratum, time) is not before the given pair, or the rank count. Its
// risk set is that of `time`, or is empty. The search starts at `first_rank`, and takes logarithmic
// time in the distance from there.
Index find_next_rank(const TimeIndex& time_index, int stratum, double time, Index first_rank = 0);

}  // namespace fcr
