#include "bindings/bindings.hpp"
#include "bindings/fit.hpp"
#include "models/cox/censoring_model.hpp"
#include "models/cox/fit.hpp"

namespace fcr {
namespace {

struct CoxResult : FitResult {
  CoxResult(const Design& design, const PenaltyOptions& penalty, const TunedFit& fit,
            CoxSummary summary)
      : baseline(std::move(summary.baseline)),
        max_kkt_error(fit.max_kkt_error),
        is_relaxed(fit.is_relaxed),
        has_relaxation_failed(fit.has_relaxation_failed),
        unchecked_column_count(summary.unchecked_column_count),
        failures(fit.failures),
        statistics(fit.statistics) {
    alphas = fit.alphas;
    selection = fit.selection;
    converged = failures.empty();
    outlier = fit.outlier;
    non_identifiable = std::move(summary.non_identifiable);
    for (const Solution& solution : fit.path) {
      add_path_point(design, solution.coef, penalty.lower, penalty.upper);
      iteration_count += solution.iteration_count;
    }
  }

  Baseline baseline;
  double max_kkt_error;
  bool is_relaxed;
  bool has_relaxation_failed;
  Index unchecked_column_count;
  std::vector<ConvergenceFailure> failures;
  SolverStatistics statistics;
};

struct ElasticNetResult : CoxResult {
  ElasticNetResult(const Design& design, const PenaltyOptions& penalty,
                   CoxFitResult<ElasticNetFit> result)
      : CoxResult(design, penalty, result.fit, std::move(result.summary)),
        l1_ratio(result.fit.l1_ratio) {}

  double l1_ratio;
};

struct AdaptiveResult : CoxResult {
  AdaptiveResult(const Design& design, const PenaltyOptions& penalty,
                 CoxFitResult<AdaptiveFit> result)
      : CoxResult(design, penalty, result.fit, std::move(result.summary)),
        initial_effects(Vector::Zero(design.get_column_count())),
        adaptive_weights(std::move(result.fit.adaptive_weights)),
        initial_alpha(result.fit.initial_alpha),
        ridge(result.fit.ridge),
        gamma(result.fit.gamma) {
    const Coefficients& coef = result.fit.initial_coef;
    for (Index k = 0; k < coef.values.size(); ++k) {
      const int column = coef.columns[k];
      initial_effects[column] = coef.values[k] / design.get_scales()[column];
    }
  }

