#include "models/buckley_james/duplicate_columns.hpp"

#include <algorithm>

#include "support.hpp"

namespace fcr::tests {
namespace {

using buckley_james::DuplicateColumns;

// Columns 3 and 5 are affine functions of column 0, and column 4 nearly equals column 1. Columns 6
// and 7 are constant. Column 8 equals column 2, except in row 0.
Matrix make_matrix_with_duplicates() {
  Matrix X = make_random_matrix(30, 9, 1);
  X.col(3) = 5 - 2 * X.col(0).array();
  X.col(4) = X.col(1) + 1e-6 * X.col(4);
  X.col(5) = X.col(0);
  X.middleCols(6, 2).setOnes();
  X.col(8).tail(29) = X.col(2).tail(29);
  return X;
}

struct DuplicateProblem {
  DuplicateColumns find_duplicates(const Vector& weights, const Vector& factors) const {
    const Vector std_devs = design->compute_std_devs(1, [&](Index) { return weights; });
    return {*design, make_index_range(9), weights / weights.sum(), factors, std_devs};
  }

  const Matrix X = make_matrix_with_duplicates();
  const std::shared_ptr<Design> design =
      make_dense_design(X.data(), 30, 9, 1, 30, Vector::Ones(30));
};

std::vector<int> get_sorted_redundant_columns(const DuplicateColumns& duplicates) {
  std::vector<int> columns = duplicates.get_redundant_columns();
  std::ranges::sort(columns);
  return columns;
}

TEST_CASE("duplicates are the affine copies of a column on the rows of positive weight") {
  const DuplicateProblem problem;
  Vector weights = Vector::Ones(30);
  CHECK(get_sorted_redundant_columns(problem.find_duplicates(weights, Vector::Ones(9))) ==
        std::vector{3, 5});
  weights[0] = 0;
  CHECK(get_sorted_redundant_columns(problem.find_duplicates(weights, Vector::Ones(9))) ==
        std::vector{3, 5, 8});
}

TEST_CASE("a coefficient is divided equally among duplicates, with the same fitted values") {
  const DuplicateProblem problem;
  const Coefficients model{{0, 1}, Vector{{3, 7}}};
  const Coefficients actual =
      problem.find_duplicates(Vector::Ones(30), Vector::Ones(9)).distribute_coefficients(model);
  CHECK(actual.columns == std::vector{0, 3, 5, 1});
  check_close(actual.values, Vector{{1, -1, 1, 7}}, 1e-13);
  check_close(problem.design->multiply_vector(actual.columns, actual.values),
              problem.design->multiply_vector(model.columns, model.values), 1e-13);
}

TEST_CASE("only the duplicates with the lowest penalty factor receive a coefficient") {
  const DuplicateProblem problem;
  Vector factors = Vector::Ones(9);
  factors[0] = 2;
  const DuplicateColumns duplicates = problem.find_duplicates(Vector::Ones(30), factors);
  CHECK(get_sorted_redundant_columns(duplicates) == std::vector{0, 5});
  const Coefficients actual = duplicates.distribute_coefficients({{3}, Vector::Constant(1, 4)});
  CHECK(actual.columns == std::vector{3, 5});
  check_close(actual.values, Vector{{2, -2}}, 1e-13);
}

}  // namespace
}  // namespace fcr::tests
