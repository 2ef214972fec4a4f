#include "prediction/curves.hpp"

#include <cmath>

namespace fcr {
namespace {

bool is_unconditional(RowMajorMatrixIn landmark_times) {
  return landmark_times.size() == 1 && landmark_times(0, 0) == -kInfinity;
}

}  // namespace

RowMajorMatrix Curves::compute_landmark_hazards(const Subjects& subjects,
                                                RowMajorMatrixIn landmark_times) const {
  RowMajorMatrix hazards = RowMajorMatrix::Zero(subjects.get_count(), 1);
  if (!is_unconditional(landmark_times)) {
    compute_cumulative_hazards(subjects, landmark_times, hazards);
  }
  return hazards;
}

void Curves::compute_conditional_hazards(const Subjects& subjects, RowMajorMatrixIn times,
                                         RowMajorMatrixIn landmark_times,
                                         RowMajorMatrixOut hazards) const {
  compute_cumulative_hazards(subjects, times, hazards);
  if (is_unconditional(landmark_times)) return;
  const RowMajorMatrix landmark_hazards = compute_landmark_hazards(subjects, landmark_times);
  for (Index i = 0; i < subjects.get_count(); ++i) {
    const double landmark_time = get_broadcast_row(landmark_times, i)[0];
    // If S(s) = 0, the event is taken to occur directly after s, so later hazards stay infinite.
    const double landmark_hazard = landmark_hazards(i) < kInfinity ? landmark_hazards(i) : 0;
    const auto subject_times = get_broadcast_row(times, i);
    for (Index k = 0; k < times.cols(); ++k) {
      hazards(i, k) = subject_times[k] > landmark_time ? hazards(i, k) - landmark_hazard : 0;
    }
  }
}

// The quantile at level q solves H(t) = H(s) - log(1 - q).
void Curves::compute_quantiles(const Subjects& subjects, VectorIn levels,
                               RowMajorMatrixIn landmark_times, RowMajorMatrixOut quantiles) const {
  const RowMajorMatrix landmark_hazards = compute_landmark_hazards(subjects, landmark_times);
  const Vector level_hazards = levels.unaryExpr([](double level) { return -std::log1p(-level); });
  subjects.for_each_chunk([&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const double landmark_time = get_broadcast_row(landmark_times, i)[0];
      if (!(landmark_hazards(i) < kInfinity)) {
        quantiles.row(i).setConstant(landmark_time);
        continue;
      }
      for (Index k = 0; k < levels.size(); ++k) {
        const double hazard = landmark_hazards(i) + level_hazards[k];
        quantiles(i, k) = std::max(invert_cumulative_hazard(subjects, i, hazard), landmark_time);
      }
    }
  });
}

}  // namespace fcr
