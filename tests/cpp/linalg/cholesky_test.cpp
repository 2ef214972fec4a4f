#include "linalg/cholesky.hpp"

#include "linalg/fixtures.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("Cholesky solves the reduced system after each column removal") {
  const Matrix x = make_random_matrix(200, 53, 8);
  const Matrix gram = multiply_matrices(x.transpose(), x) / x.rows();
  Cholesky<double> factor_f64(gram);
  Cholesky<float> factor_f32(gram);
  std::vector<int> columns = make_index_range(x.cols());
  for (const int position : {52, 0, 17, 17, 40}) {
    factor_f64.remove_column(position);
    factor_f32.remove_column(position);
    columns.erase(columns.begin() + position);
    const Vector expected = make_random_matrix(std::ssize(columns), 1, 9);
    const Vector right_side =
        multiply_matrices(select_principal_submatrix(gram, columns), expected);
    check_close(factor_f64.solve(right_side), expected, 1e-13, "float64");
    check_close(factor_f32.solve(right_side), expected, 1e-4, "float32");
  }
}

TEST_CASE("Cholesky reports a duplicate column as aliased in float64, and damps it in float32") {
  const Matrix singular = Matrix::Constant(2, 2, 4);
  const Vector right_side = Vector::Constant(2, 8);

  const Cholesky<double> factor_f64(singular);
  CHECK_FALSE(factor_f64.is_aliased(0));
  CHECK(factor_f64.is_aliased(1));
  check_close(factor_f64.solve(right_side), 2 * Vector::Unit(2, 0), 1e-15);

  const Cholesky<float> factor_f32(singular);
  CHECK_FALSE(factor_f32.is_aliased(1));
  check_close(multiply_matrices(singular, factor_f32.solve(right_side)), right_side, 1e-4);
}

}  // namespace
}  // namespace fcr::tests
