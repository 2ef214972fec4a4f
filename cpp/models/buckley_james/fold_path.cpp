#include "models/buckley_james/fold_path.hpp"

#include "survival/concordance.hpp"

namespace fcr::buckley_james {
namespace {

double compute_discordance(const ImputedFit& fit, const Response& response, const Vector& weights) {
  const IntVector strata = IntVector::Zero(weights.size());
  return 1 - count_pairs(-fit.fitted, response.lower, response.upper, std::nullopt, weights, strata)
                 .get_concordance();
}

}  // namespace

BarFoldPath::BarFoldPath(const BarProblem& problem, const BarPathSolver& full_data_path, Index fold,
                         const Matrix& std_devs)
    : problem_(problem), full_data_path_(full_data_path), fold_(fold), std_devs_(std_devs) {}

GradientRequest BarFoldPath::solve_next_segment() {
  if (!solver_) {
    const Folds& folds = problem_.folds;
    solver_ = std::make_unique<BarSolver>(
        problem_, folds.train.col(fold_) / folds.observation_weight, std_devs_.col(fold_ + 1));
    path_solver_ = std::make_unique<BarPathSolver>(*solver_, &full_data_path_);
  }
  GradientRequest request = path_solver_->solve_next_segment();
  if (path_solver_->is_finished()) {
    score_points();
    path_solver_.reset();
    solver_.reset();
  }
  return request;
}

void BarFoldPath::check_kkt(const GradientResult& result) {
  if (path_solver_) path_solver_->check_kkt(result);
}

// The loss is the test rows' mean deviance. The squared imputed
// residuals would favor the null model, whose imputation understates the variance the most.
void BarFoldPath::score_points() {
  const Vector frequencies = problem_.folds.test.col(fold_) / problem_.folds.observation_weight;
  const WeightedResponse test_response(problem_.response, frequencies);
  GaussianDeviance training_deviance(solver_->weighted_response);
  GaussianDeviance test_deviance(test_response);
  const double informative_rows =
      (frequencies.array() > 0).count() * test_response.get_informative_fraction();
  const auto compute_loss = [&](const ImputedFit& fit) {
    if (informative_rows > problem_.options.min_test_rows_for_scale)
      return test_deviance.compute_profiled(fit) / test_response.total_weight;
    training_deviance.compute_profiled(fit);
    return test_deviance.compute_held_out(fit, training_deviance) / test_response.total_weight;
  };
  for (const PathPoint& point : path_solver_->get_points()) {
    const ImputedFit fit = solver_->make_imputed_fit(point);
    scores_.push_back({compute_loss(fit)});
    if (problem_.options.criterion == Criterion::kConcordance)
      scores_.back().discordance = compute_discordance(fit, problem_.response, frequencies);
  }
  // An alpha at which the fold's model was too large cannot be selected.
  scores_.resize(full_data_path_.get_scores().size(), {kInfinity});
}

}  // namespace fcr::buckley_james
