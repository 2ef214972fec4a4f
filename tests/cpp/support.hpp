#pragma once

// Random inputs and comparisons shared by the C++ tests.

#include <doctest/doctest.h>

#include <random>

#include "design/lanes.hpp"

namespace fcr::tests {

// Checks equal shapes, and equal entries within tolerance * (1 + max |expected|). NaN fails.
inline void check_close(const Matrix& actual, const Matrix& expected, double tolerance,
                        const char* description = "") {
  INFO(doctest::String(description));
  REQUIRE(actual.rows() == expected.rows());
  REQUIRE(actual.cols() == expected.cols());
  const double max_error = (actual - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
  CHECK(max_error <= tolerance * (1 + expected.cwiseAbs().maxCoeff()));
}

// Entries are uniform on (-1, 1), and identical on every platform.
inline Matrix make_random_matrix(Index row_count, Index column_count, unsigned seed) {
  std::mt19937 generator(seed);
  Matrix matrix(row_count, column_count);
  for (Index k = 0; k < matrix.size(); ++k) matrix(k) = generator() * 0x1p-31 - 1;
  return matrix;
}

// Returns the first `count` vectors of `lanes` as columns.
template <class Real>
Matrix unpack_lanes(const Lanes<Real>& lanes, Index count) {
  Matrix matrix(lanes.length, count);
  for (Index k = 0; k < count; ++k) matrix.col(k) = lanes.get_vector(k).template cast<double>();
  return matrix;
}

// Avoids Eigen's blocked product, which is slow to compile.
inline Matrix multiply_matrices(const Matrix& left, const Matrix& right) {
  return left.lazyProduct(right);
}

}  // namespace fcr::tests
