#include "solver/segment_solver.hpp"

#include "solver/kkt_check.hpp"

namespace fcr {

// The ridge term is separable, so groups matter only where l1 > 0.
bool SegmentSolver::is_newton_applicable(const PathSegment& segment) const {
  const bool is_separable =
      !context_.objective.penalty->get_blocks().has_groups() || segment.lambdas.l1.maxCoeff() == 0;
  return context_.options.accelerate && is_separable && !segment.is_restricted_to_support();
}

// At the solution of the middle lane.
double SegmentSolver::estimate_nonzero_count(const PathSegment& segment) const {
  if (segment.lambdas.l1.minCoeff() == 0) return segment.get_column_count();
  const std::vector<int>& active_indices = segment.get_active_set().indices;
  if (active_indices.empty()) {
    const Index entering_count = context_.options.proximal_newton.activation_count / 2;
    return std::min(segment.get_column_count(), extrapolator_.get_nonzero_count() + entering_count);
  }
  const int lane = segment.lane_count / 2;
  return std::ranges::count_if(active_indices,
                               [&](int index) { return segment.coef(lane, index) != 0; });
}

void SegmentSolver::solve_from_start(PathSegment& segment, const Coefficients& start) {
  const double nonzero_count = estimate_nonzero_count(segment);
  // A path starts with proximal Newton, unless its first segment is large.
  const bool is_candidate =
      is_newton_applicable(segment) &&
      (!extrapolator_.is_empty() || nonzero_count > context_.costs.get_max_cholesky_size());
  if (is_candidate &&
      selector_.should_start_with_newton(segment, nonzero_count, proximal_newton_.has_gram())) {
    const Index initial_step_count = context_.statistics.newton_step_count;
    segment.set_coefficients(0, start);
    run_newton_pass(segment, LaneFlags::Ones(), false);
    selector_.record_newton(context_.statistics.newton_step_count - initial_step_count,
                            segment.lane_count);
    refine_with_newton(segment);
  } else {
    proximal_newton_.begin_segment(segment, start);
    resume_segment(segment);
  }
}

void SegmentSolver::resume_segment(PathSegment& segment) {
  const bool may_use_newton = is_newton_applicable(segment);
  const ProximalNewtonProgress result =
      proximal_newton_.solve_segment(segment, [&](const ProximalNewtonProgress& progress) {
        return may_use_newton && selector_.should_switch_to_newton(
                                     segment, estimate_nonzero_count(segment), progress);
      });
  selector_.record_proximal_newton(result);
  if (result.is_interrupted) {
    run_newton_pass(segment, segment.find_unconverged_lanes(), true);
    refine_with_newton(segment);
  } else if (may_use_newton && !segment.is_null_model()) {
    const int first = std::max(segment.lane_count - PathExtrapolator::kCapacity, 0);
    for (int lane = first; lane < segment.lane_count; ++lane) {
      extrapolator_.add_solution(segment, lane);
    }
  }
}

// Solves `lanes` in order from one reference point. Each starts from the best of the previous
// solution, an extrapolation and, if has_lane_iterates, its current coefficients.
void SegmentSolver::run_newton_pass(PathSegment& segment, const LaneFlags& lanes,
                                    bool has_lane_iterates) {
  if (!newton_) newton_.emplace(context_);
  const int first = find_first_lane(lanes);
  for (int lane = 0; lane < segment.lane_count; ++lane) {
    if (lanes[lane]) {
      if (lane == first) {
        newton_->set_reference_point(segment, lane, !std::isfinite(segment.kkt.error[lane]));
      } else if (has_lane_iterates) {
        newton_->try_warm_start(segment.get_coefficients(lane), lane);
      }
      if (extrapolator_.is_predictable(segment, lane)) {
        newton_->try_warm_start(extrapolator_.predict_solution(segment, lane), lane);
      }
      run_newton_on_lane(segment, lane);
    }
    extrapolator_.add_solution(segment, lane);
    if (lanes[lane] && segment.iteration_counts[lane] >= context_.options.max_iter) break;
  }
  newton_->release_memory();
  certify_working_set(segment);
}

// A lane fails the float64 check if tol is below the rounding error of its increments, or if the
// strong set missed a violator. Solves each such lane again from a reference point of its own.
void SegmentSolver::refine_with_newton(PathSegment& segment) {
  while (true) {
    const LaneFlags unconverged = segment.find_unconverged_lanes();
    const int first = find_first_lane(unconverged);
    if (first >= segment.lane_count) return;
    const int initial_iteration_count = segment.iteration_counts[first];
    for (int lane = first; lane < segment.lane_count; ++lane) {
      if (!unconverged[lane]) continue;
      newton_->set_reference_point(segment, lane, true);
      run_newton_on_lane(segment, lane);
      if (segment.iteration_counts[lane] >= context_.options.max_iter) break;
    }
    newton_->release_memory();
    certify_working_set(segment);
    const bool has_stalled = segment.iteration_counts[first] == initial_iteration_count;
    if (has_stalled && find_first_lane(segment.find_unconverged_lanes()) == first) return;
  }
}

void SegmentSolver::run_newton_on_lane(PathSegment& segment, int lane) {
  const double tol = context_.options.precision.target_tol_fraction * segment.tol;
  const int max_steps = context_.options.max_iter - segment.iteration_counts[lane];
  segment.iteration_counts[lane] += newton_->solve_lane(lane, tol, max_steps);
  segment.set_coefficients(lane, newton_->get_coefficients());
}

// A solve takes no iteration if every lane has converged, or if the first unconverged lane has
// failed. Every other solve counts towards max_iter, so the loop ends.
void solve_reweighted_segment(SolverContext& context, PathSegment& segment) {
  // The path's solver may have left this segment out of step with its Hessian, so it isn't reused.
  SegmentSolver solver(context);
  int previous_iteration_count = -1;
  while (true) {
    segment.reweight_penalty();
    update_kkt_errors(segment);
    const int iteration_count = segment.iteration_counts.sum();
    if (!segment.find_unconverged_lanes().any()) return;
    if (iteration_count == previous_iteration_count) return;
    previous_iteration_count = iteration_count;
    solver.resume_segment(segment);
  }
}

}  // namespace fcr
