#include "linalg/outer_products.hpp"

#include <algorithm>

#include "runtime/job.hpp"
#include "simd/dispatch.hpp"

namespace fcr {

// The kernel treats kBlockSize consecutive rows of a column of `matrix` as one lane row. Each call
// updates one square block, which stays in the cache.
void add_outer_products(Matrix& matrix, Lanes<const double> u, double factor) {
  constexpr int kBlockSize = kLanes<double>;
  const auto& kernels = simd::get_algebra_kernels<double>();
  const Index row_count = matrix.rows();
  Matrix vectors = Matrix::Zero(row_count, u.width);
  for (int k = 0; k < u.width; ++k) vectors.col(k).head(u.length) = u.get_vector(k);
  const Matrix scaled_vectors = factor * vectors;

  for (Index j = 0; j < u.length; j += kBlockSize) {
    const double* slices[kLanes<double>];
    for (int k = 0; k < u.width; ++k) slices[k] = &vectors(j, k);
    const simd::Tile<double> tile{slices, u.width, std::min<Index>(kBlockSize, u.length - j)};
    for (Index i = 0; i < row_count; i += kBlockSize) {
      kernels.accumulate_combination(tile, kBlockSize, &scaled_vectors(i, 0), &matrix(i, j),
                                     row_count);
    }
  }
}

Matrix compute_outer_product_sum(MatrixIn vectors) {
  const Index size = vectors.rows();
  if (size == 0) return {};
  Matrix sum = Matrix::Zero(round_up(size, kLanes<double>), size);
  for (Index first = 0; first < vectors.cols(); first += kLanes<double>) {
    check_cancelled();
    const Index count = std::min<Index>(kLanes<double>, vectors.cols() - first);
    add_outer_products(sum, pack_into_lanes<double>(vectors.middleCols(first, count)), 1);
  }
  return sum.topRows(size);
}

}  // namespace fcr
