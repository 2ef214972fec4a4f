#pragma once

#include "prediction/curves.hpp"
#include "prediction/step_index.hpp"

namespace fcr {

// The cumulative hazard H0 of a subject whose linear predictor is 0. It is stored as logarithms,
// which cannot overflow.
struct Baseline {
  // The event times of one stratum after another, and log H0 at each.
  Vector times;
  Vector log_cumulative_hazard;
  // The index in `times` at which each stratum starts, followed by the size of `times`.
  IntVector stratum_starts;
  // By stratum: the largest stop time, and the log of the constant hazard rate by which
  // Extrapolation::kHazard continues after it.
  Vector follow_up_end;
  Vector log_tail_rate;
};

// The curves of a Cox model: H(t) = H0(t) exp(eta), with the baseline of the subject's stratum.
class ProportionalCurves final : public Curves {
 public:
  // With t_m the last event time, H(t) is factored into the subject's total hazard H(t_m) and the
  // fraction H0(t) / H0(t_m). So it takes one exponential for a subject, not one for each time.
  struct Stratum {
    double compute_total_hazard(double eta) const;
    // The steps of hazard_fractions.
    Vector compute_fraction_increments() const;

    StepIndex event_times;
    // After 0, 1, ..., m steps.
    Vector log_cumulative_hazard;
    Vector hazard_fractions;
    double follow_up_end;
    double log_tail_rate;
  };

  explicit ProportionalCurves(const Baseline& baseline);

  const Stratum& get_stratum(int code) const { return strata_[code]; }
  void compute_cumulative_hazards(const Subjects& subjects, RowMajorMatrixIn times,
                                  RowMajorMatrixOut hazards) const override;
  Vector compute_restricted_means(const Subjects& subjects, RowMajorMatrixIn landmark_times,
                                  RowMajorMatrixIn horizons) const override;

 private:
  double invert_cumulative_hazard(const Subjects& subjects, Index subject,
                                  double hazard) const override;

  std::vector<Stratum> strata_;
};

}  // namespace fcr
