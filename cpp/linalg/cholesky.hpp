#pragma once

#include "design/lanes.hpp"

namespace fcr {

// The factorization A = L L' of a positive semidefinite k x k matrix, which can append or remove a
// row and column in O(k^2).
//
// In float64 it detects aliasing: a column that depends linearly on the earlier ones has a zero
// pivot, and is 0 in every solution. In float32 it only provides search directions, so it damps the
// pivots instead, and they are never zero.
template <class Real>
class Cholesky {
 public:
  // In float64, `tolerance` is added to the threshold below which a squared pivot counts as zero.
  explicit Cholesky(double tolerance = 0) : tolerance_(tolerance) {}
  explicit Cholesky(MatrixIn matrix, double tolerance = 0);

  // `border` is one lane group that holds the new columns of the enlarged matrix, including their
  // new rows. It is overwritten.
  void append_columns(Lanes<Real> border);
  void remove_column(Index position);

  // Returns the solution x of A x = right_side.
  Vector solve(VectorIn right_side) const;
  Matrix compute_inverse() const;
  bool is_aliased(Index column) const { return lower_(column, column) == 0; }

 private:
  void reserve_capacity(Index size);
  void factor_border_row(Lanes<Real> border, int lane) const;
  Real compute_pivot(Real schur_complement, Real diagonal) const;

  Eigen::MatrixX<Real> lower_;  // L is the lower triangle of its leading size_ x size_ block
  Index size_ = 0;
  double tolerance_;
};

}  // namespace fcr