  Vector initial_effects;  // stage one's coefficients, by column and in the units of X
  Vector adaptive_weights;
  double initial_alpha;
  double ridge;
  double gamma;
};

// Binds one estimator's fit_*(design, inputs, options), and converts each of its fits to a Result.
template <class Result, class Fits, class Options>
void bind_cox_fit(py::module_& module, const char* name,
                  Fits (*fit)(const Design&, std::span<const CoxFitInput>, const Options&)) {
  module.def(
      name,
      [fit](const Design& design, const std::vector<CoxFitInput>& inputs, const Options& options,
            PythonJob job) {
        Fits fits = run_job(job, [&] { return fit(design, inputs, options); });
        std::vector<Result> results;
        for (auto& result : fits) {
          results.emplace_back(design, options.tuning.penalty, std::move(result));
        }
        return results;
      },
      "design"_a, "inputs"_a, "options"_a, "job"_a);
}

void bind_cox_inputs(py::module_& module) {
  bind_class<CoxOutcome>(module, "CoxOutcome")
      .def(
          py::init([](const Vector& start, const Vector& stop, const IntVector& strata,
                      const Flags& event, const Flags& has_competing_event, const Vector& offset,
                      bool efron, const std::optional<IntVector>& censoring_groups, PythonJob job) {
            return run_job(job, [&] {
              CoxOutcome outcome({start, stop, strata}, event, has_competing_event, offset, efron);
              if (censoring_groups) outcome.censoring_index.emplace(start, stop, *censoring_groups);
              return outcome;
            });
          }),
          py::kw_only(), "start"_a, "stop"_a, "strata"_a, "event"_a, "has_competing_event"_a,
          "offset"_a, "efron"_a, "censoring_groups"_a, "job"_a);
  bind_class<CoxFitInput>(module, "CoxFitInput")
      .def(py::init<const CoxOutcome&, Folds, bool>(), py::kw_only(), "outcome"_a, "folds"_a,
           "is_tuned"_a, py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def(
          "replace_outcome",
          [](const CoxFitInput& input, const CoxOutcome& outcome) {
            return CoxFitInput{outcome, input.folds, input.is_tuned};
          },
          "outcome"_a, py::keep_alive<0, 1>(), py::keep_alive<0, 2>());
}

void bind_censoring_model(py::module_& module) {
  bind_class<CensoringSample>(module, "CensoringSample")
      .def(py::init<Vector, Vector, IntVector, Flags, Vector, Vector, double>(), py::kw_only(),
           "start"_a, "stop"_a, "strata"_a, "is_censored"_a, "weights"_a, "subject_counts"_a,
           "min_group_size"_a);
  module.def(
      "find_censoring_groups",
      [](const Design& design, const std::vector<CensoringSample>& samples, PythonJob job) {
        return run_job(job, [&] { return find_censoring_groups(design, samples); });
      },
      "design"_a, "samples"_a, "job"_a);
}

void bind_tuning_options(py::module_& module) {
  py::native_enum<Relaxation>(module, "Relaxation", "enum.Enum")
      .value("NEVER", Relaxation::kNever)
      .value("ALWAYS", Relaxation::kAlways)
      .value("IF_BETTER", Relaxation::kIfBetter)
      .finalize();
  bind_class<PenaltyOptions>(module, "PenaltyOptions")
      .def(py::init<Vector, Vector, Vector, IntVector, bool>(), py::kw_only(), "factors"_a,
           "lower"_a, "upper"_a, "groups"_a, "standardize"_a);
  bind_class<SolverOptions>(module, "SolverOptions")
      .def(py::init<double, int, bool>(), py::kw_only(), "tol"_a, "max_iter"_a, "accelerate"_a);
  bind_class<TuningOptions>(module, "TuningOptions")
      .def(py::init<PenaltyOptions, SolverOptions, Criterion, Index, Relaxation,
                    std::optional<Vector>, Index, std::optional<double>>(),
           py::kw_only(), "penalty"_a, "solver"_a, "criterion"_a, "max_selected"_a, "relaxation"_a,
           "alphas"_a, "alpha_count"_a, "alpha_min_ratio"_a);
}

void bind_cox_result(py::module_& module) {
  bind_class<ConvergenceFailure>(module, "ConvergenceFailure")
      .def_readonly("stage_name", &ConvergenceFailure::stage_name)
      .def_readonly("alpha", &ConvergenceFailure::alpha)
      .def_readonly("last_alpha", &ConvergenceFailure::last_alpha)
      .def_readonly("kkt_error", &ConvergenceFailure::kkt_error)
      .def_readonly("iteration_count", &ConvergenceFailure::iteration_count);
  bind_class<SolverStatistics>(module, "SolverStatistics")
      .def_readonly("outer_iteration_count", &SolverStatistics::outer_iteration_count)
      .def_readonly("sweep_count", &SolverStatistics::sweep_count)
      .def_readonly("newton_step_count", &SolverStatistics::newton_step_count)
      .def_readonly("rebuild_count", &SolverStatistics::rebuild_count);
  bind_class<CoxResult, FitResult>(module, "CoxResult")
      .def_readonly("baseline", &CoxResult::baseline)
      .def_readonly("max_kkt_error", &CoxResult::max_kkt_error)
      .def_readonly("is_relaxed", &CoxResult::is_relaxed)
      .def_readonly("has_relaxation_failed", &CoxResult::has_relaxation_failed)
      .def_readonly("unchecked_column_count", &CoxResult::unchecked_column_count)
      .def_readonly("failures", &CoxResult::failures)
      .def_readonly("statistics", &CoxResult::statistics);
}

void bind_elastic_net(py::module_& module) {
  bind_class<ElasticNetOptions>(module, "ElasticNetOptions")
      .def(py::init<TuningOptions, std::vector<double>, bool>(), py::kw_only(), "tuning"_a,
           "l1_ratios"_a, "prefers_ridge"_a);
  bind_class<ElasticNetResult, CoxResult>(module, "ElasticNetResult")
      .def_readonly("l1_ratio", &ElasticNetResult::l1_ratio);
  bind_cox_fit<ElasticNetResult>(module, "fit_cox_elastic_net", &fit_cox_elastic_net);
}

void bind_adaptive_elastic_net(py::module_& module) {
  using Tunable = std::optional<double>;
  bind_class<AdaptiveOptions>(module, "AdaptiveOptions")
      .def(py::init<TuningOptions, Tunable, Tunable, Tunable>(), py::kw_only(), "tuning"_a,
           "initial_alpha"_a, "ridge"_a, "gamma"_a);
  bind_class<AdaptiveResult, CoxResult>(module, "AdaptiveResult")
      .def_readonly("initial_effects", &AdaptiveResult::initial_effects, kCopy)
      .def_readonly("adaptive_weights", &AdaptiveResult::adaptive_weights, kCopy)
      .def_readonly("initial_alpha", &AdaptiveResult::initial_alpha)
      .def_readonly("ridge", &AdaptiveResult::ridge)
      .def_readonly("gamma", &AdaptiveResult::gamma);
  bind_cox_fit<AdaptiveResult>(module, "fit_cox_adaptive_elastic_net",
                               &fit_cox_adaptive_elastic_net);
}

double compute_cox_log_likelihood(const CoxOutcome& outcome, const Vector& weights, Vector eta,
                                  PythonJob job) {
  double log_likelihood = 0;
  run_job(job, [&] {
    PartialLikelihood(outcome, weights)
        .compute_log_likelihoods({eta.data(), eta.size()}, {&log_likelihood, 1});
  });
  return log_likelihood;
}

}  // namespace

void bind_cox(py::module_& module) {
  bind_cox_inputs(module);
  bind_censoring_model(module);
  bind_tuning_options(module);
  bind_cox_result(module);
  bind_elastic_net(module);
  bind_adaptive_elastic_net(module);
  module.def("compute_cox_log_likelihood", &compute_cox_log_likelihood, "outcome"_a, "weights"_a,
             "eta"_a, "job"_a);
}

}  // namespace fcr
