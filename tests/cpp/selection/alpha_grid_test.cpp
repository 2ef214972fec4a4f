#include "selection/alpha_grid.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("a geometric grid has a constant ratio between its endpoints") {
  check_close(make_geometric_grid(8, 1.0 / 16, 5), Vector{{8, 4, 2, 1, 0.5}}, 1e-15);
  check_close(make_geometric_grid(8, 1.0 / 16, 1), Vector::Constant(1, 8), 0);
}

TEST_CASE("a geometric grid without a positive first value is a single zero") {
  for (const double first : {0.0, kNaN})
    check_close(make_geometric_grid(first, 0.1, 5), Vector::Zero(1), 0);
}

}  // namespace
}  // namespace fcr::tests
