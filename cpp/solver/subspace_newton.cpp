#include "solver/subspace_newton.hpp"

#include "linalg/cholesky.hpp"
#include "solver/breakpoint_walk.hpp"

namespace fcr {
namespace {

// Calls visit(penalty, begin, size) for each active block, which spans `size` active columns.
template <class Visit>
void for_each_smooth_penalty(const PathSegment& segment, int lane, const Visit& visit) {
  const ActiveSet& active = segment.get_active_set();
  for (Index block = 0; block < active.blocks.get_count(); ++block) {
    visit(segment.get_smooth_block_penalty(active.block_indices[block], lane),
          active.blocks.get_start(block), active.blocks.get_size(block));
  }
}

// Starts a walk at `coef` with the gradient of the model plus the penalty.
BreakpointWalk start_subspace_walk(const PathSegment& segment, int lane, Vector gradient,
                                   const Vector& coef) {
  const auto is_fixed = [&](int k) {
    return segment.is_restricted_to_support() &&
           segment.get_support_mask()(lane, segment.get_active_set().indices[k]) == 0;
  };
  std::vector<Interval> intervals;
  std::vector<int> free_indices;
  for_each_smooth_penalty(segment, lane, [&](const auto& penalty, int begin, int size) {
    const auto block_coef = coef.segment(begin, size);
    penalty.add_gradient(block_coef, gradient.segment(begin, size));
    for (int k = 0; k < size; ++k) {
      intervals.push_back(penalty.get_smooth_interval(k, block_coef));
      if (is_fixed(begin + k) || penalty.is_at_breakpoint(k, block_coef)) continue;
      free_indices.push_back(begin + k);
    }
  });
  return {coef, std::move(gradient), std::move(intervals), std::move(free_indices)};
}

// Returns the damped Hessian of the model plus that of the penalty.
Matrix add_penalty_hessian(const PathSegment& segment, int lane, Matrix hessian, const Vector& coef,
                           double damping) {
  for_each_smooth_penalty(segment, lane, [&](const auto& penalty, int begin, int size) {
    auto block = hessian.block(begin, begin, size, size);
    for (int k = 0; k < size; ++k) {
      block(k, k) += damping * block(k, k) + kMinCurvature + penalty.get_separable_curvature(k);
    }
    penalty.add_coupling_hessian(coef.segment(begin, size), block);
  });
  return hessian;
}

// P(to) - P(from) in one lane.
double compute_lane_penalty_change(const PathSegment& segment, int lane, const Vector& from,
                                   const Vector& to) {
  const ActiveSet& active = segment.get_active_set();
  const LaneMatrix from_lanes = from.array().transpose().replicate<kSegmentSize, 1>();
  const LaneMatrix to_lanes = to.array().transpose().replicate<kSegmentSize, 1>();
  double change = 0;
  for (Index block = 0; block < active.blocks.get_count(); ++block) {
    const Index begin = active.blocks.get_start(block);
    const BlockPenalty penalty = segment.get_block_penalty(active.block_indices[block]);
    change += penalty.compute_value_difference(&from_lanes(0, begin), &to_lanes(0, begin))[lane];
  }
  return change;
}

// `factor` is that of the Hessian among the walk's free coordinates.
void run_subspace_walk(const PathSegment& segment, int lane, Cholesky<double> factor,
                       int max_breakpoint_count, BreakpointWalk& walk) {
  const std::vector<int>& free_indices = walk.get_free_indices();
  for (int count = 0; count < max_breakpoint_count && !free_indices.empty(); ++count) {
    Vector direction = Vector::Zero(walk.get_point().size());
    direction(free_indices) = -factor.solve(walk.get_gradient()(free_indices));
    const double max_length = walk.compute_max_length(direction);
    // A group stops where it is nearest to 0, from where a sweep may remove it.
    double length = max_length;
    for_each_smooth_penalty(segment, lane, [&](const auto& penalty, int begin, int size) {
      length = penalty.limit_step_length(walk.get_point().segment(begin, size),
                                         direction.segment(begin, size), length);
    });
    walk.advance_point(direction, length, [&](Index position) { factor.remove_column(position); });
    if (length == 1 || length != max_length) return;
  }
}

}  // namespace

Vector compute_subspace_newton_step(const PathSegment& segment, int lane, const Matrix& hessian,
                                    const Vector& gradient, const Vector& coef,
                                    const SubspaceNewtonOptions& options) {
  BreakpointWalk walk = start_subspace_walk(segment, lane, gradient, coef);
  const std::vector<int>& free_indices = walk.get_free_indices();
  if (free_indices.empty()) return coef;
  const Matrix total_hessian = add_penalty_hessian(segment, lane, hessian, coef, options.damping);
  run_subspace_walk(segment, lane, Cholesky<double>(total_hessian(free_indices, free_indices)),
                    options.max_breakpoint_count, walk);

  // A group's penalty is not quadratic, so the step may need backtracking.
  Vector next = walk.get_point();
  for (int count = 0; count < options.max_halving_count; ++count) {
    const Vector step = next - coef;
    const double model_change = step.dot(gradient + hessian * step / 2);
    if (model_change + compute_lane_penalty_change(segment, lane, coef, next) < 0) return next;
    next = (next + coef) / 2;
  }
  return coef;
}

}  // namespace fcr
