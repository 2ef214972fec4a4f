#pragma once

#include "solver/active_set_newton.hpp"
#include "solver/method_selector.hpp"
#include "solver/path_extrapolator.hpp"
#include "solver/proximal_newton.hpp"

namespace fcr {

// Solves the segments of one path over their working sets, with the cheaper of two methods:
// proximal Newton in all lanes at once, or active-set Newton lane by lane.
//
// On return, a segment's gradient, scores and KKT errors are in float64. The lanes after the first
// one that failed to converge may not have been solved.
class SegmentSolver {
 public:
  explicit SegmentSolver(SolverContext& context)
      : context_(context), proximal_newton_(context), selector_(context) {}

  // Solves a new segment, whose gradient is that at `start` in every lane.
  void solve_from_start(PathSegment& segment, const Coefficients& start);
  // Continues from segment.coef and segment.gradient. The segment must be the only one that this
  // solver sees.
  void resume_segment(PathSegment& segment);

 private:
  bool is_newton_applicable(const PathSegment& segment) const;
  double estimate_nonzero_count(const PathSegment& segment) const;
  void run_newton_pass(PathSegment& segment, const LaneFlags& lanes, bool has_lane_iterates);
  void refine_with_newton(PathSegment& segment);
  void run_newton_on_lane(PathSegment& segment, int lane);

  SolverContext& context_;
  ProximalNewtonSolver proximal_newton_;
  // Made on first use, since it holds vectors over all columns.
  std::optional<ActiveSetNewtonSolver> newton_;
  PathExtrapolator extrapolator_;
  MethodSelector selector_;
};

// Takes a segment that is solved for the base penalty of a ReweightedPenalty. Alternates
// reweighting and solving until each lane satisfies the KKT conditions at the weights of its own
// coefficients, or one fails. On return, segment.kkt holds the errors at those weights.
void solve_reweighted_segment(SolverContext& context, PathSegment& segment);

}  // namespace fcr
