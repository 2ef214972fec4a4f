#include "models/buckley_james/path.hpp"

#include <algorithm>
#include <cmath>

#include "models/buckley_james/stopping_rule.hpp"
#include "path/batched_gradient.hpp"
#include "selection/alpha_grid.hpp"

namespace fcr::buckley_james {
namespace {

Vector make_bar_grid(double first_alpha, double total_weight, const BarGridOptions& options) {
  if (!options.alpha_count && !options.alpha_min_ratio) {
    const Index count = options.default_alpha_count;
    return make_geometric_grid(first_alpha, std::pow(options.step_ratio, count - 1), count);
  }
  const double ratio =
      options.alpha_min_ratio.value_or(options.min_ratio_times_n / std::max(total_weight, 2.0));
  const Index count =
      options.alpha_count.value_or(1 + std::ceil(std::log(ratio) / std::log(options.step_ratio)));
  return make_geometric_grid(first_alpha, ratio, count);
}

bool needs_backward_pass(const BarOptions& options) {
  // A cross-validated ridge aims at prediction, which correlated proxies do not harm.
  if (options.ridge > 0 && uses_cross_validation(options.criterion)) return false;
  return options.algorithm == BarAlgorithm::kCoordinate && options.criterion != Criterion::kSize;
}

}  // namespace

BarPathSolver::BarPathSolver(BarSolver& solver, const BarPathSolver* full_data_path)
    : solver_(solver), full_data_path_(full_data_path) {
  const std::optional<Vector>& alphas = solver.problem.options.alphas;
  if (full_data_path) {
    grid_ = full_data_path->grid_;
  } else if (solver.get_size_limit() < 0) {
    is_finished_ = true;
  } else if (alphas && (*alphas)[0] == 0) {
    grid_ = Vector();  // the unpenalized fit needs no warm start
  }
}

GradientRequest BarPathSolver::solve_next_segment() {
  if (!grid_ || grid_->size() > 0) {
    if (!run_forward_pass()) return solver_.get_screening().make_gradient_request(*fit_);
    grid_->conservativeResize(std::ssize(points_));
    if (!points_.empty()) null_model_criterion_ = points_[0].information_criterion;
    if (needs_backward_pass(solver_.problem.options)) run_backward_pass();
    fit_.reset();
  }
  if (const std::optional<Vector>& alphas = solver_.problem.options.alphas) {
    const Index count = full_data_path_ ? std::ssize(full_data_path_->points_) : alphas->size();
    points_ = solve_at_alphas(alphas->head(count));
  }
  for (const PathPoint& point : points_)
    scores_.push_back({point.information_criterion, solver_.count_penalized_columns(point)});
  is_finished_ = true;
  return {};
}

void BarPathSolver::check_kkt(const GradientResult& result) {
  if (!is_finished_) solver_.get_screening().store_gradient_result(result);
}

bool BarPathSolver::should_suspend(double alpha) const {
  return should_batch_fits(solver_.problem.design) &&
         solver_.get_screening().needs_full_pass(*fit_, alpha);
}

void BarPathSolver::initialize_grid() {
  const BarGridOptions& options = solver_.problem.options.grid;
  BarScreening& screening = solver_.get_screening();
  const double margin = solver_.penalties.unpenalized_columns.empty()
                            ? options.null_model_margin
                            : options.null_model_margin_if_unpenalized;
  grid_ = make_bar_grid(screening.compute_alpha_max(*fit_) * margin,
                        solver_.weighted_response.total_weight, options);
  // Under pure noise, the mean of p squared z statistics has mean 1 and variance 2 / p.
  signal_score_ = (screening.compute_signal_ratio(*fit_) - 1) *
                  std::sqrt(solver_.penalties.penalized_columns.size() / 2.0);
}

// Returns nothing to end the path.
std::optional<Index> BarPathSolver::get_next_max_size() const {
  if (solver_.get_size_limit() < 0) return std::nullopt;
  if (points_.empty()) return solver_.get_size_limit();
  if (full_data_path_) return get_fold_max_size(solver_);
  return get_full_data_max_size(solver_, points_, *fit_);
}

// Returns false if it suspended for a pass over X. The next call resumes from there.
bool BarPathSolver::run_forward_pass() {
  if (!fit_) fit_ = solver_.fit_null_model();
  if (!grid_) {
    if (should_suspend(0)) return false;
    initialize_grid();
  }
  // The grid {0} means that no penalized column can enter, not that all of them do.
  if ((*grid_)[0] == 0)
    points_.push_back(solver_.make_path_point(*fit_, 0, SolveStatus::kConverged));
  while (std::ssize(points_) < grid_->size()) {
    const double alpha = (*grid_)[std::ssize(points_)];
    if (!active_set_) {
      const std::optional<Index> max_size = get_next_max_size();
      if (!max_size) break;
      solver_.round_warm_start(*fit_);
      active_set_ = solver_.make_active_set_state(*fit_, alpha, *max_size);
    }
    if (solver_.penalties.algorithm == BarAlgorithm::kCoordinate && should_suspend(alpha))
      return false;
    const std::optional<SolveStatus> status = solver_.run_active_set_step(*fit_, *active_set_);
    if (!status) continue;
    if (status == SolveStatus::kTooLarge) break;
    points_.push_back(solver_.make_path_point(*fit_, alpha, *status));
    active_set_.reset();
  }
  return true;
}

// Warm starts from larger models drop the columns that entered early only as proxies for the true
// ones. Each alpha keeps the better of its forward and backward solutions.
void BarPathSolver::run_backward_pass() {
  const auto is_smaller_than_best = [&](const Coefficients& model) {
    return model.columns.size() < find_best_point(points_).columns.size();
  };
  ImputedFit& fit = *fit_;
  // While both passes have the same support, this forward solution stands in for `fit`.
  const Coefficients* shared_solution = nullptr;
  for (Index index = std::ssize(points_) - 1; index >= 0; --index) {
    PathPoint& point = points_[index];
    const Coefficients& start = shared_solution ? *shared_solution : fit;
    if (get_selected_columns(start) == get_selected_columns(point)) {
      if (is_smaller_than_best(point)) return;
      shared_solution = &point;
      continue;
    }
    if (shared_solution) fit = solver_.make_imputed_fit(*shared_solution);
    shared_solution = nullptr;
    const SolveStatus status = solver_.solve_at_alpha(fit, point.alpha);
    if (status == SolveStatus::kTooLarge) return;
    PathPoint backward_point = solver_.make_path_point(fit, point.alpha, status);
    const double criterion = backward_point.information_criterion;
    if (criterion < point.information_criterion) point = std::move(backward_point);
    // Larger alphas only drop columns, which raises the deviance. So once the deviance alone
    // exceeds the best criterion, no later point can be selected.
    const double deviance =
        criterion - solver_.problem.size_penalties[solver_.count_penalized_columns(fit)];
    if (deviance > find_best_point(points_).information_criterion && is_smaller_than_best(fit))
      return;
  }
}

// Solves each of the descending `alphas` from the nearest solution above it. The result ends before
// the first model that exceeds the size limit.
std::vector<PathPoint> BarPathSolver::solve_at_alphas(VectorIn alphas) {
  std::vector<PathPoint> solutions;
  for (const double alpha : alphas) {
    const auto first_below =
        std::ranges::find_if(points_, [&](const PathPoint& point) { return point.alpha < alpha; });
    const PathPoint* start = first_below == points_.begin() ? nullptr : &*std::prev(first_below);
    if (start && start->alpha == alpha) {
      solutions.push_back(*start);
      continue;
    }
    if (!solutions.empty() && (!start || solutions.back().alpha < start->alpha))
      start = &solutions.back();
    ImputedFit fit = start ? solver_.make_imputed_fit(*start) : solver_.fit_null_model();
    const SolveStatus status = solver_.solve_at_alpha(fit, alpha);
    if (status == SolveStatus::kTooLarge) break;
    solutions.push_back(solver_.make_path_point(fit, alpha, status));
  }
  return solutions;
}

}  // namespace fcr::buckley_james
