#pragma once

#include <optional>

#include "inference/censoring_weights.hpp"
#include "inference/sampling_units.hpp"

namespace fcr {

// Harrell's concordance index over the pairs within `strata`, or NaN if no pair is comparable.
double compute_concordance(const CensoredOutcome& outcome, VectorIn weights,
                           const IntVector& strata, VectorIn risk);

// Measures of discrimination and calibration. Standard errors come from each row's influence
// function, with the predictions and the censoring distribution taken as fixed.
//
// All but Harrell's concordance require right censoring, and use inverse probability of censoring
// weights (IPCW). Pairs are compared within `strata`. A `hazard` is -log(1 - p), for the predicted
// probability p of an event by `time`.
class AccuracyMeasures {
 public:
  struct Estimate {
    double value;
    double std_error;
  };

  AccuracyMeasures(CensoredOutcome outcome, Vector weights, SamplingUnits units,
                   const CensoringGroups& censoring_groups);

  Estimate compute_harrell_concordance(VectorIn risk, const IntVector& strata) const;
  // The concordance of Uno and others (2011), over the pairs whose event is by `time`.
  Estimate compute_uno_concordance(VectorIn risk, const IntVector& strata, double time) const;
  // The cumulative/dynamic area under the ROC curve: cases have the event by `time`.
  Estimate compute_auc(VectorIn hazard, const IntVector& strata, double time) const;
  Estimate compute_brier_score(VectorIn hazard, double time) const;
  // The log of the observed risk over the mean predicted risk.
  Estimate compute_log_observed_expected(VectorIn hazard, double time) const;
  // P(event by `time`): one minus the Kaplan-Meier estimate, or with competing events the
  // Aalen-Johansen estimate.
  Estimate compute_observed_risk(double time) const;
  // The same among the rows in `subset`, with the IPCW weights of the entire sample.
  Estimate compute_subset_risk(double time, const Flags& subset) const;
  // See EventStatus::is_included.
  Flags find_included_rows(double time) const;

 private:
  EventStatus compute_event_status(double time) const;
  Estimate make_estimate(double value, VectorIn influence) const;
  Estimate estimate_concordance(const Matrix& row_pair_counts) const;

  CensoredOutcome outcome_;
  Vector weights_;
  SamplingUnits units_;
  std::optional<CensoringWeights> censoring_;  // empty under left censoring
};

}  // namespace fcr
