#include "linalg/gram.hpp"

#include "linalg/fixtures.hpp"

namespace fcr::tests {
namespace {

void check_column_updates(Gram<float> gram, const Matrix& expected_gram) {
  gram.append_columns(make_index_range(20));
  gram.retain_columns(std::vector{1, 5, 19});
  gram.append_columns(std::vector{44, 30});
  const std::vector<int> expected_columns{1, 5, 19, 44, 30};
  CHECK(gram.get_columns() == expected_columns);
  check_close(gram.get_matrix().cast<double>(),
              select_principal_submatrix(expected_gram, expected_columns), 1e-6);
}

TEST_CASE_FIXTURE(WideDesignFixture, "Gram equals Z'WZ after columns are appended and removed") {
  check_column_updates(Gram<float>(*design, make_weight_operator<float>()), expected_gram);
}

TEST_CASE_FIXTURE(WideDesignFixture, "a borrowed Gram equals Z'WZ without reading the design") {
  Gram<float> full_gram(*design, make_weight_operator<float>());
  full_gram.append_columns(make_index_range(kColumnCount));
  const double pass_count = design->get_pass_count();
  check_column_updates(Gram<float>(&full_gram), expected_gram);
  CHECK(design->get_pass_count() == pass_count);
}

}  // namespace
}  // namespace fcr::tests
