#pragma once

#include "penalty/coordinate_penalty.hpp"

namespace fcr {

// The parameters of a CoordinatePenalty in every lane.
struct LaneCoordinatePenalty {
  LaneVector positive_slope;
  LaneVector negative_slope;
  LaneVector curvature;
  Interval bounds;
};

// Throws std::invalid_argument if `columns` are a group with an asymmetric L1 factor.
void check_block_penalty(std::span<const ColumnPenalty> columns);

// The penalty P of one block in every lane; see Penalty for its formula. It is a view of its
// arguments. Each pointer argument addresses the block's columns in a LaneMatrix.
class BlockPenalty {
 public:
  BlockPenalty(std::span<const ColumnPenalty> columns, const LaneLambdas& lambdas)
      : columns_(columns), lambdas_(lambdas) {}

  // The norm t that l1 multiplies.
  LaneVector compute_norm(const double* coef) const;
  // P(to) - P(from), without cancellation.
  LaneVector compute_value_difference(const double* from, const double* to) const;

  // Whether 0 is a breakpoint in every lane.
  bool is_sparse() const { return columns_[0].has_l1_term() && lambdas_.l1.minCoeff() > 0; }
  // The smallest l1 at which 0 satisfies the KKT conditions, given the loss's gradient there.
  LaneVector compute_critical_lambda(const double* gradient) const;
  // True only if 0 satisfies them in every lane.
  bool is_zero_optimal(const double* gradient) const {
    return columns_[0].has_l1_term() &&
           (compute_critical_lambda(gradient) - lambdas_.l1).maxCoeff() <= 0;
  }
  // Writes the element of gradient + (subdifferential of P at coef) that is nearest to 0. For a
  // group at 0, distance is measured in the dual of the norm t.
  void compute_min_norm_subgradient(const double* coef, const double* gradient,
                                    double* subgradient) const;

  // For a singleton: the parameters from which the sweep kernel evaluates its proximal operator.
  LaneCoordinatePenalty get_coordinate(Index k) const {
    const ColumnPenalty& column = columns_[k];
    return {column.positive_factor * lambdas_.l1,
            column.negative_factor * lambdas_.l1,
            get_ridge_curvature(k),
            {column.lower, column.upper}};
  }

  // For a group: the proximal operator. Overwrites `linear_term` v with the minimizer of
  // P(b) + sum_j (curvature_j b_j^2 / 2 - v_j b_j).
  void apply_prox(const double* curvature, double* linear_term) const;
  // For a group: raises `curvature` slightly, if that gives apply_prox a closed form.
  void equalize_prox_curvature(double* curvature) const;

 private:
  Index get_size() const { return std::ssize(columns_); }
  Eigen::Map<const LaneMatrix> map_columns(const double* values) const {
    return {values, kSegmentSize, get_size()};
  }
  // a_j^2, in a group.
  double get_squared_factor(Index k) const {
    return columns_[k].positive_factor * columns_[k].positive_factor;
  }
  LaneVector get_ridge_curvature(Index k) const { return 2 * columns_[k].l2_factor * lambdas_.l2; }

  LaneVector compute_column_critical_lambda(Index k, const double* gradient) const;
  LaneVector solve_prox_norm(const double* curvature, const double* linear_term,
                             const LaneFlags& is_nonzero, LaneVector norm, LaneVector upper) const;

  std::span<const ColumnPenalty> columns_;
  const LaneLambdas& lambdas_;
};

}  // namespace fcr
