#pragma once

#include <memory>

#include "penalty/blocks.hpp"
#include "penalty/lambda.hpp"

namespace fcr {

// One column's terms in a penalty. Its coefficient b is on the scale of the design Z.
struct ColumnPenalty {
  // The L1 factor a(b) for b > 0 and for b < 0. Both are finite and nonnegative; in a group they
  // are equal and positive.
  double positive_factor = 1;
  double negative_factor = 1;
  double l2_factor = 1;
  // lower <= 0 <= upper
  double lower = -kInfinity;
  double upper = kInfinity;
  // The units of the KKT error: b * penalty_scale is the coefficient that the user's penalty acts
  // on, and b * std_dev is the standardized coefficient.
  double penalty_scale = 1;
  double std_dev = 1;

  // Whether a large enough l1 makes b zero, whatever the gradient.
  bool has_l1_term() const { return positive_factor > 0 && negative_factor > 0; }
};

// A sum over blocks of columns. At Lambda{l1, l2}, and within its columns' bounds, a block adds
//
//   l1 * t + l2 * sum_j l2_factor_j b_j^2,   where t = sqrt(sum_j (a_j(b_j) b_j)^2).
//
// To add a penalty of this form, derive from Penalty and define get_column_penalty. For a concave
// function of t, derive from ReweightedPenalty.
//
// Methods may be called from several threads at once. The solvers copy the columns' terms once per
// working set, and evaluate them through BlockPenalty and CoordinatePenalty without virtual calls.
class Penalty {
 public:
  virtual ~Penalty() = default;

  // The columns that may be nonzero.
  const Blocks& get_blocks() const { return *blocks_; }
  // `column` is a column of the design, and a member of `block`.
  virtual ColumnPenalty get_column_penalty(Index block, int column) const = 0;

  // Whether reweight_lambdas depends on the coefficients.
  virtual bool is_reweighted() const { return false; }
  // Returns the lambdas that apply to `block` in each lane, given its norm t in that lane.
  virtual LaneLambdas reweight_lambdas(Index /*block*/, const LaneLambdas& lambdas,
                                       const LaneVector& /*norms*/) const {
    return lambdas;
  }

 protected:
  explicit Penalty(std::shared_ptr<const Blocks> blocks) : blocks_(std::move(blocks)) {}
  // Gives a subclass the blocks of a penalty that it wraps.
  Penalty(const Penalty&) = default;
  Penalty& operator=(const Penalty&) = default;

 private:
  std::shared_ptr<const Blocks> blocks_;
};

}  // namespace fcr
