#include "linalg/lane_groups.hpp"

#include "linalg/fixtures.hpp"

namespace fcr::tests {
namespace {

TEST_CASE_FIXTURE(WideDesignFixture, "copy_transposed returns the standardized columns as rows") {
  // The last lane group has a single column.
  const std::vector<int> columns{44, 0, 7, 8, 9, 30, 21, 2, 13};
  Matrix expected(std::ssize(columns), kRowCount);
  for (Index k = 0; k < expected.rows(); ++k) {
    const int j = columns[k];
    expected.row(k) = (x.col(j).array() - design->get_centers()[j]) / design->get_scales()[j];
  }
  check_close(copy_transposed(*design, columns), expected, 1e-14);
}

}  // namespace
}  // namespace fcr::tests
