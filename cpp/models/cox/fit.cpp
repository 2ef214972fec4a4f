#include "models/cox/fit.hpp"

#include "models/cox/firth.hpp"
#include "models/cox/held_out.hpp"
#include "models/cox/identifiability.hpp"
#include "models/cox/score_residuals.hpp"

namespace fcr {
namespace {

// With more unconstrained columns, the identifiability check would cost more than the fit.
constexpr Index kMaxCheckedColumns = 1000;

// Supplies one input's partial likelihoods to the tuner, and summarizes the fit that it selects.
class CoxModel {
 public:
  CoxModel(const Design& design, const CoxFitInput& input) : design_(design), input_(input) {}

  // The result refers to this object.
  LossFitInput make_tuner_input() {
    return {input_.folds, std::bind_front(&CoxModel::make_loss, this),
            std::bind_front(&CoxModel::summarize_fit, this),
            std::bind_front(&CoxModel::make_null_score, this),
            std::bind_front(make_discordance_function, std::cref(input_.outcome))};
  }

  CoxSummary summary;

 private:
  std::shared_ptr<const Loss> make_loss(const Vector& training_weights,
                                        const std::optional<Vector>& test_weights) {
    if (test_weights) {
      return std::make_shared<PartialLikelihood>(
          input_.outcome, training_weights, make_held_out_score(training_weights, *test_weights));
    }
    full_data_likelihood_ = std::make_shared<PartialLikelihood>(input_.outcome, training_weights);
    return full_data_likelihood_;
  }

  HeldOutScore make_held_out_score(const Vector& training_weights,
                                   const Vector& test_weights) const {
    const Vector combined_weights = training_weights + test_weights;
    auto combined_likelihood = full_data_likelihood_;
    if (combined_weights != input_.folds.weights)
      combined_likelihood = std::make_shared<PartialLikelihood>(input_.outcome, combined_weights);
    return make_likelihood_score(std::move(combined_likelihood), training_weights, test_weights);
  }

  // For independent observations, the variance of the score is estimated by its jumps, the
  // Schoenfeld residuals. Unlike the rows' influences, they do not change if a row is split.
  NullScore make_null_score() {
    const PartialLikelihood& likelihood = *full_data_likelihood_;
    null_eta_.setZero(design_.get_row_count());
    Vector residuals = null_eta_;
    likelihood.compute_gradient({residuals.data(), residuals.size()}, {});
    return {
        std::move(residuals),
        make_score_residual_operator(input_.outcome, likelihood, input_.folds.weights, null_eta_),
        likelihood.make_schoenfeld_operator(null_eta_)};
  }

  void summarize_fit(const TunedFit& fit) {
    // Freed with the tuner, rather than after the last fit of the call.
    const auto likelihood = std::move(full_data_likelihood_);
    const Coefficients& coef = fit.get_selected_solution().coef;
    const Vector eta = design_.multiply_vector(coef.columns, coef.values);
    summary.baseline = estimate_baseline(input_.outcome, *likelihood, input_.folds.weights, eta);
    const std::vector<int>& columns = fit.unconstrained_columns;
    if (std::ssize(columns) > kMaxCheckedColumns) {
      summary.unchecked_column_count = std::ssize(columns);
    } else if (!columns.empty()) {
      summary.non_identifiable =
          find_non_identifiable(design_, *likelihood, eta, columns, fit.converged);
    }
  }

  const Design& design_;
  const CoxFitInput& input_;
  Vector null_eta_;  // the operators of make_null_score refer to it
  std::shared_ptr<const PartialLikelihood> full_data_likelihood_;
};

// Under monotone likelihood, replaces the unconstrained coefficients of the selected solution by
// Firth's estimates, with the other terms as an offset. Where that fails, they stay divergent.
void replace_divergent_solution(const Design& design, const CoxFitInput& input,
                                const TuningOptions& options, TunedFit& fit, CoxSummary& summary) {
  if (summary.non_identifiable.divergent.empty()) return;
  const Vector& weights = input.folds.weights;
  const std::vector<int>& columns = fit.unconstrained_columns;
  if (std::ssize(columns) >= (input.outcome.event && weights.array() > 0).count()) return;

  Coefficients& solution = fit.path[fit.selection.best_index].coef;
  Vector coef = Vector::Zero(design.get_column_count());
  coef(solution.columns) = solution.values;
  coef(columns).setZero();
  CoxOutcome outcome = input.outcome;
  outcome.offset += design.multiply_vector(solution.columns, gather_values(coef, solution.columns));
  const CoxRegression regression(design, outcome, weights, !input.folds.has_frequency_weights,
                                 columns);
  const CoxEstimate estimate = estimate_firth_coefficients(
      regression, Vector::Zero(regression.get_size()), options.solver.max_iter);
  const Eigen::ArrayXd effects =
      estimate.coef.cwiseQuotient(gather_values(design.get_scales(), columns));
  const bool is_out_of_bounds = (effects < gather_values(options.penalty.lower, columns).array() ||
                                 effects > gather_values(options.penalty.upper, columns).array())
                                    .any();
  if (!estimate.is_converged || is_out_of_bounds) return;

  coef(columns) = estimate.coef;
  solution.columns = make_index_range(coef.size());
  std::erase_if(solution.columns, [&](int j) { return coef[j] == 0; });
  solution.values = gather_values(coef, solution.columns);
  const Vector eta = design.multiply_vector(solution.columns, solution.values);
  summary.baseline =
      estimate_baseline(input.outcome, PartialLikelihood(input.outcome, weights), weights, eta);
  summary.non_identifiable.divergent.clear();
}

// `fit_losses` is an estimator for any loss, such as fit_elastic_net.
template <class Fit, class Estimator, class Options>
std::vector<CoxFitResult<Fit>> fit_cox_models(const Estimator& fit_losses, const Design& design,
                                              std::span<const CoxFitInput> inputs,
                                              const Options& options) {
  std::vector<CoxModel> models;
  for (const CoxFitInput& input : inputs) models.emplace_back(design, input);
  std::vector<LossFitInput> tuner_inputs;
  for (CoxModel& model : models) tuner_inputs.push_back(model.make_tuner_input());

  std::vector<Fit> fits = fit_losses(design, tuner_inputs, options);
  parallel_for(std::ssize(fits), [&](Index k) {
    replace_divergent_solution(design, inputs[k], options.tuning, fits[k], models[k].summary);
  });
  std::vector<CoxFitResult<Fit>> results;
  for (std::size_t k = 0; k < fits.size(); ++k) {
    if (!inputs[k].is_tuned) fits[k].selection.mean.setConstant(kNaN);
    results.push_back({std::move(fits[k]), std::move(models[k].summary)});
  }
  return results;
}

}  // namespace

std::vector<CoxFitResult<ElasticNetFit>> fit_cox_elastic_net(const Design& design,
                                                             std::span<const CoxFitInput> inputs,
                                                             const ElasticNetOptions& options) {
  return fit_cox_models<ElasticNetFit>(fit_elastic_net, design, inputs, options);
}

std::vector<CoxFitResult<AdaptiveFit>> fit_cox_adaptive_elastic_net(
    const Design& design, std::span<const CoxFitInput> inputs, const AdaptiveOptions& options) {
  return fit_cox_models<AdaptiveFit>(fit_adaptive_elastic_net, design, inputs, options);
}

}  // namespace fcr
