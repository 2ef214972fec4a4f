#pragma once

#include "penalty/coordinate_penalty.hpp"

namespace fcr {

// The penalty P of one block at one lambda, away from its breakpoints, for Newton's method. Vectors
// and matrices span the block's columns. Entries of coefficients at a breakpoint are meaningless.
class SmoothBlockPenalty {
 public:
  SmoothBlockPenalty(std::span<const ColumnPenalty> columns, Lambda lambda)
      : columns_(columns), lambda_(lambda) {}

  bool is_at_breakpoint(Index k, VectorIn coef) const;
  // The range in which coefficient k can move from `coef` without passing a breakpoint.
  Interval get_smooth_interval(Index k, VectorIn coef) const;
  // A group's breakpoint is the origin, which a line generally misses. Returns `length`, or the
  // length at which coef + length * direction is nearest to the origin if the step would pass it.
  double limit_step_length(VectorIn coef, VectorIn direction, double length) const;

  void add_gradient(VectorIn coef, VectorOut gradient) const;
  // The Hessian is the sum of a constant diagonal and a term that couples the columns of a group.
  double get_separable_curvature(Index k) const { return get_coordinate(k).get_curvature(); }
  void add_coupling_hessian(VectorIn coef, MatrixOut hessian) const;

 private:
  Index get_size() const { return std::ssize(columns_); }
  CoordinatePenalty get_coordinate(Index k) const { return {columns_[k], lambda_}; }
  double get_squared_weight(Index k, double sign) const;
  double compute_inner_product(VectorIn x, VectorIn y) const;

  std::span<const ColumnPenalty> columns_;
  Lambda lambda_;
};

}  // namespace fcr
