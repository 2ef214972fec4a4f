#pragma once

// Test matrices with their reference standardization, and the comparison of a Design with that.

#include "design/design.hpp"
#include "support.hpp"

namespace fcr::tests {

inline double compute_weighted_mean(const Vector& values, const Vector& weights) {
  return weights.dot(values) / weights.sum();
}

inline double compute_weighted_std_dev(const Vector& values, const Vector& weights) {
  const Vector squares = (values.array() - compute_weighted_mean(values, weights)).square();
  return std::sqrt(compute_weighted_mean(squares, weights));
}

inline Vector standardize_column(const Vector& values, const Vector& weights) {
  if (values.minCoeff() == values.maxCoeff()) return Vector::Zero(values.size());
  return (values.array() - compute_weighted_mean(values, weights)) /
         compute_weighted_std_dev(values, weights);
}

// One real matrix in each storage format. About half of its values and a quarter of its weights are
// zero. Column 0 is an indicator, column 1 is constant, and column 2 has a large mean.
class RealMatrixFixture {
 public:
  RealMatrixFixture(Index row_count, Index column_count)
      : x(make_random_matrix(row_count, column_count, 1).cwiseMax(0)),
        z(row_count, column_count),
        weights(make_random_matrix(row_count, 1, 2).array().max(-0.5) + 0.5) {
    x.col(0) = x.col(0).cwiseSign();
    x.col(1).setConstant(3);
    x.col(2).array() += 1000;
    x_float32_ = x.cast<float>();
    x = x_float32_.cast<double>();
    x_transposed_ = x.transpose();
    for (Index j = 0; j < column_count; ++j) {
      z.col(j) = standardize_column(x.col(j), weights);
      append_sparse_column(j);
    }
    designs = {
        make_dense_design(x.data(), row_count, column_count, 1, row_count, weights),
        make_dense_design(x_transposed_.data(), row_count, column_count, column_count, 1, weights),
        make_dense_design(x_float32_.data(), row_count, column_count, 1, row_count, weights),
        make_sparse_design(sparse_values_.data(), row_indices_.data(), column_starts_.data(),
                           row_count, column_count, weights),
    };
  }

  Matrix x;
  Matrix z;
  Vector weights;
  std::vector<std::shared_ptr<Design>> designs;  // the last one is sparse

 private:
  void append_sparse_column(Index j) {
    for (Index i = 0; i < x.rows(); ++i) {
      if (x(i, j) == 0) continue;
      sparse_values_.push_back(x(i, j));
      row_indices_.push_back(i);
    }
    column_starts_.push_back(std::ssize(sparse_values_));
  }

  Matrix x_transposed_;
  Eigen::MatrixXf x_float32_;
  std::vector<double> sparse_values_;
  std::vector<std::int32_t> row_indices_;
  std::vector<std::int64_t> column_starts_{0};
};

// One genotype matrix in each storage format. About a tenth of its values are missing. Column 0 is
// entirely missing, and column 1 is constant where it is observed.
class GenotypeFixture {
 public:
  GenotypeFixture(Index column_count, const Vector& weights)
      : z(Matrix::Zero(weights.size(), column_count)),
        genotypes_(weights.size(), column_count),
        all_rows_(weights.size()) {
    const Index row_count = weights.size();
    const Index column_stride = (row_count + 3) / 4;
    const Matrix draws = make_random_matrix(row_count, column_count, 6);
    packed_codes_.resize(column_stride * column_count);
    for (Index j = 0; j < column_count; ++j) {
      for (Index i = 0; i < row_count; ++i) {
        genotypes_(i, j) = make_genotype(draws(i, j), j);
        packed_codes_[j * column_stride + i / 4] |= encode_plink(genotypes_(i, j)) << (i % 4 * 2);
      }
      if (j > 1) z.col(j) = standardize_column(impute_mean(j, weights), weights);
    }
    genotypes_transposed_ = genotypes_.transpose();
    std::iota(all_rows_.begin(), all_rows_.end(), 0);
    designs = {
        make_byte_design(genotypes_.data(), row_count, column_count, 1, row_count, kMissing,
                         weights),
        make_byte_design(genotypes_transposed_.data(), row_count, column_count, column_count, 1,
                         kMissing, weights),
        make_packed_design(packed_codes_.data(), column_stride, column_count, {}, weights),
        make_packed_design(packed_codes_.data(), column_stride, column_count, all_rows_, weights),
    };
  }

  Matrix z;
  std::vector<std::shared_ptr<Design>> designs;

 private:
  static constexpr int kMissing = -9;

  static int make_genotype(double draw, Index column) {
    if (column == 0 || draw < -0.8) return kMissing;
    if (column == 1 || draw > 0.7) return 2;
    return draw > 0 ? 1 : 0;
  }

  static int encode_plink(int genotype) {
    constexpr int kCodeByAlleleCount[] = {3, 2, 0};
    return genotype == kMissing ? 1 : kCodeByAlleleCount[genotype];
  }

  Vector impute_mean(Index column, const Vector& weights) const {
    const Vector values = genotypes_.col(column).cast<double>();
    const Flags is_observed = values.array() != kMissing;
    return is_observed.select(values,
                              compute_weighted_mean(values, is_observed.select(weights, 0)));
  }

  Eigen::MatrixX<std::int8_t> genotypes_;
  Eigen::MatrixX<std::int8_t> genotypes_transposed_;
  std::vector<std::uint8_t> packed_codes_;
  std::vector<std::int64_t> all_rows_;
};

// Compares each kind of product of `design` with that of the dense matrix z[:, columns].
template <class Real>
void check_products(const Design& design, const Matrix& z, const std::vector<int>& columns,
                    Index vector_count, double tolerance) {
  const Index row_count = z.rows();
  const Index column_count = std::ssize(columns);
  Matrix submatrix(row_count, column_count);
  for (Index k = 0; k < column_count; ++k) submatrix.col(k) = z.col(columns[k]);
  const Matrix coef = make_random_matrix(column_count, vector_count, 3);
  const Matrix v = make_random_matrix(row_count, vector_count, 4);
  const Matrix expected_eta = multiply_matrices(submatrix, coef);
  const Matrix expected_sums = multiply_matrices(submatrix.transpose(), v);
  const Matrix expected_squares = multiply_matrices(submatrix.transpose().cwiseAbs2(), v);

  const LaneBuffer<Real> eta(row_count, vector_count);
  const LaneBuffer<Real> sums(column_count, vector_count);
  const LaneBuffer<Real> squares(column_count, vector_count);
  design.multiply(Product<Real>{columns, false, pack_into_lanes<Real>(coef), eta});
  design.multiply(Product<Real>{columns, true, pack_into_lanes<Real>(v), sums, squares});
  check_close(unpack_lanes(eta, vector_count), expected_eta, tolerance, "product");
  check_close(unpack_lanes(sums, vector_count), expected_sums, tolerance, "transposed product");
  check_close(unpack_lanes(squares, vector_count), expected_squares, tolerance, "squares");
  check_close(design.multiply_vector(columns, coef.col(0)), expected_eta.col(0), tolerance,
              "multiply_vector");
  check_close(design.multiply_transposed(columns, v.col(0)), expected_sums.col(0), tolerance,
              "multiply_transposed");
}

}  // namespace fcr::tests
