#pragma once

// A penalty with explicit terms, and its definition for tests to compare against.

#include "penalty/penalty.hpp"
#include "support.hpp"

namespace fcr::tests {

class TablePenalty final : public Penalty {
 public:
  // The first group_count * group_size columns form consecutive groups.
  explicit TablePenalty(std::vector<ColumnPenalty> columns, int group_count = 0, int group_size = 1)
      : Penalty(make_blocks(std::ssize(columns), group_count, group_size)),
        columns_(std::move(columns)) {}

  ColumnPenalty get_column_penalty(Index, int column) const override { return columns_[column]; }

 private:
  static std::shared_ptr<const Blocks> make_blocks(Index column_count, int group_count,
                                                   int group_size) {
    IntVector groups = IntVector::Constant(column_count, -1);
    for (int j = 0; j < group_count * group_size; ++j) groups[j] = j / group_size;
    return std::make_shared<Blocks>(groups, Vector::Ones(column_count));
  }

  std::vector<ColumnPenalty> columns_;
};

// The norm t of one block.
inline double compute_reference_norm(std::span<const ColumnPenalty> columns, const Vector& coef) {
  double norm = 0;
  for (Index k = 0; k < coef.size(); ++k) {
    const double factor = coef[k] > 0 ? columns[k].positive_factor : columns[k].negative_factor;
    norm = std::hypot(norm, factor * coef[k]);
  }
  return norm;
}

// The penalty of one block, which is infinite outside the bounds.
inline double compute_reference_penalty(std::span<const ColumnPenalty> columns, Lambda lambda,
                                        const Vector& coef) {
  double value = lambda.l1 * compute_reference_norm(columns, coef);
  for (Index k = 0; k < coef.size(); ++k) {
    if (coef[k] < columns[k].lower || coef[k] > columns[k].upper) return kInfinity;
    value += lambda.l2 * columns[k].l2_factor * coef[k] * coef[k];
  }
  return value;
}

}  // namespace fcr::tests
