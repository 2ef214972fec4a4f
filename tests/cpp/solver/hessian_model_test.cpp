#include "solver/hessian_model.hpp"

#include "linalg/fixtures.hpp"

namespace fcr::tests {
namespace {

TEST_CASE_FIXTURE(WideDesignFixture, "the Cholesky and Woodbury models invert Z'WZ + diag(ridge)") {
  constexpr Index kFirstBatchSize = 26;
  constexpr Index kRemovedPosition = 7;
  const Vector ridge = Vector::LinSpaced(kColumnCount, 0.1, 1);
  const Matrix hessian = expected_gram + Matrix(ridge.asDiagonal());
  const std::unique_ptr<HessianModel> models[] = {
      make_cholesky_model(*design, make_weight_operator<float>()),
      make_woodbury_model(*design, make_weight_operator<double>()),
  };
  for (const auto& model : models) {
    std::vector<int> columns = make_index_range(kColumnCount);
    model->append_columns(Columns(columns).first(kFirstBatchSize), ridge.head(kFirstBatchSize));
    model->append_columns(columns, ridge.tail(kColumnCount - kFirstBatchSize));
    model->remove_column(columns, kRemovedPosition);
    columns.erase(columns.begin() + kRemovedPosition);

    const Vector expected = make_random_matrix(std::ssize(columns), 1, 13);
    const Vector right_side =
        multiply_matrices(select_principal_submatrix(hessian, columns), expected);
    check_close(model->apply_inverse(columns, right_side), expected, 1e-3);
  }
}

}  // namespace
}  // namespace fcr::tests
