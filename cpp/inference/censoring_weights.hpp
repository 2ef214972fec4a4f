#pragma once

#include <optional>

#include "survival/kaplan_meier.hpp"

namespace fcr {

// Event times in [lower, upper]. A row with a competing event is right-censored at that event.
struct CensoredOutcome {
  Vector lower;
  Vector upper;
  std::optional<Vector> start;  // for delayed entry
  Flags has_competing_event;
  // The rounding error of the times. See MergedTimes.
  double relative_tolerance = 0;
  double absolute_tolerance = 0;
};

// By row, as codes from 0. Each combination of the two, a cell, has its own censoring distribution.
// Two rows that a concordance compares must have the same stratum.
struct CensoringGroups {
  IntVector strata;
  IntVector groups;
};

// The binary outcome at one time, by row.
struct EventStatus {
  Eigen::ArrayXd is_case;  // 1 if the row has had the event, or else 0
  // Its weight times its IPCW weight, which is 0 if its status is unknown. These sum to about 1.
  Eigen::ArrayXd masses;
  // False if the follow-up of the row's cell ends too early to identify its risk. Its mass is then
  // 0.
  Flags is_included;
};

// Inverse probability of censoring weights (IPCW), from a Kaplan-Meier estimate in each cell.
class CensoringWeights {
 public:
  CensoringWeights(const CensoredOutcome& outcome, VectorIn weights, CensoringGroups groups);

  const IntVector& get_groups() const { return groups_.groups; }
  // By row, 1 / G at its stop time in the cell of its stratum and of `groups`, or 0 if no row of
  // that cell is at risk.
  Eigen::ArrayXd compute_inverse_probabilities(const IntVector& groups) const;
  // `outcome` and `weights` are the constructor's.
  EventStatus compute_event_status(const CensoredOutcome& outcome, VectorIn weights,
                                   double time) const;

 private:
  IntVector get_cells(const IntVector& groups) const;
  Vector compute_cell_shares(const Vector& at_risk_weights) const;

  CensoringGroups groups_;
  int group_count_;
  IntVector cells_;  // by row
  TimeIndex time_index_;
  KaplanMeier kaplan_meier_;  // of the time to an event of any cause
  // By cell: its total weight before left truncation, and the probability that is unassigned when
  // its follow-up ends.
  Vector population_weights_;
  Vector unresolved_masses_;
};

}  // namespace fcr
