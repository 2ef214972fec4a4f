#include "bindings/bindings.hpp"
#include "prediction/incidence.hpp"
#include "prediction/location_shift.hpp"

namespace fcr {
namespace {

void bind_subjects(py::module_& module) {
  py::native_enum<Extrapolation>(module, "Extrapolation", "enum.Enum")
      .value("UNSPECIFIED", Extrapolation::kUnspecified)
      .value("LEVEL", Extrapolation::kLevel)
      .value("HAZARD", Extrapolation::kHazard)
      .finalize();
  bind_class<Subjects>(module, "Subjects")
      .def(py::init<Vector, IntVector, Extrapolation>(), "linear_predictor"_a, "strata"_a,
           "extrapolation"_a);
}

void bind_curves(py::module_& module) {
  bind_class<Curves>(module, "Curves")
      .def(
          "compute_conditional_hazards",
          [](const Curves& curves, const Subjects& subjects, RowMajorMatrixIn times,
             RowMajorMatrixIn landmark_times, PythonJob job) {
            return fill_matrix(job, subjects.get_count(), times.cols(), [&](auto& hazards) {
              curves.compute_conditional_hazards(subjects, times, landmark_times, hazards);
            });
          },
          "subjects"_a, "times"_a, "landmark_times"_a, "job"_a)
      .def(
          "compute_quantiles",
          [](const Curves& curves, const Subjects& subjects, const Vector& levels,
             RowMajorMatrixIn landmark_times, PythonJob job) {
            return fill_matrix(job, subjects.get_count(), levels.size(), [&](auto& quantiles) {
              curves.compute_quantiles(subjects, levels, landmark_times, quantiles);
            });
          },
          "subjects"_a, "levels"_a, "landmark_times"_a, "job"_a)
      .def(
          "compute_restricted_means",
          [](const Curves& curves, const Subjects& subjects, RowMajorMatrixIn landmark_times,
             RowMajorMatrixIn horizons, PythonJob job) {
            return run_job(job, [&] {
              return curves.compute_restricted_means(subjects, landmark_times, horizons);
            });
          },
          "subjects"_a, "landmark_times"_a, "horizons"_a, "job"_a);

  bind_class<Baseline>(module, "Baseline")
      .def(py::init<Vector, Vector, IntVector, Vector, Vector>(), py::kw_only(), "times"_a,
           "log_cumulative_hazard"_a, "stratum_starts"_a, "follow_up_end"_a, "log_tail_rate"_a)
      .def_readonly("times", &Baseline::times, kCopy)
      .def_readonly("log_cumulative_hazard", &Baseline::log_cumulative_hazard, kCopy)
      .def_readonly("stratum_starts", &Baseline::stratum_starts, kCopy)
      .def_readonly("follow_up_end", &Baseline::follow_up_end, kCopy)
      .def_readonly("log_tail_rate", &Baseline::log_tail_rate, kCopy);
  bind_class<ProportionalCurves, Curves>(module, "ProportionalCurves")
      .def(py::init<const Baseline&>(), "baseline"_a);
  bind_class<LocationShiftCurves, Curves>(module, "LocationShiftCurves")
      .def(py::init<Vector, Vector, double, bool, double>(), py::kw_only(), "atoms"_a, "survival"_a,
           "intercept"_a, "is_log_time"_a, "follow_up_end"_a);
}

void bind_incidence(py::module_& module) {
  bind_class<CauseCurves>(module, "CauseCurves")
      .def(py::init<const ProportionalCurves&, Subjects>(), "curves"_a, "subjects"_a,
           py::keep_alive<1, 2>());
  module.def(
      "compute_incidences",
      [](const std::vector<CauseCurves>& causes, int cause_index, RowMajorMatrixIn times,
         RowMajorMatrixIn landmark_times, PythonJob job) {
        const Index subject_count = causes.at(cause_index).subjects.get_count();
        return fill_matrix(job, subject_count, times.cols(), [&](auto& incidences) {
          compute_incidences(causes, cause_index, times, landmark_times, incidences);
        });
      },
      "causes"_a, "cause_index"_a, "times"_a, "landmark_times"_a, "job"_a);
}

}  // namespace

void bind_prediction(py::module_& module) {
  bind_subjects(module);
  bind_curves(module);
  bind_incidence(module);
}

}  // namespace fcr
