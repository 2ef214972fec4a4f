#include "bindings/bindings.hpp"
#include "models/cox/diagnostics.hpp"
#include "models/cox/hazard_std_errors.hpp"
#include "models/cox/refit.hpp"

namespace fcr {
namespace {

void bind_cox_diagnostics(py::module_& module) {
  bind_class<CoxDiagnostics>(module, "CoxDiagnostics")
      .def_readonly("baseline", &CoxDiagnostics::baseline)
      .def_readonly("cumulative_hazard_sums", &CoxDiagnostics::cumulative_hazard_sums, kCopy)
      .def_readonly("baseline_coef_covariances", &CoxDiagnostics::baseline_coef_covariances, kCopy)
      .def_readonly("martingale_residuals", &CoxDiagnostics::martingale_residuals, kCopy)
      .def_readonly("deviance_residuals", &CoxDiagnostics::deviance_residuals, kCopy)
      // These two are large and only read once, so they are views.
      .def_readonly("score_residuals", &CoxDiagnostics::score_residuals)
      .def_readonly("schoenfeld_residuals", &CoxDiagnostics::schoenfeld_residuals)
      .def_readonly("proportional_hazards_test", &CoxDiagnostics::proportional_hazards_test);
  module.def(
      "compute_cox_diagnostics",
      [](const CoxRefit& refit, PythonJob job) {
        return run_job(job, [&] { return compute_cox_diagnostics(refit); });
      },
      "refit"_a, "job"_a);
  module.def(
      "compute_hazard_std_errors",
      [](const ProportionalCurves& curves, const IntVector& stratum_starts,
         RowMajorMatrixIn cumulative_sums, RowMajorMatrixIn coef_covariances,
         const Matrix& covariance, double center_eta, const Subjects& subjects, RowMajorMatrixIn z,
         RowMajorMatrixIn times, PythonJob job) {
        return fill_matrix(job, subjects.get_count(), times.cols(), [&](auto& std_errors) {
          compute_hazard_std_errors(curves, stratum_starts, cumulative_sums, coef_covariances,
                                    covariance, center_eta, subjects, z, times, std_errors);
        });
      },
      py::kw_only(), "curves"_a, "stratum_starts"_a, "cumulative_sums"_a, "coef_covariances"_a,
      "covariance"_a, "center_eta"_a, "subjects"_a, "z"_a, "times"_a, "job"_a);
}

// `contrasts` has one row for each design effect.
std::vector<SignedRoots> compute_signed_roots(const CoxRefit& refit, const Matrix& contrasts,
                                              const Vector& design_effects, PythonJob job) {
  std::vector<SignedRoots> roots(contrasts.rows());
  run_job(job, [&] {
    const ProfileLikelihood profile = refit.make_profile_likelihood();
    parallel_for(contrasts.rows(), [&](Index k) {
      roots[k] = profile.compute_signed_roots(contrasts.row(k), design_effects[k]);
    });
  });
  return roots;
}

double compute_likelihood_ratio(const CoxRefit& refit, const Matrix& contrasts, PythonJob job) {
  return run_job(job, [&] {
    return refit.make_profile_likelihood().compute_likelihood_ratio(contrasts.transpose());
  });
}

}  // namespace

void bind_cox_refit(py::module_& module) {
  bind_class<SignedRoots>(module, "SignedRoots")
      .def(py::init<Vector, Vector>(), "values"_a, "z"_a)
      .def_readonly("values", &SignedRoots::values, kCopy)
      .def_readonly("z", &SignedRoots::z, kCopy);
  bind_class<CoxCurvature>(module, "CoxCurvature")
      .def_readonly("information", &CoxCurvature::information, kCopy)
      .def_readonly("inverse_information", &CoxCurvature::inverse_information, kCopy)
      .def_readonly("model_covariance", &CoxCurvature::model_covariance, kCopy);
  bind_class<LeverageCorrection>(module, "LeverageCorrection")
      .def_readonly("degrees_of_freedom", &LeverageCorrection::degrees_of_freedom)
      .def_readonly("coef_influence", &LeverageCorrection::coef_influence, kCopy);
  bind_class<CoxRefit>(module, "CoxRefit")
      .def(py::init([](const Design& design, const CoxOutcome& outcome, const Vector& weights,
                       const std::vector<int>& columns, const SamplingUnits& units,
                       bool has_sampling_weights, bool has_clusters, int max_iter, PythonJob job) {
             return run_job(job, [&] {
               return std::make_unique<CoxRefit>(design, outcome, weights, columns, units,
                                                 has_sampling_weights, has_clusters, max_iter);
             });
           }),
           py::kw_only(), "design"_a, "outcome"_a, "weights"_a, "columns"_a, "units"_a,
           "has_sampling_weights"_a, "has_clusters"_a, "max_iter"_a, "job"_a,
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def_readonly("coef", &CoxRefit::coef, kCopy)
      .def_readonly("covariance", &CoxRefit::covariance, kCopy)
      .def_readonly("non_identifiable", &CoxRefit::non_identifiable, kCopy)
      .def_readonly("converged", &CoxRefit::converged)
      .def_readonly("is_sparse", &CoxRefit::is_sparse, kCopy)
      .def_readonly("skewness", &CoxRefit::skewness, kCopy)
      .def_readonly("curvature", &CoxRefit::curvature)
      .def_readonly("correction", &CoxRefit::correction)
      .def("compute_signed_roots", &compute_signed_roots, "contrasts"_a, "design_effects"_a,
           "job"_a)
      .def("compute_likelihood_ratio", &compute_likelihood_ratio, "contrasts"_a, "job"_a);
  bind_cox_diagnostics(module);
}

}  // namespace fcr
