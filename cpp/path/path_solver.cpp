#include "path/path_solver.hpp"

namespace fcr {

PathSolver::PathSolver(Objective objective, const SolverOptions& options)
    : context_{std::move(objective), options}, screening_(context_), segment_solver_(context_) {}

Index PathSolver::get_reachable_count() const {
  const double min_l1 = screening_.compute_min_segment_l1(current_coef_);
  Index count = std::ssize(solutions_);
  const Index end = std::min(count + kSegmentSize, std::ssize(lambdas_));
  while (count < end && (lambdas_[count].l1 >= min_l1 || lambdas_[count].l1 == 0)) ++count;
  return count;
}

bool PathSolver::set_target_count(Index count) {
  target_count_ = count;
  return !has_started_ || (!has_failed_ && std::ssize(solutions_) < target_count_);
}

// The smallest l1 that a segment of these lambdas may reach. See SegmentOptions.
double PathSolver::compute_min_l1(std::span<const Lambda> lambdas) const {
  const SegmentOptions& options = context_.options.segment;
  const Objective& objective = context_.objective;
  const Index column_count = std::ssize(objective.penalty->get_blocks().get_columns());
  if (column_count <= options.saturation_fraction * objective.loss.get_effective_sample_size()) {
    return 0;
  }
  const double min_l1 = options.min_lambda_ratio * get_current_l1();
  if (lambdas.front().l1 >= min_l1 && lambdas.back().l1 >= min_l1) return min_l1;
  return std::min(min_l1, screening_.compute_min_segment_l1(current_coef_));
}

// Also sets is_continuation_.
std::vector<Lambda> PathSolver::select_next_lambdas() {
  if (!has_started_) return {kNullModelLambda};
  const SegmentOptions& options = context_.options.segment;
  const Index solved_count = std::ssize(solutions_);
  const std::span<const Lambda> lambdas = std::span(lambdas_).subspan(
      solved_count, std::min(target_count_ - solved_count, Index{kSegmentSize}));
  const double min_l1 = compute_min_l1(lambdas);
  const Lambda first = lambdas.front();
  is_continuation_ =
      first.l1 > 0 && first.l1 < min_l1 && continuation_count_ < options.max_continuation_count;
  if (is_continuation_) return {{options.continuation_ratio * get_current_l1(), first.l2}};
  // With l1 = 0 every block is in the working set, so there is nothing to limit.
  if (first.l1 == 0) return {lambdas.begin(), lambdas.end()};
  const auto is_too_small = [&](Lambda lambda) { return lambda.l1 < min_l1; };
  return {lambdas.begin(), std::find_if(lambdas.begin() + 1, lambdas.end(), is_too_small)};
}

GradientRequest PathSolver::solve_next_segment() {
  const std::vector<Lambda> lambdas = select_next_lambdas();
  double tol = context_.options.tol;
  if (is_continuation_) tol = std::max(context_.options.segment.continuation_tol, tol);
  PathSegment& segment =
      segment_.emplace(screening_.make_segment(current_coef_, get_current_l1(), lambdas, tol));
  if (!is_continuation_) segment.iteration_counts[0] = pending_iteration_count_;

  segment_solver_.solve_from_start(segment, current_coef_);
  if (context_.objective.penalty->is_reweighted() && !is_continuation_ &&
      !segment.is_null_model()) {
    solve_reweighted_segment(context_, segment);
  }
  GradientRequest request = screening_.make_gradient_request(segment);
  // Many paths wait for the same pass, so they free what check_kkt doesn't read.
  if (has_started_) segment.eta_derivative = {};
  return request;
}

void PathSolver::check_kkt(const GradientResult& result) {
  PathSegment& segment = *segment_;
  const LaneVector working_set_error = segment.kkt.error;
  const int certified_count = screening_.certify_lanes(segment, result);
  int lane = 0;  // the next warm start
  if (is_continuation_) {
    // It needs no certificate, since its violators join the next working set. If it made no
    // progress, the next segment goes straight to the target.
    ++continuation_count_;
    const bool has_progressed = working_set_error[0] < 1;
    if (!has_progressed) continuation_count_ = context_.options.segment.max_continuation_count;
  } else if (has_started_) {
    lane = store_solutions(working_set_error, certified_count);
  }

  const double l1 = segment.lambdas.l1[lane];
  screening_.move_to_lane(segment, result, lane, has_started_ ? l1 - get_current_l1() : 0);
  current_l1_ = l1;
  current_coef_ = segment.get_coefficients(lane);
  if (!has_started_) {
    lambda_max_ = screening_.compute_lambda_max(segment);
    top_ranked_blocks_ = screening_.find_top_ranked_blocks();
    signal_score_ = screening_.compute_signal_score(segment);
    has_started_ = true;
  }
  segment_.reset();
}

// Stores the leading lanes that are certified, and any lane that failed on its working set. Returns
// the first lane that is not a converged solution, or else the last lane.
int PathSolver::store_solutions(const LaneVector& working_set_error, int certified_count) {
  const PathSegment& segment = *segment_;
  pending_iteration_count_ = 0;
  for (int lane = 0; lane < segment.lane_count; ++lane) {
    const bool is_finite = std::isfinite(segment.scores[lane].log_likelihood);
    has_failed_ = !(is_finite && working_set_error[lane] <= context_.options.tol);
    if (!has_failed_ && lane == certified_count) {
      pending_iteration_count_ = segment.iteration_counts[lane];
      return lane;
    }
    solutions_.push_back(
        {segment.scores[lane], segment.lambdas[lane], segment.get_coefficients(lane),
         is_finite ? segment.kkt.error[lane] : kInfinity, segment.iteration_counts[lane]});
    continuation_count_ = 0;
    if (has_failed_) return lane;
  }
  return segment.lane_count - 1;
}

}  // namespace fcr
