#include "survival/score_groups.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("group_by_score splits at the largest gaps, within strata") {
  const Vector scores{{5.1, 0, 9, 0.1, 5, 0.2, 3, 1, 1}};
  const IntVector strata{{0, 0, 0, 0, 0, 0, 2, 2, 2}};
  const auto compute_groups = [&](double min_weight) {
    return group_by_score(scores, Vector::Ones(9), strata, IntVector::Constant(3, 3), min_weight);
  };
  CHECK(compute_groups(1) == IntVector{{1, 0, 2, 0, 1, 0, 1, 0, 0}});
  CHECK(compute_groups(2) == IntVector{{1, 0, 1, 0, 1, 0, 0, 0, 0}});
}

}  // namespace
}  // namespace fcr::tests
