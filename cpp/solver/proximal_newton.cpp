#include "solver/proximal_newton.hpp"

#include "solver/coordinate_descent.hpp"
#include "solver/kkt_check.hpp"
#include "solver/precision_switch.hpp"

namespace fcr {

// The trial point of an outer iteration, and the controllers that decide whether it is accepted.
struct ProximalNewtonSolver::IterationState : ProximalNewtonProgress {
  IterationState(const PathSegment& segment, const SolverOptions& options)
      : trust_region(options.trust_region),
        precision(options.precision),
        trial_coef(segment.coef),
        trial_gradient(segment.gradient) {}

  // Limits the step to trial_coef by the trust region, and returns it.
  TrialStep truncate_trial_step(const PathSegment& segment) {
    const std::vector<int>& indices = segment.get_active_set().indices;
    LaneMatrix change(kSegmentSize, std::ssize(indices));
    for (Index k = 0; k < change.cols(); ++k) {
      change.col(k) = trial_coef.col(indices[k]) - segment.coef.col(indices[k]);
    }
    TrialStep step = trust_region.truncate_step(std::move(change));
    for (int lane = 0; lane < kSegmentSize; ++lane) {
      if (!step.is_truncated[lane]) continue;
      for (Index k = 0; k < step.change.cols(); ++k) {
        trial_coef(lane, indices[k]) = segment.coef(lane, indices[k]) + step.change(lane, k);
      }
    }
    return step;
  }

  void compute_trial_gradient(PathSegment& segment) {
    is_float64 = precision.should_use_float64(segment.kkt, unconverged, contraction, segment.tol);
    if (!is_float64 && !segment.compute_gradient_f32(trial_coef, trial_gradient)) {
      precision.record_overflow();
      is_float64 = true;
    }
    if (is_float64) segment.compute_gradient_f64(trial_coef, trial_gradient);
  }

  // Returns the estimated decrease of the objective, which is not finite if the gradient is not.
  LaneVector estimate_decrease(const PathSegment& segment, const TrialStep& step,
                               const LaneMatrix& gradient_change) const {
    const ActiveSet& active = segment.get_active_set();
    LaneVector slope = LaneVector::Zero();
    LaneVector slope_increase = LaneVector::Zero();
    for (Index k = 0; k < active.get_column_count(); ++k) {
      slope += step.change.col(k) * segment.gradient.col(active.indices[k]);
      slope_increase += step.change.col(k) * gradient_change.col(active.indices[k]);
    }
    LaneVector decrease = LaneVector::Zero();
    for (const int block : active.block_indices) {
      decrease -= segment.get_block_penalty(block).compute_value_difference(
          segment.get_block_data(segment.coef, block), segment.get_block_data(trial_coef, block));
    }
    return decrease - trust_region.estimate_loss_change(step.length, slope, slope_increase);
  }

  // Moves the segment to the trial point, except in the rejected lanes. A converged lane has not
  // moved, and adopts only a float64 gradient.
  void accept_trial_point(PathSegment& segment, const LaneFlags& is_rejected) {
    LaneFlags is_accepted = !is_rejected;
    if (!is_float64) is_accepted = is_accepted && unconverged;
    for (int lane = 0; lane < kSegmentSize; ++lane) {
      if (is_accepted[lane]) continue;
      trial_coef.row(lane) = segment.coef.row(lane);
      trial_gradient.row(lane) = segment.gradient.row(lane);
    }
    segment.coef.swap(trial_coef);
    segment.gradient.swap(trial_gradient);
    precision.record_gradient(is_accepted, is_float64);
    is_certified = is_float64 && is_accepted.all();
  }

