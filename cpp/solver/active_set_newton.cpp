#include "solver/active_set_newton.hpp"

#include "solver/kkt_check.hpp"
#include "solver/line_search.hpp"

namespace fcr {

ActiveSetNewtonSolver::ActiveSetNewtonSolver(SolverContext& context)
    : context_(context),
      options_(context.options.newton),
      loss_(context.objective),
      model_(context, [this](Columns columns) { return get_penalty_curvature(columns); }),
      indices_(context.objective.design.get_column_count()),
      coef_(Vector::Zero(context.objective.design.get_column_count())) {}

Vector ActiveSetNewtonSolver::get_penalty_curvature(Columns columns) const {
  return Vector::NullaryExpr(std::ssize(columns),
                             [&](Index k) { return get_penalty(columns[k]).get_curvature(); });
}

void ActiveSetNewtonSolver::set_reference_point(const PathSegment& segment, int lane,
                                                bool use_float64) {
  segment_ = &segment;
  // A float64 reference point follows a failed KKT check, which a wrong prediction may have caused.
  uses_screening_ratios_ = !use_float64;
  for (const int j : working_columns_) coef_[j] = 0;
  working_columns_ = segment.working_set.get_columns();
  for (int index = 0; index < std::ssize(working_columns_); ++index) {
    indices_[working_columns_[index]] = index;
    coef_[working_columns_[index]] = segment.coef(lane, index);
  }
  loss_.set_reference_point(segment, lane, use_float64);
}

Coefficients ActiveSetNewtonSolver::get_coefficients() const {
  std::vector<int> columns;
  for (const int j : working_columns_) {
    if (coef_[j] != 0) columns.push_back(j);
  }
  return {columns, gather_values(coef_, columns)};
}

void ActiveSetNewtonSolver::try_warm_start(const Coefficients& start, int lane) {
  lane_ = lane;
  std::vector<int> columns;
  std::vector<double> values;
  double penalty_change = 0;
  Index next = 0;
  for (const int j : working_columns_) {
    double value = 0;
    if (next < start.values.size() && start.columns[next] == j) value = start.values[next++];
    if (value == coef_[j]) continue;
    columns.push_back(j);
    values.push_back(value);
    const CoordinatePenalty penalty = get_penalty(j);
    penalty_change += penalty.compute_value(value) - penalty.compute_value(coef_[j]);
  }
  loss_.set_direction(columns, as_vector(values) - gather_values(coef_, columns));
  // The trapezoidal rule.
  const double loss_change = loss_.compute_slope() + loss_.evaluate_trial_point(1) / 2;
  if (!(loss_change + penalty_change < 0)) return;
  loss_.accept_trial_point();
  for (std::size_t k = 0; k < columns.size(); ++k) coef_[columns[k]] = values[k];
}

int ActiveSetNewtonSolver::solve_lane(int lane, double tol, int max_steps) {
  lane_ = lane;
  update_strong_set();
  double error = update_errors(tol);  // relative to tol
  double error_at_strong_set_update = error;
  bool has_last_step_failed = false;
  int step_count = 0;
  while (error > 1 && step_count < max_steps) {
    const bool has_step_failed = !take_step();
    // The first failure rebuilds the Hessian, so a second one is final.
    if (has_step_failed && has_last_step_failed) break;
    has_last_step_failed = has_step_failed;
    if (!has_step_failed) ++step_count;

    const double previous_error = error;
    error = update_errors(tol);
    model_.record_step(error / previous_error);
    if (has_step_failed || model_.get_hessian().should_rebuild()) {
      model_.rebuild_hessian(loss_.get_eta());
    }
    // After much progress, columns outside the strong set may have neared their thresholds.
    const double threshold = options_.strong_set_update_error;
    if (model_.get_strong_set().size() < working_columns_.size() &&
        error_at_strong_set_update * tol > threshold &&
        error < std::max(1.0, threshold * error_at_strong_set_update)) {
      update_strong_set();
      error = update_errors(tol);
      error_at_strong_set_update = error;
    }
  }
  context_.statistics.newton_step_count += step_count;
  return step_count;
}

// Also sets gradient_.
void ActiveSetNewtonSolver::update_strong_set() {
  std::vector<int> candidates;
  for (int index = 0; index < std::ssize(working_columns_); ++index) {
    const int j = working_columns_[index];
    const bool is_screened_out =
        uses_screening_ratios_ && coef_[j] == 0 && model_.get_slot(j) < 0 &&
        segment_->get_screening_ratio(index, lane_) < options_.min_screening_ratio;
    if (!is_screened_out) candidates.push_back(j);
  }
  const Vector gradient = loss_.compute_gradient(candidates);
  std::vector<int> columns;
  std::vector<double> retained_gradient;
  for (Index k = 0; k < gradient.size(); ++k) {
    const int j = candidates[k];
    const double threshold = get_penalty(j).get_threshold(-gradient[k]);
    if (coef_[j] == 0 && std::abs(gradient[k]) < options_.strong_set_fraction * threshold) continue;
    columns.push_back(j);
    retained_gradient.push_back(gradient[k]);
  }
  model_.set_strong_set(std::move(columns));
  gradient_ = as_vector(retained_gradient);
}

double ActiveSetNewtonSolver::compute_lane_kkt_scale() const {
  double max_ridge_gradient = 0;
  if (segment_->lambdas.l1[lane_] == 0) {
    for (const int j : model_.get_strong_set()) {
      const double ridge_gradient = compute_ridge_gradient(*segment_, indices_[j], lane_, coef_[j]);
      max_ridge_gradient = std::max(max_ridge_gradient, ridge_gradient);
    }
  }
  return compute_kkt_scale(*segment_, lane_, max_ridge_gradient);
}

// Sets subgradient_ and relative_errors_, and returns the largest of the latter.
double ActiveSetNewtonSolver::update_errors(double tol) {
  const std::vector<int>& columns = model_.get_strong_set();
  const double kkt_scale = compute_lane_kkt_scale();
  const double noise =
      options_.float32_relative_error * loss_.compute_increment_size(columns, gradient_);
  subgradient_.resize(gradient_.size());
  relative_errors_.resize(gradient_.size());
  double max_error = 0;
  for (Index slot = 0; slot < gradient_.size(); ++slot) {
    const int j = columns[slot];
    const ColumnPenalty& column = segment_->column_penalties[indices_[j]];
    subgradient_[slot] = get_penalty(j).compute_min_norm_subgradient(coef_[j], gradient_[slot]);
    const double violation = std::abs(subgradient_[slot]);
    // If tol needs a new reference point anyway, stop well above the rounding error: where the loss
    // is flat, steps would follow that error indefinitely.
    const bool is_noise = violation <= options_.noise_multiple * noise &&
                          compute_kkt_error(column, noise, kkt_scale) > tol;
    relative_errors_[slot] = is_noise ? 0 : compute_kkt_error(column, violation, kkt_scale) / tol;
    max_error = max_with_nan(max_error, relative_errors_[slot]);
  }
  return max_error;
}

// Fixes the coefficients that are optimal at a breakpoint. Frees those between breakpoints, and the
// worst violators among the others.
void ActiveSetNewtonSolver::update_free_columns() {
  const std::vector<int>& columns = model_.get_strong_set();
  const auto is_at_breakpoint = [&](int j) { return get_penalty(j).is_at_breakpoint(coef_[j]); };
  model_.fix_columns_if(
      [&](int slot) { return subgradient_[slot] == 0 && is_at_breakpoint(columns[slot]); });

  const std::vector<bool> is_free = model_.get_free_flags();
  std::vector<int> freed;
  std::vector<int> violators;
  for (Index slot = 0; slot < std::ssize(columns); ++slot) {
    if (is_free[slot]) continue;
    const int j = columns[slot];
    const bool is_negligible = relative_errors_[slot] < options_.min_freeing_error;
    if (is_at_breakpoint(j)) {
      if (!is_negligible) violators.push_back(j);
    } else if (coef_[j] != 0 || !is_negligible) {
      freed.push_back(j);
    }
  }
  // The weakest violators go last in the factor, where they are cheapest to remove again.
  std::ranges::stable_sort(violators, std::greater(),
                           [&](int j) { return relative_errors_[model_.get_slot(j)]; });
  const std::size_t limit = options_.freeing_count + model_.get_hessian().get_columns().size() / 2;
  violators.resize(std::min(violators.size(), limit));
  freed.insert(freed.end(), violators.begin(), violators.end());
  if (!freed.empty()) model_.free_columns(freed, loss_.get_eta());
}

// Returns false if no step decreases the objective.
bool ActiveSetNewtonSolver::take_step() {
  update_free_columns();
  const std::vector<int>& columns = model_.get_strong_set();
  const Vector coef = gather_values(coef_, columns);
  std::vector<Interval> intervals(columns.size());
  for (Index slot = 0; slot < coef.size(); ++slot) {
    intervals[slot] =
        get_penalty(columns[slot]).get_smooth_interval(coef[slot], subgradient_[slot]);
  }
  const Vector target = model_.minimize_model(coef, subgradient_, intervals);
  Vector step = target - coef;

  std::vector<int> moved_columns;
  std::vector<double> changes;
  LineSearchProblem problem;
  double breakpoint_length = kInfinity;
  for (Index slot = 0; slot < step.size(); ++slot) {
    const double change = step[slot];
    if (change == 0) continue;
    moved_columns.push_back(columns[slot]);
    changes.push_back(change);
    const double breakpoint = change > 0 ? intervals[slot].upper : intervals[slot].lower;
    breakpoint_length = std::min(breakpoint_length, (breakpoint - coef[slot]) / change);
    problem.initial_slope += subgradient_[slot] * change;
    problem.penalty_curvature += get_penalty(columns[slot]).get_curvature() * change * change;
  }
  if (!(problem.initial_slope < 0)) return false;
  // A current Hessian gives too short a step only along flat directions, so it isn't extended.
  if (!model_.get_hessian().is_current()) {
    problem.max_length = std::min(options_.line_search.max_length, (1 + breakpoint_length) / 2);
  }
  loss_.set_direction(moved_columns, as_vector(changes));
  const double length = search_step_length(loss_, problem, options_.line_search);
  if (length == 0) return false;
  accept_step(target, std::move(step), length);
  return true;
}

// Moves by length * step, where coef + step = target.
void ActiveSetNewtonSolver::accept_step(const Vector& target, Vector step, double length) {
  const std::vector<int>& columns = model_.get_strong_set();
  loss_.accept_trial_point();
  step *= length;
  Vector gradient = loss_.compute_gradient(columns);
  Vector gradient_change = gradient - gradient_;
  gradient_ = std::move(gradient);
  for (Index slot = 0; slot < step.size(); ++slot) {
    if (step[slot] == 0) continue;
    const int j = columns[slot];
    // A full step must land exactly on the breakpoints that it reaches.
    coef_[j] = length == 1 ? target[slot] : coef_[j] + step[slot];
    gradient_change[slot] += get_penalty(j).get_curvature() * step[slot];
  }
  model_.add_secant_pair(std::move(step), std::move(gradient_change));
}

}  // namespace fcr
