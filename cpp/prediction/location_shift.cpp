#include "prediction/location_shift.hpp"

#include <cmath>

#include "survival/time_index.hpp"

namespace fcr {

LocationShiftCurves::LocationShiftCurves(VectorIn atoms, Vector survival, double intercept,
                                         bool is_log_time, double follow_up_end)
    : atoms_(atoms),
      survival_(std::move(survival)),
      // Subtracting from 0 avoids a negative zero.
      cumulative_hazard_(survival_.unaryExpr([](double value) { return 0 - std::log(value); })),
      tie_tolerance_(kTieTolerance * (atoms.cwiseAbs().maxCoeff() + std::abs(intercept))),
      follow_up_end_(follow_up_end + kTieTolerance * std::abs(follow_up_end)),
      is_log_time_(is_log_time) {}

double LocationShiftCurves::transform_time(double time, Extrapolation extrapolation) const {
  time = std::min(time, get_max_time(extrapolation));
  return is_log_time_ ? std::log(std::max(time, 0.0)) : time;
}

// Converts a response to a time.
double LocationShiftCurves::invert_response(double response) const {
  return is_log_time_ ? std::exp(response) : response;
}

void LocationShiftCurves::compute_cumulative_hazards(const Subjects& subjects,
                                                     RowMajorMatrixIn times,
                                                     RowMajorMatrixOut hazards) const {
  subjects.for_each_chunk([&](Index begin, Index end) {
    std::vector<double> responses(times.cols());
    for (Index i = begin; i < end; ++i) {
      if (i == begin || times.rows() > 1) {
        for (Index k = 0; k < times.cols(); ++k) {
          responses[k] = transform_time(get_broadcast_row(times, i)[k], subjects.extrapolation);
        }
      }
      const double eta = subjects.linear_predictor[i];
      for (Index k = 0; k < times.cols(); ++k) {
        hazards(i, k) = cumulative_hazard_[count_atoms_up_to(eta, responses[k])];
      }
    }
  });
}

double LocationShiftCurves::invert_cumulative_hazard(const Subjects& subjects, Index subject,
                                                     double hazard) const {
  const int count = atoms_.get_step_count();
  const double* hazards = cumulative_hazard_.data() + 1;
  // A step that reaches `hazard` up to rounding error counts, as for the median of an even sample.
  const Index step =
      std::lower_bound(hazards, hazards + count, hazard - 2 * kTieTolerance) - hazards;
  if (step == count) return kInfinity;
  const double time =
      invert_response(subjects.linear_predictor[subject] + atoms_.get_locations()[step]);
  return time <= get_max_time(subjects.extrapolation) ? time : kInfinity;
}

// Entry k is the sum of time times probability over the first k atoms, for eta = 0.
Vector LocationShiftCurves::compute_partial_means() const {
  Vector partial_means = Vector::Zero(atoms_.get_step_count() + 1);
  for (int k = 0; k < atoms_.get_step_count(); ++k) {
    const double mass = survival_[k] - survival_[k + 1];
    partial_means[k + 1] = partial_means[k] + mass * invert_response(atoms_.get_locations()[k]);
  }
  return partial_means;
}

// E[min(T, horizon) | T > s] = (E[T; s < T <= horizon] + horizon S(horizon)) / S(s). The linear
// predictor multiplies T by exp(eta) on the log scale, and otherwise shifts it by eta.
Vector LocationShiftCurves::compute_restricted_means(const Subjects& subjects,
                                                     RowMajorMatrixIn landmark_times,
                                                     RowMajorMatrixIn horizons) const {
  const Vector partial_means = compute_partial_means();
  Vector means(subjects.get_count());
  subjects.for_each_chunk([&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const double eta = subjects.linear_predictor[i];
      const double landmark_time = get_broadcast_row(landmark_times, i)[0];
      const double horizon = get_broadcast_row(horizons, i)[0];
      const int begin_atom =
          count_atoms_up_to(eta, transform_time(landmark_time, subjects.extrapolation));
      const int end_atom = count_atoms_up_to(eta, transform_time(horizon, subjects.extrapolation));
      const double landmark_survival = survival_[begin_atom];
      const double horizon_survival = survival_[end_atom];
      const double baseline_mean = partial_means[end_atom] - partial_means[begin_atom];
      const double partial_mean =
          is_log_time_ ? baseline_mean * std::exp(std::min(eta, kMaxExponent))
                       : baseline_mean + eta * (landmark_survival - horizon_survival);
      means[i] = landmark_survival > 0
                     ? (partial_mean + horizon * horizon_survival) / landmark_survival
                     : landmark_time;
    }
  });
  return means;
}

}  // namespace fcr
