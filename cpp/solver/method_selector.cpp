#include "solver/method_selector.hpp"

namespace fcr {

bool MethodSelector::should_start_with_newton(const PathSegment& segment, double nonzero_count,
                                              bool has_gram) const {
  return estimate_proximal_newton_cost(segment, nonzero_count, has_gram) >
         estimate_newton_cost(segment.lane_count, nonzero_count);
}

bool MethodSelector::should_switch_to_newton(const PathSegment& segment, double nonzero_count,
                                             const ProximalNewtonProgress& progress) const {
  // The first iteration's contraction is relative to the warm start's gradient, and not predictive.
  if (progress.iteration_count < 2) return false;
  const double newton_cost =
      estimate_newton_cost(progress.unconverged.head(segment.lane_count).count(), nonzero_count);
  // At a constant contraction c, reaching tol takes log(error / tol) / log(1 / c) iterations.
  const double remaining_iterations =
      progress.unconverged
          .select((segment.kkt.error / segment.tol).log() / (1 / progress.contraction).log(), 0)
          .maxCoeff();
  const double remaining_fraction = std::max(remaining_iterations / progress.iteration_count,
                                             options_.min_remaining_cost_fraction);
  // NaN counts as too slow.
  return progress.cost > newton_cost && !(progress.cost * remaining_fraction <= newton_cost);
}

void MethodSelector::record_proximal_newton(const ProximalNewtonProgress& result) {
  was_newton_last_ = result.is_interrupted;
  if (result.iteration_count == 0) return;
  const double factor = result.is_interrupted ? options_.interruption_factor : 1;
  iterations_per_segment_ = factor * result.iteration_count;
  sweeps_per_segment_ = factor * result.sweep_count;
}

void MethodSelector::record_newton(Index step_count, int lane_count) {
  was_newton_last_ = true;
  newton_steps_per_lane_ = static_cast<double>(step_count) / lane_count;
}

double MethodSelector::estimate_proximal_newton_cost(const PathSegment& segment,
                                                     double nonzero_count, bool has_gram) const {
  const CostModel& costs = context_.costs;
  const double working_count = segment.get_column_count();
  const double active_count = std::min(options_.active_per_nonzero * nonzero_count, working_count);
  const bool uses_gram =
      active_count <= costs.get_max_gram_size() && (has_gram || was_newton_last_);
  // Near saturation the curvature differs more between lanes, so the shared Hessian fits worse.
  const Index sample_size = std::max<Index>(context_.objective.loss.get_effective_sample_size(), 1);
  const double iteration_count = iterations_per_segment_ * (1 + active_count / sample_size);
  const double gram_cost = uses_gram ? costs.estimate_gram_cost(active_count / 2, active_count) : 0;
  return iteration_count * costs.estimate_iteration_cost(active_count, working_count) +
         sweeps_per_segment_ * costs.estimate_sweep_cost(active_count, uses_gram) + gram_cost;
}

double MethodSelector::estimate_newton_cost(double lane_count, double nonzero_count) const {
  const CostModel& costs = context_.costs;
  const double reused_count = was_newton_last_ ? nonzero_count / 2 : 0;
  double step_cost = costs.estimate_newton_step_cost(nonzero_count);
  double model_cost = 0;
  if (nonzero_count <= costs.get_max_cholesky_size()) {
    step_cost += costs.estimate_cholesky_solve_cost(nonzero_count);
    model_cost = costs.estimate_cholesky_update_cost(reused_count, nonzero_count);
  } else if (costs.is_woodbury_allowed()) {
    model_cost = std::min(costs.estimate_woodbury_update_cost(reused_count, nonzero_count),
                          lane_count * step_cost);
  } else {
    // With a diagonal model, its only advantage is a longer secant history.
    model_cost = options_.diagonal_newton_overhead * lane_count * step_cost;
  }
  return lane_count * (newton_steps_per_lane_ + options_.newton_overhead) * step_cost + model_cost;
}

}  // namespace fcr
