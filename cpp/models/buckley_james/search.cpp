#include "models/buckley_james/search.hpp"

#include <algorithm>
#include <map>

#include "models/buckley_james/moderate_effects.hpp"

namespace fcr::buckley_james {

BarSearch::BarSearch(const Design& design, const Design& float32_design, const BarOptions& options,
                     const BarFitInput& input, Matrix std_devs)
    : LambdaSearch(SelectionCriterion(options.criterion, input.folds)),
      std_devs_(std::move(std_devs)),
      problem_(design, float32_design, options, input, std_devs_.col(0)),
      solver_(problem_, input.folds.weights / input.folds.observation_weight, std_devs_.col(0)),
      full_data_path_(solver_),
      points_(full_data_path_.get_points()) {
  add_path(full_data_path_);
  for (Index fold = 0; fold + 1 < std_devs_.cols(); ++fold) {
    fold_paths_.push_back(
        std::make_unique<BarFoldPath>(problem_, full_data_path_, fold, std_devs_));
    add_path(*fold_paths_.back());
  }
}

// The full-data path has already ended by its own stopping rule.
AlphaGrid BarSearch::make_grid() {
  return {Vector::NullaryExpr(std::ssize(points_), [&](Index k) { return points_[k].alpha; })};
}

Index BarSearch::get_model_size(Index index) const {
  return solver_.count_penalized_columns(points_[index]);
}

double BarSearch::compute_criterion_gain() const {
  return full_data_path_.get_null_model_criterion() - points_[ebic_index_].information_criterion;
}

BarFitResult BarSearch::make_fit_result() {
  BarFitResult result;
  if (points_.empty()) return result;
  describe_selected_model(refine_selection(), result);
  result.alphas = result_.alphas;
  result.selection = result_.selection;
  for (const PathPoint& point : points_)
    result.path.push_back(problem_.duplicates.distribute_coefficients(point));
  result.step_count = solver_.get_iteration().get_step_count();
  result.ridge = problem_.options.ridge;
  result.uses_cross_validation = !fold_paths_.empty();
  result.outlier = find_outlier(problem_.design, problem_.folds.weights, std_devs_);
  return result;
}

// Solves the reported points to the full tolerance, updates the selection, and returns its fit.
ImputedFit BarSearch::refine_selection() {
  const BarOptions& options = problem_.options;
  if (options.alphas && options.alphas->size() > 1) {
    for (PathPoint& point : points_) solver_.solve_to_full_tolerance(point);
  }
  SelectionResult& selection = result_.selection;
  if (!fold_paths_.empty()) return solver_.solve_to_full_tolerance(points_[selection.best_index]);
  if (options.criterion == Criterion::kSize) {
    selection.best_index = std::ssize(points_) - 1;
    return solver_.make_imputed_fit(points_.back());
  }
  ImputedFit fit = refine_best_information_criterion();
  if (options.criterion == Criterion::kAuto) extend_selection(fit);
  for (Index k = 0; k < std::ssize(points_); ++k)
    selection.mean[k] = points_[k].information_criterion;
  return fit;
}

// Selects the smallest alpha with the lowest criterion, since it shrinks that support the least.
// Refining a point can change its support and so its criterion, in which case this selects again.
ImputedFit BarSearch::refine_best_information_criterion() {
  const auto get_sort_key = [](const PathPoint& point) {
    return std::pair(point.information_criterion, !point.converged);
  };
  std::map<Index, ImputedFit> refined_fits;
  while (true) {
    const auto best = std::ranges::min_element(points_.rbegin(), points_.rend(), {}, get_sort_key);
    const Index index = points_.rend() - best - 1;
    result_.selection.best_index = index;
    if (refined_fits.contains(index)) return std::move(refined_fits[index]);
    refined_fits[index] = solver_.solve_to_full_tolerance(*best);
  }
}

// Moves the selection and its `fit` to a larger model, if that is significantly better.
void BarSearch::extend_selection(ImputedFit& fit) {
  ebic_index_ = result_.selection.best_index;
  const Index index = find_significant_extension(solver_, points_, ebic_index_);
  if (index == ebic_index_) return;
  result_.selection.best_index = index;
  fit = solver_.solve_to_full_tolerance(points_[index]);
}

void BarSearch::describe_selected_model(ImputedFit fit, BarFitResult& result) {
  const PathPoint& point = points_[result_.selection.best_index];
  const Response& response = problem_.response;
  const WeightedResponse& weighted_response = solver_.weighted_response;
  BuckleyJamesIteration& iteration = solver_.get_iteration();
  iteration.impute_residuals(fit, problem_.options.tolerance * kFinalAccuracy);
  const Distribution distribution = iteration.get_imputer().get_distribution();

  // The imputer skips the rows of weight 0.
  Vector& imputed = result.imputed_response;
  imputed = fit.residuals.array() + fit.intercept;
  const auto has_zero_weight = weighted_response.normalized_weights.array() == 0;
  if (has_zero_weight.any()) {
    const Vector lower = response.lower - fit.fitted;
    const Vector upper = response.upper - fit.fitted;
    imputed = has_zero_weight.select(distribution.compute_conditional_means(lower, upper), imputed);
  }
  imputed.array() += fit.fitted.array() + response.center;
  result.residual_distribution =
      ResidualDistribution(response, weighted_response, fit, distribution);
  result.converged = point.converged;

  const BarPenalty penalty = solver_.penalties.make_penalty(point.alpha);
  std::vector<int> unpenalized_columns = std::move(fit.columns);
  std::erase_if(unpenalized_columns,
                [&](int j) { return penalty.get_lambda(j) > 0 || penalty.get_ridge(j) > 0; });
  result.non_identifiable = find_non_identifiable(problem_.design, weighted_response,
                                                  problem_.duplicates, unpenalized_columns);
}

}  // namespace fcr::buckley_james
