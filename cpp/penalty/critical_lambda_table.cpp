#include "penalty/critical_lambda_table.hpp"

namespace fcr {
namespace {

// Clamped to the range of float32: an inverse that underflowed to 0 would hide its block.
float invert_factor(double factor) { return std::clamp(1 / factor, 1e-30, 1e30); }

}  // namespace

CriticalLambdaTable::CriticalLambdaTable(const Penalty& penalty)
    : blocks_(penalty.get_blocks()),
      upward_(Eigen::ArrayXf::Zero(std::ssize(blocks_.get_columns()))),
      downward_(upward_) {
  for (int block = 0; block < blocks_.get_count(); ++block) {
    for (int index = blocks_.get_start(block); index < blocks_.get_start(block + 1); ++index) {
      const ColumnPenalty column = penalty.get_column_penalty(block, blocks_.get_columns()[index]);
      if (!column.has_l1_term()) {
        unpenalized_blocks_.push_back(block);
        continue;
      }
      if (column.upper > 0) upward_[index] = invert_factor(column.positive_factor);
      if (column.lower < 0) downward_[index] = invert_factor(column.negative_factor);
    }
  }
}

Eigen::ArrayXf CriticalLambdaTable::compute_critical_lambdas(const Eigen::ArrayXf& gradient) const {
  Eigen::ArrayXf by_column = (-gradient * upward_).max(gradient * downward_);
  if (!blocks_.has_groups()) return by_column;
  Eigen::ArrayXf by_block(blocks_.get_count());
  for (Index block = 0; block < by_block.size(); ++block) {
    const auto members = by_column.segment(blocks_.get_start(block), blocks_.get_size(block));
    by_block[block] = members.cast<double>().matrix().norm();
  }
  return by_block;
}

}  // namespace fcr
