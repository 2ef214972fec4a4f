#include "prediction/incidence.hpp"

#include "prediction/incidence_integrator.hpp"

namespace fcr {
namespace {

// The distinct event times of all causes in one stratum.
StepIndex merge_event_times(std::span<const CauseCurves> causes, int stratum) {
  std::vector<double> times;
  for (const CauseCurves& cause : causes) {
    const Vector& cause_times = cause.curves.get_stratum(stratum).event_times.get_locations();
    times.insert(times.end(), cause_times.begin(), cause_times.end());
  }
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return StepIndex(as_vector(times));
}

// Causes by `merged_times`: the increments of each cause's hazard fraction.
Matrix tabulate_hazard_increments(std::span<const CauseCurves> causes, int stratum,
                                  const StepIndex& merged_times) {
  Matrix increments = Matrix::Zero(std::ssize(causes), merged_times.get_step_count());
  for (Index c = 0; c < increments.rows(); ++c) {
    const ProportionalCurves::Stratum& baseline = causes[c].curves.get_stratum(stratum);
    const Vector& cause_times = baseline.event_times.get_locations();
    const Vector cause_increments = baseline.compute_fraction_increments();
    for (Index k = 0; k < cause_times.size(); ++k) {
      increments(c, merged_times.count_steps_up_to(cause_times[k]) - 1) = cause_increments[k];
    }
  }
  return increments;
}

}  // namespace

void compute_incidences(std::span<const CauseCurves> causes, int cause_index,
                        RowMajorMatrixIn times, RowMajorMatrixIn landmark_times,
                        RowMajorMatrixOut incidences) {
  causes[0].subjects.for_each_stratum([&](int stratum, std::span<const int> members) {
    const StepIndex event_times = merge_event_times(causes, stratum);
    const Matrix increments = tabulate_hazard_increments(causes, stratum, event_times);
    const IncidenceIntegrator integrator(increments, increments.row(cause_index).transpose());
    std::vector<int> time_order = make_index_range(times.cols());
    std::vector<double> total_hazards(causes.size());
    for (const int i : members) {
      check_cancelled();
      const auto subject_times = get_broadcast_row(times, i);
      if (i == members[0] || times.rows() > 1) {
        std::ranges::sort(time_order, {}, [&](int k) { return subject_times[k]; });
      }
      for (std::size_t c = 0; c < causes.size(); ++c) {
        const double eta = causes[c].subjects.linear_predictor[i];
        total_hazards[c] = causes[c].curves.get_stratum(stratum).compute_total_hazard(eta);
      }
      const double landmark_time = get_broadcast_row(landmark_times, i)[0];
      IncidenceIntegrator::State state{event_times.count_steps_up_to(landmark_time)};
      for (const int k : time_order) {
        const int end_step = event_times.count_steps_up_to(subject_times[k]);
        integrator.advance_state(state, total_hazards.data(), end_step);
        incidences(i, k) = std::clamp(state.integral * total_hazards[cause_index], 0.0, 1.0);
      }
    }
  });
}

}  // namespace fcr
