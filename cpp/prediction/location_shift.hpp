#pragma once

#include "prediction/curves.hpp"
#include "prediction/step_index.hpp"

namespace fcr {

// The curves of an accelerated failure time model: the response, which is T or log T, is eta + e.
// The error e has one discrete distribution for all subjects.
class LocationShiftCurves final : public Curves {
 public:
  // `survival` is P(e > x) after 0, 1, ... of the ascending `atoms`. `intercept` is already part of
  // the linear predictors, and only sets the size of their rounding error.
  LocationShiftCurves(VectorIn atoms, Vector survival, double intercept, bool is_log_time,
                      double follow_up_end);

  // P(eta + e > response)
  double compute_survival(double eta, double response) const {
    return survival_[count_atoms_up_to(eta, response)];
  }
  // Converts a time to a response.
  double transform_time(double time, Extrapolation extrapolation) const;
  void compute_cumulative_hazards(const Subjects& subjects, RowMajorMatrixIn times,
                                  RowMajorMatrixOut hazards) const override;
  Vector compute_restricted_means(const Subjects& subjects, RowMajorMatrixIn landmark_times,
                                  RowMajorMatrixIn horizons) const override;

 private:
  int count_atoms_up_to(double eta, double response) const {
    return atoms_.count_steps_up_to(response + tie_tolerance_ - eta);
  }
  // Curves are constant after this time.
  double get_max_time(Extrapolation extrapolation) const {
    return extrapolation == Extrapolation::kLevel ? follow_up_end_ : kInfinity;
  }
  double invert_response(double response) const;
  Vector compute_partial_means() const;
  double invert_cumulative_hazard(const Subjects& subjects, Index subject,
                                  double hazard) const override;

  StepIndex atoms_;
  Vector survival_;
  Vector cumulative_hazard_;  // -log(survival_)
  double tie_tolerance_;      // a response this far below a step counts as at it
  double follow_up_end_;
  bool is_log_time_;
};

}  // namespace fcr
