#include "models/cox/hazard_std_errors.hpp"

#include <cmath>

namespace fcr {

void accumulate_within_strata(const IntVector& stratum_starts, RowMajorMatrix& values) {
  for (Index stratum = 0; stratum + 1 < stratum_starts.size(); ++stratum) {
    for (int t = stratum_starts[stratum] + 1; t < stratum_starts[stratum + 1]; ++t) {
      values.row(t) += values.row(t - 1);
    }
  }
}

RowMajorMatrix accumulate_hazard_steps(const HazardSteps& steps, const IntVector& stratum_starts) {
  RowMajorMatrix sums(steps.variance.size(), 1 + steps.means.cols());
  sums.col(0) = steps.variance;
  sums.rightCols(steps.means.cols()) = steps.means;
  accumulate_within_strata(stratum_starts, sums);
  return sums;
}

// For a subject with relative risk r, H = r H0 has the gradient H z - r m in beta. So with C the
// covariance of beta, and c its covariance with H0 at known coefficients,
//
//   Var(H) = r^2 v + 2 r c'(H z - r m) + (H z - r m)' C (H z - r m)
//          = H^2 z'Cz + r^2 (v + m'Cm - 2 m'c) + 2 H r z'(c - Cm).
//
// The expanded form multiplies by C once for each subject and once for each time.
void compute_hazard_std_errors(const ProportionalCurves& curves, const IntVector& stratum_starts,
                               RowMajorMatrixIn cumulative_sums, RowMajorMatrixIn coef_covariances,
                               MatrixIn covariance, double center_eta, const Subjects& subjects,
                               RowMajorMatrixIn z, RowMajorMatrixIn times,
                               RowMajorMatrixOut std_errors) {
  // Each hazard is overwritten by its standard error.
  curves.compute_cumulative_hazards(subjects, times, std_errors);
  subjects.for_each_stratum([&](int stratum, std::span<const int> members) {
    const StepIndex& event_times = curves.get_stratum(stratum).event_times;
    Vector baseline_variances(times.cols());              // v + m'Cm - 2 m'c
    Matrix baseline_covariances(z.cols(), times.cols());  // c - Cm
    const auto update_time_terms = [&](Index subject) {
      for (Index k = 0; k < times.cols(); ++k) {
        const int step_count = event_times.count_steps_up_to(get_broadcast_row(times, subject)[k]);
        Vector sums = Vector::Zero(cumulative_sums.cols());
        Vector c = Vector::Zero(z.cols());
        if (step_count > 0) {
          const Index t = stratum_starts[stratum] + step_count - 1;
          sums = cumulative_sums.row(t);
          if (coef_covariances.size() > 0) c = coef_covariances.row(t);
        }
        const auto m = sums.tail(z.cols());
        baseline_covariances.col(k) = c - covariance * m;
        baseline_variances[k] = sums[0] - m.dot(c + baseline_covariances.col(k));
      }
    };
    for (const int i : members) {
      check_cancelled();
      if (i == members[0] || times.rows() > 1) update_time_terms(i);
      const double eta_variance = z.row(i).dot(covariance * z.row(i).transpose());
      const double risk = std::exp(subjects.linear_predictor[i] - center_eta);
      for (Index k = 0; k < times.cols(); ++k) {
        const double hazard = std_errors(i, k);
        const double variance = hazard * hazard * eta_variance +
                                risk * risk * baseline_variances[k] +
                                2 * hazard * risk * z.row(i).dot(baseline_covariances.col(k));
        std_errors(i, k) = std::sqrt(std::max(variance, 0.0));
      }
    }
  });
}

}  // namespace fcr
