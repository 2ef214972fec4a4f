#pragma once

#include "linalg/lane_groups.hpp"

namespace fcr {

// The Gram matrix Z[:, columns]' W Z[:, columns] of a symmetric W, for a list of columns that can
// grow and shrink.
template <class Real>
class Gram {
 public:
  Gram(const Design& design, LinearOperator<Real> apply_weights)
      : design_(design), apply_weights_(std::move(apply_weights)) {}
  // Copies its entries from `full_gram`, which holds all columns of the design in order, and must
  // outlive this object.
  explicit Gram(const Gram* full_gram) : design_(full_gram->design_), full_gram_(full_gram) {}

  const std::vector<int>& get_columns() const { return columns_; }
  Index get_size() const { return std::ssize(columns_); }
  // The padded array, whose leading block is get_matrix().
  const Eigen::MatrixX<Real>& get_storage() const { return storage_; }
  auto get_matrix() const { return storage_.topLeftCorner(get_size(), get_size()); }
  // Whether entries are copied from a full Gram matrix, so that appending reads no data.
  bool is_borrowed() const { return full_gram_ != nullptr; }

  void append_columns(Columns columns);
  // Keeps only the columns at `positions`, which are ascending indices into get_columns().
  void retain_columns(std::span<const int> positions);

 private:
  void grow_storage(Index old_size);
  void copy_new_entries(Index old_size);
  void compute_new_entries(Index old_size);
  void set_symmetric_entry(Index i, Index j, Real value);

  const Design& design_;
  LinearOperator<Real> apply_weights_;
  const Gram* full_gram_ = nullptr;
  std::vector<int> columns_;
  Eigen::MatrixX<Real> storage_;
};

}  // namespace fcr
