#include "linalg/cholesky.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/job.hpp"
#include "simd/dispatch.hpp"

namespace fcr {
namespace {

// In float32, a squared pivot is raised by kRelativeDamping * diagonal + kAbsoluteDamping. The
// first term just exceeds the rounding error. The second keeps a step finite where the curvature is
// zero.
constexpr float kRelativeDamping = 2e-6f;
constexpr float kAbsoluteDamping = 1e-8f;
// In float64, a squared pivot of at most kRelativeAliasingTolerance * diagonal +
// kAbsoluteAliasingTolerance is zero. The second term is the rounding error of a zero diagonal,
// for standardized columns.
constexpr double kRelativeAliasingTolerance = 1e-11;
constexpr double kAbsoluteAliasingTolerance = 1e-15;

// border[row][k] -= the sum over i < row of border[i][lane] * border[i][k], for each lane k.
template <int Width, class Real>
void subtract_earlier_rows(Real* border, Index row, int lane) {
  Real sums[Width] = {};
  for (Index i = 0; i < row; ++i) {
    const Real* earlier_row = border + i * Width;
    for (int k = 0; k < Width; ++k) sums[k] += earlier_row[lane] * earlier_row[k];
  }
  for (int k = 0; k < Width; ++k) border[row * Width + k] -= sums[k];
}

}  // namespace

template <class Real>
Cholesky<Real>::Cholesky(MatrixIn matrix, double tolerance) : tolerance_(tolerance) {
  reserve_capacity(matrix.cols());
  while (size_ < matrix.cols()) {
    check_cancelled();
    const Index added_count = std::min<Index>(kLanes<Real>, matrix.cols() - size_);
    append_columns(pack_into_lanes<Real>(matrix.block(0, size_, size_ + added_count, added_count)));
  }
}

template <class Real>
void Cholesky<Real>::reserve_capacity(Index size) {
  if (size <= lower_.rows()) return;
  const Index capacity = compute_padded_stride<Real>(size + size_ / 4);
  Eigen::MatrixX<Real> enlarged(capacity, capacity);
  for (Index j = 0; j < size_; ++j) {
    enlarged.col(j).segment(j, size_ - j) = lower_.col(j).segment(j, size_ - j);
  }
  lower_.swap(enlarged);
}

template <class Real>
Real Cholesky<Real>::compute_pivot(Real schur_complement, Real diagonal) const {
  if constexpr (std::is_same_v<Real, float>) {
    // A negative Schur complement is rounding error, so its magnitude is a suitable damping.
    return std::sqrt(std::abs(schur_complement) + kRelativeDamping * std::abs(diagonal) +
                     kAbsoluteDamping);
  } else {
    const double threshold =
        kRelativeAliasingTolerance * std::abs(diagonal) + kAbsoluteAliasingTolerance + tolerance_;
    return schur_complement > threshold ? std::sqrt(schur_complement) : 0;
  }
}

// For the enlarged matrix [A B; B' C], the new rows of the factor are [Y' M], where L Y = B and
// M M' = C - Y'Y. `border` is transformed from [B; C] to their transpose [Y; M'].
template <class Real>
void Cholesky<Real>::append_columns(Lanes<Real> border) {
  const Index old_size = size_;
  const Index added_count = border.length - old_size;
  reserve_capacity(border.length);
  simd::get_algebra_kernels<Real>().solve_lower(lower_.data(), lower_.rows(), old_size,
                                                border.width, border.data);
  for (int lane = 0; lane < added_count; ++lane) factor_border_row(border, lane);
  size_ = border.length;
  for (Index j = 0; j < size_; ++j) {
    std::copy_n(border.get_row(0, j), added_count, &lower_(old_size, j));
  }
}

// Replaces row `lane` of C by that of M', given the earlier rows of `border`.
template <class Real>
void Cholesky<Real>::factor_border_row(Lanes<Real> border, int lane) const {
  const Index row_index = size_ + lane;
  Real* row = border.get_row(0, row_index);
  const Real diagonal = row[lane];
  if (border.width == 1) {
    subtract_earlier_rows<1>(border.data, row_index, lane);
  } else {
    subtract_earlier_rows<kLanes<Real>>(border.data, row_index, lane);
  }
  const Real pivot = compute_pivot(row[lane], diagonal);
  for (int k = 0; k < border.width; ++k) row[k] = k > lane && pivot != 0 ? row[k] / pivot : 0;
  row[lane] = pivot;
}

// Let u be the removed column of L below its diagonal, and T the trailing block. The new trailing
// block is the factor of T T' + u u', which Givens rotations compute by eliminating u.
template <class Real>
void Cholesky<Real>::remove_column(Index position) {
  Eigen::VectorX<Real> removed_column = lower_.col(position).head(size_);
  --size_;
  for (Index j = 0; j < position; ++j) {
    Real* column = lower_.col(j).data();
    std::copy(column + position + 1, column + size_ + 1, column + position);
  }
  for (Index j = position; j < size_; ++j) {
    const Real* old_column = &lower_(j + 1, j + 1);
    Real* u = &removed_column[j + 1];
    const Real radius = std::sqrt(old_column[0] * old_column[0] + u[0] * u[0]);
    const Real cosine = old_column[0] / radius;
    const Real sine = u[0] / radius;
    simd::get_algebra_kernels<Real>().apply_rotation(old_column, &lower_(j, j), u, size_ - j,
                                                     cosine, sine);
  }
}

template <class Real>
Vector Cholesky<Real>::solve(VectorIn right_side) const {
  const auto& kernels = simd::get_algebra_kernels<Real>();
  Eigen::VectorX<Real> x = right_side.cast<Real>();
  kernels.solve_lower(lower_.data(), lower_.rows(), size_, 1, x.data());
  kernels.solve_lower_transposed(lower_.data(), lower_.rows(), size_, x.data());
  return x.template cast<double>();
}

template <class Real>
Matrix Cholesky<Real>::compute_inverse() const {
  Matrix inverse(size_, size_);
  for (Index k = 0; k < size_; ++k) {
    check_cancelled();
    inverse.col(k) = solve(Vector::Unit(size_, k));
  }
  return inverse;
}

template class Cholesky<float>;
template class Cholesky<double>;

}  // namespace fcr
