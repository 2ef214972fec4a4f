#pragma once

#include "penalty/penalty.hpp"

namespace fcr {

// A nonconvex penalty, minimized as a sequence of convex ones (majorization-minimization).
//
// Each path point is first solved with the base penalty. Each block then gets a lambda of its own
// from compute_block_lambda, and the point is solved again, until the coefficients satisfy the KKT
// conditions at the lambdas that they give. Points with l1 = 0 are not reweighted.
//
// To replace the base penalty's l1 * t by a concave p(t), return either of its majorizers:
//   - the tangent, {p'(t), l2} (local linear approximation). For example, MCP has
//     p'(t) = max(l1 - t / gamma, 0);
//   - the parabola, {0, p'(t) / (2 t)} (reweighted ridge), if l2_factor is the squared L1 factor.
//     It never reaches 0, so return an infinite l1 where t is below a threshold.
class ReweightedPenalty : public Penalty {
 public:
  explicit ReweightedPenalty(std::shared_ptr<const Penalty> base)
      : Penalty(*base), base_(std::move(base)) {}

  // Returns the lambda of a block whose norm is t (see Penalty), at the path point `lambda`. Either
  // member may be infinite. At norm = 0, l1 must be at least lambda.l1, because screening certifies
  // the zero blocks against lambda.l1.
  virtual Lambda compute_block_lambda(Index block, Lambda lambda, double norm) const = 0;

  ColumnPenalty get_column_penalty(Index block, int column) const override {
    return base_->get_column_penalty(block, column);
  }
  bool is_reweighted() const final { return true; }
  // Throws std::invalid_argument if a result of compute_block_lambda is out of range.
  LaneLambdas reweight_lambdas(Index block, const LaneLambdas& lambdas,
                               const LaneVector& norms) const final;

 private:
  std::shared_ptr<const Penalty> base_;
};

}  // namespace fcr
