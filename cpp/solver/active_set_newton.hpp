#pragma once

#include "solver/incremental_gradient.hpp"
#include "solver/quasi_newton_model.hpp"

namespace fcr {

// Solves one lane of a segment by quasi-Newton steps in the free coefficients: those between two
// breakpoints of the penalty, and the worst KKT violators. Unlike coordinate descent, it is not
// slowed by ill conditioning. Every block must be a singleton, unless l1 = 0.
//
// It updates the gradient only for the strong set: the coefficients that are nonzero or near their
// threshold. The caller must therefore check the KKT conditions of the result.
class ActiveSetNewtonSolver {
 public:
  explicit ActiveSetNewtonSolver(SolverContext& context);
  // The model refers to this object.
  ActiveSetNewtonSolver(const ActiveSetNewtonSolver&) = delete;

  // Moves to the coefficients of a lane; see IncrementalGradient. `segment` must stay valid until
  // release_memory. Float32 suffices for all but the smallest tolerances.
  void set_reference_point(const PathSegment& segment, int lane, bool use_float64);
  void release_memory() { loss_.release_memory(); }

  // Moves to `start`, which is in the order of the working set, if that decreases lane's objective.
  void try_warm_start(const Coefficients& start, int lane);
  // Takes steps on lane's objective until the KKT error is at most `tol`, no step makes progress,
  // or max_steps is reached. Returns the number of steps.
  int solve_lane(int lane, double tol, int max_steps);

  Coefficients get_coefficients() const;

 private:
  CoordinatePenalty get_penalty(int column) const {
    return segment_->get_coordinate_penalty(indices_[column], lane_);
  }
  Vector get_penalty_curvature(Columns columns) const;
  void update_strong_set();
  double compute_lane_kkt_scale() const;
  double update_errors(double tol);
  void update_free_columns();
  bool take_step();
  void accept_step(const Vector& target, Vector step, double length);

  SolverContext& context_;
  const NewtonOptions& options_;
  IncrementalGradient loss_;
  QuasiNewtonModel model_;

  const PathSegment* segment_ = nullptr;
  int lane_ = 0;
  bool uses_screening_ratios_ = false;
  std::vector<int> working_columns_;
  std::vector<int> indices_;  // by column of the design: its index in the working set
  Vector coef_;               // by column of the design

  // By slot of the strong set.
  Vector gradient_;
  Vector subgradient_;
  Vector relative_errors_;  // the KKT error over tol
};

}  // namespace fcr
