#include "linalg/gram.hpp"

#include <algorithm>

namespace fcr {

template <class Real>
void Gram<Real>::append_columns(Columns columns) {
  const Index old_size = get_size();
  columns_.insert(columns_.end(), columns.begin(), columns.end());
  if (get_size() > storage_.rows()) grow_storage(old_size);
  if (full_gram_) {
    copy_new_entries(old_size);
  } else {
    compute_new_entries(old_size);
  }
}

// Positions are ascending, so no entry is overwritten before it is read.
template <class Real>
void Gram<Real>::retain_columns(std::span<const int> positions) {
  const Index count = std::ssize(positions);
  if (count == get_size()) return;
  for (Index j = 0; j < count; ++j) {
    columns_[j] = columns_[positions[j]];
    for (Index i = 0; i < count; ++i) storage_(i, j) = storage_(positions[i], positions[j]);
  }
  columns_.resize(count);
}

template <class Real>
void Gram<Real>::grow_storage(Index old_size) {
  const Index capacity = compute_padded_stride<Real>(get_size() + old_size / 2);
  Eigen::MatrixX<Real> enlarged(capacity, capacity);
  enlarged.topLeftCorner(old_size, old_size) = storage_.topLeftCorner(old_size, old_size);
  storage_.swap(enlarged);
}

template <class Real>
void Gram<Real>::copy_new_entries(Index old_size) {
  for (Index j = old_size; j < get_size(); ++j) {
    for (Index i = 0; i <= j; ++i) {
      set_symmetric_entry(i, j, full_gram_->storage_(columns_[i], columns_[j]));
    }
  }
}

// Computes the upper triangle only, so that the matrix is exactly symmetric.
template <class Real>
void Gram<Real>::compute_new_entries(Index old_size) {
  const auto compute_group = [&](Index begin, Index end, Lanes<Real> z) {
    const LaneBuffer<Real> products =
        compute_weighted_products(design_, Columns(columns_).first(end), apply_weights_, z);
    for (Index i = 0; i < end; ++i) {
      for (Index j = std::max(i, begin); j < end; ++j) {
        set_symmetric_entry(i, j, products.get_row(0, i)[j - begin]);
      }
    }
  };
  for_each_lane_group<Real>(design_, columns_, old_size, compute_group);
}

template <class Real>
void Gram<Real>::set_symmetric_entry(Index i, Index j, Real value) {
  storage_(i, j) = value;
  storage_(j, i) = value;
}

template class Gram<float>;
template class Gram<double>;

}  // namespace fcr
