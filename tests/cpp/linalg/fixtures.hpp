#pragma once

#include "linalg/lane_groups.hpp"
#include "support.hpp"

namespace fcr::tests {

// Returns matrix[indices, indices].
inline Matrix select_principal_submatrix(const Matrix& matrix, const std::vector<int>& indices) {
  return matrix(indices, indices);
}

// A design with more columns than rows, and its Gram matrix Z' diag(weights) Z.
struct WideDesignFixture {
  static constexpr Index kRowCount = 21;
  static constexpr Index kColumnCount = 45;

  Matrix x = make_random_matrix(kRowCount, kColumnCount, 11);
  Vector weights = (make_random_matrix(kRowCount, 1, 12).array() + 1.5) / kRowCount;
  std::shared_ptr<Design> design =
      make_dense_design(x.data(), kRowCount, kColumnCount, 1, kRowCount, weights);
  Matrix z =
      unpack_lanes(design->copy_columns<double>(make_index_range(kColumnCount)), kColumnCount);
  Matrix expected_gram = multiply_matrices(z.transpose() * weights.asDiagonal(), z);

  // W = diag(weights)
  template <class Real>
  LinearOperator<Real> make_weight_operator() const {
    return [this](Lanes<Real> v) {
      for (int k = 0; k < v.width; ++k) v.get_vector(k).array() *= weights.array().cast<Real>();
    };
  }
};

}  // namespace fcr::tests
