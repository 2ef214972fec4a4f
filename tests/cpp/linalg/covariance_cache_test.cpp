#include "linalg/covariance_cache.hpp"

#include "linalg/fixtures.hpp"

namespace fcr::tests {
namespace {

TEST_CASE_FIXTURE(WideDesignFixture, "CovarianceCache reads the design for new columns only") {
  CovarianceCache cache(*design, weights);
  const auto check_request = [&](const std::vector<int>& columns) {
    check_close(cache.get_matrix(columns), select_principal_submatrix(expected_gram, columns),
                1e-13);
  };
  check_request({40, 3, 9});
  check_request({9, 12, 40});
  const double pass_count = design->get_pass_count();
  check_request({12, 3});
  CHECK(design->get_pass_count() == pass_count);
}

TEST_CASE_FIXTURE(WideDesignFixture, "CovarianceCache centers the columns by its own weights") {
  Vector fold_weights = weights;
  fold_weights.head(8).setZero();
  Matrix centered = z;
  for (Index j = 0; j < kColumnCount; ++j) {
    centered.col(j).array() -= fold_weights.dot(z.col(j)) / fold_weights.sum();
  }
  const Matrix expected =
      multiply_matrices(centered.transpose() * fold_weights.asDiagonal(), centered);
  CovarianceCache cache(*design, fold_weights);
  check_close(cache.get_matrix(make_index_range(kColumnCount)), expected, 1e-13);
}

}  // namespace
}  // namespace fcr::tests
