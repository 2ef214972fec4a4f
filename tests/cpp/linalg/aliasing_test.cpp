#include "linalg/aliasing.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("null directions involve exactly the linearly dependent columns") {
  Matrix x = make_random_matrix(50, 20, 10);
  x.col(11) = x.col(2) - 3 * x.col(9);
  x.col(15).setZero();
  const std::vector<Vector> directions = find_null_directions(multiply_matrices(x.transpose(), x));
  CHECK(directions.size() == 2);
  for (const Vector& direction : directions) {
    check_close(multiply_matrices(x, direction), Vector::Zero(x.rows()), 1e-12);
  }
  const Flags is_involved = mark_involved_columns(directions, x.cols(), 1e-6);
  CHECK(is_involved.count() == 4);
  for (const int j : {2, 9, 11, 15}) CHECK(is_involved[j]);
}

TEST_CASE("find_null_directions treats curvature below the tolerance as zero") {
  Matrix matrix = Matrix::Identity(3, 3);
  matrix(1, 1) = 1e-6;
  CHECK(find_null_directions(matrix).empty());
  const std::vector<Vector> directions = find_null_directions(matrix, 1e-5);
  REQUIRE(directions.size() == 1);
  check_close(directions[0].cwiseAbs(), Vector::Unit(3, 1), 1e-15);
}

}  // namespace
}  // namespace fcr::tests