  TrustRegion trust_region;
  PrecisionSwitch precision;
  LaneMatrix trial_coef;
  LaneMatrix trial_gradient;
  bool is_float64 = false;    // the precision of trial_gradient
  bool is_certified = false;  // the segment's gradient and scores are in float64 in every lane
  LaneVector min_error = LaneVector::Constant(kInfinity);
  int stalled_iteration_count = 0;
};

void ProximalNewtonSolver::begin_segment(PathSegment& segment, const Coefficients& start) {
  // The model must activate its blocks first, in its order, and it reads the coefficients to do so.
  Index index = 0;
  for (Index k = 0; k < start.values.size(); ++k) {
    while (segment.working_set.get_columns()[index] != start.columns[k]) ++index;
    segment.coef.col(index) = start.values[k];
  }
  model_.begin_segment(segment);
  segment.set_coefficients(0, start);
}

ProximalNewtonProgress ProximalNewtonSolver::solve_segment(
    PathSegment& segment, const InterruptCondition& should_interrupt) {
  update_kkt_errors(segment);
  IterationState state(segment, context_.options);
  while (true) {
    state.unconverged = segment.find_unconverged_lanes(
        state.is_certified ? 1 : context_.options.precision.target_tol_fraction);
    if (should_stop(segment, state)) {
      if (state.is_certified) return state;
      certify_working_set(segment);
      state.precision.record_gradient(LaneFlags::Ones(), true);
      state.is_certified = true;
    } else if (should_interrupt(state)) {
      state.is_interrupted = true;
      return state;
    } else {
      const double initial_gram_cost = model_.get_shared_hessian().get_total_cost();
      run_outer_iteration(segment, state);
      state.cost += model_.get_shared_hessian().get_total_cost() - initial_gram_cost;
    }
  }
}

// A path ends at its first unconverged point, so the lanes after one that fails are not needed.
bool ProximalNewtonSolver::should_stop(const PathSegment& segment,
                                       const IterationState& state) const {
  const int lane = find_first_lane(state.unconverged);
  return lane == kSegmentSize || segment.iteration_counts[lane] >= context_.options.max_iter ||
         state.stalled_iteration_count > context_.options.proximal_newton.max_stalled_iterations ||
         std::isnan(segment.kkt.error[lane]);
}

void ProximalNewtonSolver::run_outer_iteration(PathSegment& segment, IterationState& state) {
  expand_active_set(segment, state.iteration_count == 0);
  solve_subproblem(segment, state);
  TrialStep step = state.truncate_trial_step(segment);
  state.compute_trial_gradient(segment);

  LaneMatrix gradient_change = state.trial_gradient - segment.gradient;
  const LaneVector decrease = state.estimate_decrease(segment, step, gradient_change);
  const LaneFlags is_finite = decrease.isFinite();
  const LaneFlags is_noisy = state.precision.find_noisy_lanes(segment.kkt, state.is_float64);
  const LaneFlags is_rejected = step.length > 0 && !(is_finite && (decrease > 0 || is_noisy));
  state.trust_region.update_radius(step.length, is_rejected, is_finite);
  state.accept_trial_point(segment, is_rejected);
  record_progress(segment, state, decrease);
  if (!segment.find_unconverged_lanes().any()) return;

  // A rejected step still measures the curvature, but a noisy or overflowed one does not.
  for (int lane = 0; lane < kSegmentSize; ++lane) {
    if (is_finite[lane] && !is_noisy[lane]) continue;
    step.change.row(lane).setZero();
    gradient_change.row(lane).setZero();
  }
  model_.add_secant_pair(segment, step.change, gradient_change);
  refresh_hessian(segment, state.contraction);
}

// Most KKT violators are zero at the optimum, so only the worst are activated. In the first
// iteration every lane holds the warm start's gradient, so the screening ratio must agree too.
void ProximalNewtonSolver::expand_active_set(PathSegment& segment, bool is_first_iteration) const {
  const ProximalNewtonOptions& options = context_.options.proximal_newton;
  std::vector<KktErrors::Violator>& violators = segment.kkt.violators;
  std::erase_if(violators, [&](const KktErrors::Violator& violator) {
    if (violator.error <= context_.options.sweeps.tol_fraction * segment.tol) return true;
    return is_first_iteration && segment.get_screening_ratio(violator.block, kSegmentSize - 1) <
                                     options.min_initial_screening_ratio;
  });
  std::ranges::stable_sort(violators, std::greater(), &KktErrors::Violator::error);
  const Index limit =
      std::max(options.activation_count, segment.get_active_set().blocks.get_count());
  std::vector<int> blocks;
  for (Index rank = 0; rank < std::ssize(violators); ++rank) {
    const int block = violators[rank].block;
    if (rank < limit || !segment.get_block_penalty(block).is_sparse()) blocks.push_back(block);
  }
  std::ranges::sort(blocks);  // for sequential access to the lane matrices
  for (const int block : blocks) segment.activate_block(block);
}

double ProximalNewtonSolver::estimate_iteration_cost(const PathSegment& segment) const {
  return context_.costs.estimate_iteration_cost(segment.get_active_set().get_column_count(),
                                                segment.get_column_count());
}

int ProximalNewtonSolver::compute_sweep_limit(const PathSegment& segment,
                                              const IterationState& state) const {
  const SweepOptions& options = context_.options.sweeps;
  int limit = options.base_limit;
  if (has_gram()) {
    const int iteration_count = segment.iteration_counts[find_first_lane(state.unconverged)];
    limit *= 1 + iteration_count / options.iterations_per_increase;
    limit = std::min(limit, options.max_limit);
  }
  const double sweep_cost = context_.costs.estimate_sweep_cost(
      segment.get_active_set().get_column_count() + 1, has_gram());
  return std::max<double>(limit,
                          options.cost_budget * estimate_iteration_cost(segment) / sweep_cost);
}

// Sets state.trial_coef. As in an inexact Newton method, the accuracy follows the observed rate of
// convergence: solving the model beyond its own error gains nothing.
void ProximalNewtonSolver::solve_subproblem(const PathSegment& segment, IterationState& state) {
  const SweepOptions& options = context_.options.sweeps;
  const LaneVector error_fraction = (options.contraction_fraction * state.contraction)
                                        .max(options.min_error_fraction)
                                        .min(options.max_error_fraction);
  const LaneVector tolerance =
      (error_fraction * segment.kkt.error).max(options.tol_fraction * segment.tol);
  model_.update_hessian(segment);
  CoordinateDescent descent(context_, segment, model_, state.unconverged);
  const int sweep_count = descent.run_sweeps(tolerance, compute_sweep_limit(segment, state));
  descent.write_solution(state.trial_coef);

  context_.statistics.sweep_count += sweep_count;
  state.sweep_count += sweep_count;
  state.cost += sweep_count * context_.costs.estimate_sweep_cost(
                                  segment.get_active_set().get_column_count(), has_gram());
}

// Updates the KKT errors after a step, and the counters that depend on them.
void ProximalNewtonSolver::record_progress(PathSegment& segment, IterationState& state,
                                           const LaneVector& decrease) {
  ++context_.statistics.outer_iteration_count;
  ++state.iteration_count;
  state.cost += estimate_iteration_cost(segment);
  segment.iteration_counts += state.unconverged.cast<int>();

  const LaneVector previous_error = segment.kkt.error;
  update_kkt_errors(segment);
  const LaneVector& error = segment.kkt.error;
  state.contraction = state.unconverged.select((error / previous_error).min(1.0), 0);
  const int lane = find_first_lane(state.unconverged);
  const bool has_progressed =
      error[lane] < state.min_error[lane] ||
      decrease[lane] > context_.options.proximal_newton.min_objective_decrease;
  state.stalled_iteration_count = has_progressed ? 0 : state.stalled_iteration_count + 1;
  state.min_error = state.min_error.min(error);
  state.precision.record_progress(segment.kkt, state.unconverged, state.contraction, has_gram());
}

// Rebuilds the shared Hessian if that is due, at the middle of the unconverged lanes.
void ProximalNewtonSolver::refresh_hessian(const PathSegment& segment,
                                           const LaneVector& contraction) {
  const LaneFlags unconverged = segment.find_unconverged_lanes();
  SharedHessian& shared = model_.get_shared_hessian();
  shared.record_iteration(unconverged.select(contraction, 0).maxCoeff(),
                          estimate_iteration_cost(segment));
  const double min_error = context_.options.proximal_newton.min_rebuild_error_ratio * segment.tol;
  if (shared.should_rebuild(segment) && (segment.kkt.error > min_error || contraction == 1).any()) {
    model_.rebuild_at_lane(segment, (find_first_lane(unconverged) + segment.lane_count) / 2);
  }
}

}  // namespace fcr
