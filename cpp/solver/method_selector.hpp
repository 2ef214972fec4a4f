#pragma once

#include "solver/proximal_newton.hpp"

namespace fcr {

// Chooses between proximal Newton and active-set Newton, from the cost model and from the work that
// each method did on its last segment. `nonzero_count` is the expected size of a lane's support.
class MethodSelector {
 public:
  explicit MethodSelector(const SolverContext& context)
      : context_(context), options_(context.options.method_selection) {}

  // `has_gram` says whether the proximal Newton solver holds a Gram matrix.
  bool should_start_with_newton(const PathSegment& segment, double nonzero_count,
                                bool has_gram) const;
  // Whether both the cost so far and the predicted remaining cost exceed that of active-set Newton.
  bool should_switch_to_newton(const PathSegment& segment, double nonzero_count,
                               const ProximalNewtonProgress& progress) const;

  void record_proximal_newton(const ProximalNewtonProgress& result);
  // For a segment that started with active-set Newton.
  void record_newton(Index step_count, int lane_count);

 private:
  double estimate_proximal_newton_cost(const PathSegment& segment, double nonzero_count,
                                       bool has_gram) const;
  double estimate_newton_cost(double lane_count, double nonzero_count) const;

  const SolverContext& context_;
  const MethodSelectionOptions& options_;
  double iterations_per_segment_ = options_.initial_iteration_count;
  double sweeps_per_segment_ = options_.initial_sweep_count;
  double newton_steps_per_lane_ = options_.initial_newton_step_count;
  bool was_newton_last_ = false;  // if so, its factorization can be extended
};

}  // namespace fcr
