#pragma once

#include <algorithm>

#include "penalty/coordinate_penalty.hpp"

namespace fcr {

// Minimizes a quadratic over a box approximately, as in the primal active-set method without
// releases. The caller alternates two steps: solve for the Newton direction of the free
// coordinates, and advance along it until one reaches the end of its interval, where it is then
// fixed.
//
// The intervals lie between the penalty's breakpoints, so the objective is smooth along the walk.
class BreakpointWalk {
 public:
  // `gradient` is the quadratic's at `point`. `intervals` is by coordinate, and `free_indices`
  // lists the coordinates that may move.
  BreakpointWalk(Vector point, Vector gradient, std::vector<Interval> intervals,
                 std::vector<int> free_indices)
      : point_(std::move(point)),
        gradient_(std::move(gradient)),
        intervals_(std::move(intervals)),
        free_indices_(std::move(free_indices)) {}

  const Vector& get_point() const { return point_; }
  // Valid for the free coordinates.
  const Vector& get_gradient() const { return gradient_; }
  const std::vector<int>& get_free_indices() const { return free_indices_; }

  // The largest length up to 1 that keeps every coordinate within its interval.
  double compute_max_length(const Vector& direction) const {
    double length = 1;
    for (const int k : free_indices_) length = std::min(length, compute_limit(k, direction[k]));
    return length;
  }

  // Moves by length * direction, stopping each coordinate at the end of its interval. Calls
  // on_fixed(position in get_free_indices()) for each one that arrives, in descending order.
  template <class OnFixed>
  void advance_point(const Vector& direction, double length, const OnFixed& on_fixed) {
    for (Index position = std::ssize(free_indices_) - 1; position >= 0; --position) {
      const int k = free_indices_[position];
      if (compute_limit(k, direction[k]) <= length) {
        point_[k] = get_breakpoint(k, direction[k]);
        on_fixed(position);
        free_indices_.erase(free_indices_.begin() + position);
      } else {
        point_[k] += length * direction[k];
      }
    }
    // For the Newton direction, H * direction = -gradient.
    gradient_ *= 1 - length;
  }

 private:
  double get_breakpoint(int k, double direction) const {
    return direction > 0 ? intervals_[k].upper : intervals_[k].lower;
  }
  double compute_limit(int k, double direction) const {
    return direction == 0 ? kInfinity : (get_breakpoint(k, direction) - point_[k]) / direction;
  }

  Vector point_;
  Vector gradient_;
  std::vector<Interval> intervals_;
  std::vector<int> free_indices_;
};

}  // namespace fcr
