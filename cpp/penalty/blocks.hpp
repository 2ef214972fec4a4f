#pragma once

#include "types.hpp"

namespace fcr {

// A list of disjoint blocks of columns. A block's coefficients enter and leave the model together.
// A block of one column is a singleton, and a block of several is a group.
class Blocks {
 public:
  Blocks() = default;
  // `groups` has each column's group number from 0, or -1 for none. A column whose penalty factor
  // is infinite is omitted, and one whose factor is 0 is a singleton. Blocks are in the order of
  // their first columns.
  Blocks(const IntVector& groups, const Vector& factors);

  Index get_count() const { return std::ssize(starts_) - 1; }
  bool has_groups() const { return get_count() < std::ssize(columns_); }
  // The concatenation of all blocks.
  const std::vector<int>& get_columns() const { return columns_; }
  // The index of a block's first column in get_columns(). `block` may equal get_count().
  int get_start(Index block) const { return starts_[block]; }
  int get_size(Index block) const { return starts_[block + 1] - starts_[block]; }
  Columns operator[](Index block) const {
    return Columns(columns_).subspan(get_start(block), get_size(block));
  }

  void add_block(Columns block) {
    for (const int j : block) columns_.push_back(j);
    starts_.push_back(static_cast<int>(columns_.size()));
  }

 private:
  std::vector<int> columns_;
  std::vector<int> starts_{0};
};

// The number of distinct groups among `columns`, plus the number of them that are in no group.
Index count_blocks(Columns columns, const IntVector& groups);

}  // namespace fcr
