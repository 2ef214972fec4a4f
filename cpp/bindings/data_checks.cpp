#include "bindings/bindings.hpp"
#include "data_checks/outliers.hpp"
#include "data_checks/target_leakage.hpp"
#include "survival/ties.hpp"

namespace fcr {

void bind_data_checks(py::module_& module) {
  bind_class<MergedTimes>(module, "MergedTimes")
      .def_readonly("first", &MergedTimes::first, kCopy)
      .def_readonly("second", &MergedTimes::second, kCopy)
      .def_readonly("relative_tolerance", &MergedTimes::relative_tolerance)
      .def_readonly("absolute_tolerance", &MergedTimes::absolute_tolerance);
  module.def(
      "merge_near_ties",
      [](Vector first, Vector second, PythonJob job) {
        return run_job(job, [&] { return merge_near_ties(std::move(first), std::move(second)); });
      },
      "first"_a, "second"_a, "job"_a);

  module.def(
      "find_time_leakage",
      [](const Design& design, const Vector& times, const Vector& weights, PythonJob job) {
        return run_job(job, [&] { return find_time_leakage(design, times, weights); });
      },
      "design"_a, "times"_a, "weights"_a, "job"_a);
  module.def(
      "find_event_leakage",
      [](const Design& design, const Flags& has_event, const Vector& weights, PythonJob job) {
        return run_job(job, [&] { return find_event_leakage(design, has_event, weights); });
      },
      "design"_a, "has_event"_a, "weights"_a, "job"_a);

  bind_class<Outlier>(module, "Outlier")
      .def_readonly("row", &Outlier::row)
      .def_readonly("column", &Outlier::column)
      .def_readonly("distance", &Outlier::distance);
  module.def("find_outlier_in_column", &find_outlier_in_column, "design"_a, "weights"_a,
             "column"_a);
}

}  // namespace fcr
