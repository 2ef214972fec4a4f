#pragma once

#include <algorithm>

#include "penalty/penalty.hpp"

namespace fcr {

// Evaluates BlockPenalty::compute_critical_lambda in float32 for all of a penalty's blocks, for
// screening. An `index` is a position in penalty.get_blocks().get_columns().
class CriticalLambdaTable {
 public:
  explicit CriticalLambdaTable(const Penalty& penalty);

  // The blocks that no l1 keeps at zero. Their critical lambda is reported as 0.
  const std::vector<int>& get_unpenalized_blocks() const { return unpenalized_blocks_; }
  // The number of columns that have an L1 term and are not fixed at 0 by their bounds.
  Index count_penalized_columns() const { return (upward_ + downward_ > 0).count(); }
  // Bounds the change of a block's critical lambda per unit change of one entry of the gradient.
  float get_sensitivity(Index index) const { return std::max(upward_[index], downward_[index]); }

  // Returns the critical lambda of every block, given the gradient by index.
  Eigen::ArrayXf compute_critical_lambdas(const Eigen::ArrayXf& gradient) const;

  // Returns one block's critical lambda times `scale` in each lane. get_gradient(column) returns
  // the lanes of the gradient for a column of the design.
  template <class GetGradient>
  Float32LaneVector compute_scaled_critical_lambda(Index block, const Float32LaneVector& scale,
                                                   const GetGradient& get_gradient) const {
    const auto evaluate_column = [&](int index) -> Float32LaneVector {
      const Eigen::Map<const Float32LaneVector> g(get_gradient(blocks_.get_columns()[index]));
      return (g * -upward_[index]).max(g * downward_[index]) * scale;
    };
    const int begin = blocks_.get_start(block);
    const int end = blocks_.get_start(block + 1);
    if (end - begin == 1) return evaluate_column(begin);
    Float32LaneVector squared_norm = Float32LaneVector::Zero();
    for (int index = begin; index < end; ++index) squared_norm += evaluate_column(index).square();
    return squared_norm.sqrt();
  }

 private:
  const Blocks& blocks_;
  // By index: 1 / a_j for an increase and for a decrease from 0, or 0 if a bound prevents it.
  Eigen::ArrayXf upward_;
  Eigen::ArrayXf downward_;
  std::vector<int> unpenalized_blocks_;
};

}  // namespace fcr
