#include "bindings/bindings.hpp"
#include "models/buckley_james/diagnostics.hpp"
#include "models/buckley_james/refit_variance.hpp"

namespace fcr {
namespace {

using buckley_james::BuckleyJamesRefit;
using buckley_james::Diagnostics;
using buckley_james::RefitVariance;

void bind_refit_class(py::module_& module) {
  bind_class<BuckleyJamesRefit>(module, "BuckleyJamesRefit")
      .def(py::init([](std::shared_ptr<Design> design, const Vector& lower, const Vector& upper,
                       const Vector& weights, const Vector& observation_counts,
                       const std::vector<int>& columns, double tolerance, int max_steps,
                       PythonJob job) {
             return run_job(job, [&] {
               return std::make_unique<BuckleyJamesRefit>(design, lower, upper, weights,
                                                          observation_counts, columns, tolerance,
                                                          max_steps);
             });
           }),
           py::kw_only(), "design"_a, "lower"_a, "upper"_a, "weights"_a, "observation_counts"_a,
           "columns"_a, "tolerance"_a, "max_steps"_a, "job"_a, py::keep_alive<1, 2>())
      .def_property_readonly("coef", &BuckleyJamesRefit::get_coefficients)
      .def_property_readonly("non_identifiable", &BuckleyJamesRefit::get_non_identifiable)
      .def_property_readonly("converged", &BuckleyJamesRefit::has_converged);
}

void bind_refit_variance(py::module_& module) {
  bind_class<RefitVariance>(module, "BuckleyJamesVariance")
      .def_readonly("covariance", &RefitVariance::covariance, kCopy)
      .def_readonly("unclustered_covariance", &RefitVariance::unclustered_covariance, kCopy)
      .def_readonly("coef_influence", &RefitVariance::coef_influence, kCopy)
      .def_readonly("knot_logits", &RefitVariance::knot_logits, kCopy)
      .def_readonly("knot_slopes", &RefitVariance::knot_slopes, kCopy)
      .def_readonly("is_sparse", &RefitVariance::is_sparse, kCopy);
  module.def(
      "linearize_buckley_james_offsets",
      [](const BuckleyJamesRefit& refit, const RefitVariance& variance, const Matrix& offsets,
         PythonJob job) {
        return run_job(job, [&] { return linearize_offsets(refit, variance, offsets); });
      },
      "refit"_a, "variance"_a, "offsets"_a, "job"_a);
  module.def(
      "estimate_buckley_james_variance",
      [](const BuckleyJamesRefit& refit, const SamplingUnits& units, bool is_clustered,
         PythonJob job) {
        return run_job(job, [&] { return estimate_refit_variance(refit, units, is_clustered); });
      },
      "refit"_a, "units"_a, "is_clustered"_a, "job"_a);
}

void bind_buckley_james_diagnostics(py::module_& module) {
  bind_class<Diagnostics>(module, "BuckleyJamesDiagnostics")
      .def_readonly("residual_distribution", &Diagnostics::residual_distribution)
      .def_readonly("martingale_residuals", &Diagnostics::martingale_residuals, kCopy)
      .def_readonly("deviance_residuals", &Diagnostics::deviance_residuals, kCopy)
      .def_readonly("homoscedasticity_test", &Diagnostics::homoscedasticity_test);
  module.def(
      "compute_buckley_james_diagnostics",
      [](const BuckleyJamesRefit& refit, const SamplingUnits& units, bool is_clustered,
         PythonJob job) {
        return run_job(job, [&] { return compute_diagnostics(refit, units, is_clustered); });
      },
      "refit"_a, "units"_a, "is_clustered"_a, "job"_a);
}

}  // namespace

void bind_buckley_james_refit(py::module_& module) {
  bind_refit_class(module);
  bind_refit_variance(module);
  bind_buckley_james_diagnostics(module);
}

}  // namespace fcr
