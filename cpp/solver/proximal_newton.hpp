#pragma once

#include "solver/quadratic_model.hpp"
#include "solver/trust_region.hpp"

namespace fcr {

// The state of one call to ProximalNewtonSolver::solve_segment.
struct ProximalNewtonProgress {
  LaneFlags unconverged = LaneFlags::Ones();
  // The factor by which the last iteration multiplied the KKT error, at most 1.
  LaneVector contraction = LaneVector::Ones();
  Index iteration_count = 0;
  Index sweep_count = 0;
  double cost = 0;  // by the cost model
  bool is_interrupted = false;
};

// Solves all lanes of a segment together by the proximal quasi-Newton method. An outer iteration
//   1. activates the worst KKT violators of the working set,
//   2. minimizes a quadratic model of the loss plus the penalty, by coordinate descent,
//   3. truncates that step to the trust region, and computes the gradient at its end,
//   4. accepts it in the lanes where the objective decreased, and
//   5. updates the model from the change of the gradient.
class ProximalNewtonSolver {
 public:
  using InterruptCondition = std::function<bool(const ProximalNewtonProgress&)>;

  explicit ProximalNewtonSolver(SolverContext& context) : context_(context), model_(context) {}

  // Sets every lane of a new segment to `start`, and carries the model over to it. Only the first
  // segment that a solver sees may omit this call.
  void begin_segment(PathSegment& segment, const Coefficients& start);

  // Iterates from segment.coef and segment.gradient until every lane converges, or the first
  // unconverged lane stalls or reaches max_iter. The gradient and KKT errors are then in float64,
  // unless should_interrupt, which is called before each iteration, has returned true.
  ProximalNewtonProgress solve_segment(PathSegment& segment,
                                       const InterruptCondition& should_interrupt);

  bool has_gram() const { return model_.get_shared_hessian().has_gram(); }

 private:
  struct IterationState;

  bool should_stop(const PathSegment& segment, const IterationState& state) const;
  void run_outer_iteration(PathSegment& segment, IterationState& state);
  void expand_active_set(PathSegment& segment, bool is_first_iteration) const;
  int compute_sweep_limit(const PathSegment& segment, const IterationState& state) const;
  void solve_subproblem(const PathSegment& segment, IterationState& state);
  void record_progress(PathSegment& segment, IterationState& state, const LaneVector& decrease);
  void refresh_hessian(const PathSegment& segment, const LaneVector& contraction);
  double estimate_iteration_cost(const PathSegment& segment) const;

  SolverContext& context_;
  QuadraticModel model_;
};

}  // namespace fcr
