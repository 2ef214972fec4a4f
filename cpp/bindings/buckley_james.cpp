#include "bindings/bindings.hpp"
#include "bindings/fit.hpp"
#include "models/buckley_james/fit.hpp"
#include "models/buckley_james/response_sensitivity.hpp"

namespace fcr {
namespace {

using buckley_james::BarFitInput;
using buckley_james::BarFitResult;
using buckley_james::BarOptions;
using buckley_james::ResidualDistribution;

struct BarResult : FitResult {
  BarResult(const Design& design, BarFitResult fit)
      : residual_distribution(std::move(fit.residual_distribution)),
        imputed_response(std::move(fit.imputed_response)),
        ridge(fit.ridge),
        uses_cross_validation(fit.uses_cross_validation) {
    alphas = fit.alphas;
    selection = fit.selection;
    iteration_count = fit.step_count;
    converged = fit.converged;
    outlier = fit.outlier;
    non_identifiable = fit.non_identifiable;
    for (const Coefficients& coef : fit.path) add_path_point(design, coef);
  }

  ResidualDistribution residual_distribution;
  Vector imputed_response;
  double ridge;
  bool uses_cross_validation;
};

BarOptions make_bar_options(BarAlgorithm algorithm, Vector factors, IntVector groups, double ridge,
                            double initial_ridge, bool standardize, double tolerance, int max_steps,
                            Criterion criterion, Index max_selected, std::optional<Vector> alphas,
                            std::optional<Index> alpha_count,
                            std::optional<double> alpha_min_ratio) {
  return {.algorithm = algorithm,
          .factors = std::move(factors),
          .groups = std::move(groups),
          .ridge = ridge,
          .initial_ridge = initial_ridge,
          .standardize = standardize,
          .tolerance = tolerance,
          .max_steps = max_steps,
          .criterion = criterion,
          .max_selected = max_selected,
          .alphas = std::move(alphas),
          .grid = {.alpha_count = alpha_count, .alpha_min_ratio = alpha_min_ratio}};
}

void bind_bar_inputs(py::module_& module) {
  py::native_enum<BarAlgorithm>(module, "BarAlgorithm", "enum.Enum")
      .value("COORDINATE", BarAlgorithm::kCoordinate)
      .value("REWEIGHTED", BarAlgorithm::kReweighted)
      .finalize();
  bind_class<BarOptions>(module, "BarOptions")
      .def(py::init(&make_bar_options), py::kw_only(), "algorithm"_a, "factors"_a, "groups"_a,
           "ridge"_a, "initial_ridge"_a, "standardize"_a, "tolerance"_a, "max_steps"_a,
           "criterion"_a, "max_selected"_a, "alphas"_a, "alpha_count"_a, "alpha_min_ratio"_a);
  bind_class<BarFitInput>(module, "BarFitInput")
      .def(py::init<Vector, Vector, Folds>(), py::kw_only(), "lower"_a, "upper"_a, "folds"_a,
           py::keep_alive<1, 4>());
}

void bind_bar_result(py::module_& module) {
  bind_class<ResidualDistribution>(module, "ResidualDistribution")
      .def_readonly("intercept", &ResidualDistribution::intercept)
      .def_readonly("atoms", &ResidualDistribution::atoms, kCopy)
      .def_readonly("survival", &ResidualDistribution::survival, kCopy)
      .def_readonly("tail_mass", &ResidualDistribution::tail_mass);
  bind_class<BarResult, FitResult>(module, "BarResult")
      .def_readonly("residual_distribution", &BarResult::residual_distribution)
      .def_readonly("imputed_response", &BarResult::imputed_response, kCopy)
      .def_readonly("ridge", &BarResult::ridge)
      .def_readonly("uses_cross_validation", &BarResult::uses_cross_validation);
}

void bind_response_sensitivity(py::module_& module) {
  using Bounds = std::pair<Vector, Vector>;
  module.def(
      "compute_max_coefficient_shift",
      [](const Design& design, const std::vector<int>& columns, const Vector& coef,
         const Bounds& bounds, const Bounds& alternative_bounds, const Vector& weights,
         const Vector& observation_counts, PythonJob job) {
        return run_job(job, [&] {
          return buckley_james::compute_max_coefficient_shift(
              design, {columns, coef}, {bounds.first, bounds.second, weights},
              {alternative_bounds.first, alternative_bounds.second, weights}, weights,
              observation_counts);
        });
      },
      py::kw_only(), "design"_a, "columns"_a, "coef"_a, "bounds"_a, "alternative_bounds"_a,
      "weights"_a, "observation_counts"_a, "job"_a);
}

}  // namespace

void bind_buckley_james(py::module_& module) {
  bind_bar_inputs(module);
  bind_bar_result(module);
  bind_response_sensitivity(module);
  module.def(
      "fit_bar",
      [](const Design& design, const std::vector<BarFitInput>& inputs, const BarOptions& options,
         PythonJob job) {
        std::vector<BarResult> results;
        for (BarFitResult& fit : run_job(job, [&] { return fit_bar(design, inputs, options); })) {
          results.emplace_back(design, std::move(fit));
        }
        return results;
      },
      "design"_a, "inputs"_a, "options"_a, "job"_a);
}

}  // namespace fcr
