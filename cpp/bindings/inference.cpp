#include "bindings/bindings.hpp"
#include "inference/accuracy_measures.hpp"
#include "inference/score_test.hpp"

namespace fcr {
namespace {

using Estimate = AccuracyMeasures::Estimate;

// Returns a function that takes a job after the method's arguments, and runs the method under it.
template <class Result, class... Arguments>
auto wrap_measure(Result (AccuracyMeasures::*method)(Arguments...) const) {
  return [method](const AccuracyMeasures& measures, Arguments... arguments, PythonJob job) {
    return run_job(job, [&] { return (measures.*method)(arguments...); });
  };
}

void bind_accuracy_measures(py::module_& module) {
  bind_class<CensoredOutcome>(module, "CensoredOutcome")
      .def(py::init<Vector, Vector, std::optional<Vector>, Flags, double, double>(), py::kw_only(),
           "lower"_a, "upper"_a, "start"_a, "has_competing_event"_a, "relative_tolerance"_a,
           "absolute_tolerance"_a);
  module.def(
      "compute_concordance",
      [](const CensoredOutcome& outcome, const Vector& weights, const IntVector& strata,
         const Vector& risk, PythonJob job) {
        return run_job(job, [&] { return compute_concordance(outcome, weights, strata, risk); });
      },
      "outcome"_a, "weights"_a, "strata"_a, "risk"_a, "job"_a);

  bind_class<Estimate>(module, "Estimate")
      .def_readonly("value", &Estimate::value)
      .def_readonly("std_error", &Estimate::std_error);
  bind_class<AccuracyMeasures>(module, "AccuracyMeasures")
      .def(py::init([](const CensoredOutcome& outcome, const Vector& weights,
                       const SamplingUnits& units, const IntVector& censoring_strata,
                       const IntVector& censoring_groups, PythonJob job) {
             return run_job(job, [&] {
               return AccuracyMeasures(outcome, weights, units,
                                       {censoring_strata, censoring_groups});
             });
           }),
           "outcome"_a, "weights"_a, "units"_a, "censoring_strata"_a, "censoring_groups"_a, "job"_a)
      .def("compute_harrell_concordance",
           wrap_measure(&AccuracyMeasures::compute_harrell_concordance), "risk"_a, "strata"_a,
           "job"_a)
      .def("compute_uno_concordance", wrap_measure(&AccuracyMeasures::compute_uno_concordance),
           "risk"_a, "strata"_a, "time"_a, "job"_a)
      .def("compute_auc", wrap_measure(&AccuracyMeasures::compute_auc), "hazard"_a, "strata"_a,
           "time"_a, "job"_a)
      .def("compute_brier_score", wrap_measure(&AccuracyMeasures::compute_brier_score), "hazard"_a,
           "time"_a, "job"_a)
      .def("compute_log_observed_expected",
           wrap_measure(&AccuracyMeasures::compute_log_observed_expected), "hazard"_a, "time"_a,
           "job"_a)
      .def("compute_subset_risk", wrap_measure(&AccuracyMeasures::compute_subset_risk), "time"_a,
           "subset"_a, "job"_a)
      .def("find_included_rows", wrap_measure(&AccuracyMeasures::find_included_rows), "time"_a,
           "job"_a)
      .def("compute_observed_risk", wrap_measure(&AccuracyMeasures::compute_observed_risk),
           "time"_a, "job"_a);
}

// By column, for units of the frequency weight 1.
Vector compute_degrees_of_freedom(const Matrix& unit_influence) {
  const SamplingUnits units{{}, Vector::Ones(unit_influence.rows())};
  return Vector::NullaryExpr(unit_influence.cols(), [&](Index k) {
    return units.compute_variance_from_units(unit_influence.col(k)).degrees_of_freedom;
  });
}

}  // namespace

void bind_inference(py::module_& module) {
  bind_class<SamplingUnits>(module, "SamplingUnits")
      .def(py::init<IntVector, Vector>(), "unit_indices"_a, "frequency_weights"_a);
  module.def("compute_degrees_of_freedom", &compute_degrees_of_freedom, "unit_influence"_a);
  bind_class<ScoreTest>(module, "ScoreTest")
      .def_readonly("score", &ScoreTest::score, kCopy)
      .def_readonly("information", &ScoreTest::information, kCopy)
      .def_readonly("variance", &ScoreTest::variance, kCopy)
      .def_readonly("within_cluster_covariance", &ScoreTest::within_cluster_covariance, kCopy)
      .def_readonly("unit_scores", &ScoreTest::unit_scores);
  bind_accuracy_measures(module);
}

}  // namespace fcr
