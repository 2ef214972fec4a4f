#pragma once

#include "solver/quadratic_model.hpp"

namespace fcr {

// Solves the subproblem of one outer iteration in every lane, by cyclic block coordinate descent
// over the active set:
//
//   minimize over d:   g'd + d'Hd / 2 + P(b + d),
//
// where b and g are the segment's coefficients and gradient. The step d is held in float32.
class CoordinateDescent {
 public:
  // In lanes that are not `unconverged`, d stays 0. The arguments must outlive the object.
  CoordinateDescent(const SolverContext& context, const PathSegment& segment,
                    const QuadraticModel& model, const LaneFlags& unconverged);

  // Sweeps until no coordinate changes by more than its lane's `tolerance`, in units of the KKT
  // error, or until about `max_sweeps`. Returns the number of sweeps.
  int run_sweeps(const LaneVector& tolerance, int max_sweeps);

  // Writes b + d to the active columns of `result`, a matrix over the working set.
  void write_solution(LaneMatrix& result) const;

 private:
  Float32LaneVector get_lane_mask(Index index) const;
  void initialize_coordinate(Index k, const LaneCoordinatePenalty& penalty);
  void run_sweep();
  void update_group(Index active_block);
  int compute_subspace_newton_interval() const;
  void take_subspace_newton_step(int lane);

  const SolverContext& context_;
  const PathSegment& segment_;
  const ActiveSet& active_;
  const QuadraticModel& model_;
  Float32LaneVector unconverged_mask_;

  Buffer coordinates_;          // a simd::Coordinate for each active column
  LaneMatrix group_curvature_;  // by active column; empty if there are no active groups
  Float32LaneMatrix step_;      // d
  // The signed products u'd and -v'd, by correction vector.
  Float32LaneMatrix projections_;
  alignas(simd::kRowBytes) Float32LaneVector scale_;
  alignas(simd::kRowBytes) Float32LaneVector max_change_;  // in the last sweep
};

}  // namespace fcr
