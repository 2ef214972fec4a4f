#pragma once

#include "path/screening.hpp"
#include "path/solution.hpp"
#include "solver/segment_solver.hpp"

namespace fcr {

// Solves one objective at a descending sequence of lambdas, a segment at a time. A point is
// reported as converged only if its working set passes the KKT check in float64, and screening
// certifies all other blocks.
//
// The first segment is the null model, after which get_lambda_max is known. To solve a path:
//
//   ResumablePathSolver* solvers[] = {&path};
//   run_batched_step(design, solvers);
//   path.set_lambdas(lambdas);
//   while (path.set_target_count(lambdas.size())) run_batched_step(design, solvers);
class PathSolver final : public ResumablePathSolver {
 public:
  PathSolver(Objective objective, const SolverOptions& options);
  // Its members refer to context_.
  PathSolver(const PathSolver&) = delete;

  // Whether the null model is solved. The next three accessors require it.
  bool has_started() const { return has_started_; }
  // The smallest l1 at which every penalized coefficient is zero.
  double get_lambda_max() const { return lambda_max_; }
  // See Screening::find_top_ranked_blocks and Screening::compute_signal_score.
  const std::vector<int>& get_top_ranked_blocks() const { return top_ranked_blocks_; }
  double get_signal_score() const { return signal_score_; }

  void set_lambdas(std::vector<Lambda> lambdas) { lambdas_ = std::move(lambdas); }
  // The solution count after one more segment in which few blocks enter.
  Index get_reachable_count() const;
  // Sets the number of solutions to compute. Returns whether that requires another segment.
  bool set_target_count(Index count);

  GradientRequest solve_next_segment() override;
  void check_kkt(const GradientResult& result) override;

  const std::vector<Solution>& get_solutions() const { return solutions_; }
  // If true, the last solution did not converge, and the path ends there.
  bool has_failed() const { return has_failed_; }
  const SolverStatistics& get_statistics() const { return context_.statistics; }

 private:
  double get_current_l1() const { return std::min(current_l1_, lambda_max_); }
  double compute_min_l1(std::span<const Lambda> lambdas) const;
  std::vector<Lambda> select_next_lambdas();
  int store_solutions(const LaneVector& working_set_error, int certified_count);

  SolverContext context_;
  Screening screening_;
  SegmentSolver segment_solver_;

  std::vector<Lambda> lambdas_;
  Index target_count_ = 0;
  std::vector<Solution> solutions_;
  bool has_started_ = false;
  bool has_failed_ = false;

  double lambda_max_ = 0;
  double signal_score_ = 0;
  std::vector<int> top_ranked_blocks_;

  // The warm start of the next segment: the last solution, or an uncertified point after it.
  double current_l1_ = kNullModelLambda.l1;
  Coefficients current_coef_;
  // The work done so far towards the next solution.
  int pending_iteration_count_ = 0;
  int continuation_count_ = 0;

  std::optional<PathSegment> segment_;  // between solve_next_segment and check_kkt
  bool is_continuation_ = false;        // whether it is an unreported warm start
};

}  // namespace fcr
