#pragma once

#include "design/design.hpp"
#include "penalty/penalty.hpp"

namespace fcr {

// The user's settings, by column of the design and in the units of X.
struct PenaltyOptions {
  Vector factors;
  Vector lower;
  Vector upper;
  IntVector groups;  // see Blocks
  bool standardize;
};

// The adaptive group elastic net. With u_j the coefficient on the penalty's scale (standardized, or
// in the units of X), f_j its penalty factor and w the block's adaptive weight, a block of m
// columns adds
//
//   l1 * w * sqrt(m) * sqrt(sum_j (f_j u_j)^2) + l2 * sum_j f_j u_j^2.
class ElasticNet final : public Penalty {
 public:
  // `std_devs` has the standard deviation of each column of Z under this path's row weights, which
  // is how a fold is standardized without a design of its own. It must outlive the penalty, as must
  // `design`, `options` and `min_scales`, which is empty or has lower bounds on the divisors that
  // standardize Z. `weights` is by block; if empty, all are 1.
  ElasticNet(const Design& design, const PenaltyOptions& options, const double* std_devs,
             std::shared_ptr<const Blocks> blocks, Vector weights = {},
             std::span<const double> min_scales = {});

  ColumnPenalty get_column_penalty(Index block, int column) const override;

  // Returns the root mean square of u_j in each block.
  Vector compute_block_magnitudes(const Coefficients& coef) const;
  // Returns a copy with these adaptive weights, without the penalized blocks of infinite weight.
  ElasticNet make_reweighted(const Vector& weights) const;

 private:
  double get_penalty_scale(int column) const;

  const Design* design_;
  const PenaltyOptions* options_;
  const double* std_devs_;
  Vector weights_;
  std::span<const double> min_scales_;
};

}  // namespace fcr
