#include "survival/radix_sorter.hpp"

#include <algorithm>

#include "support.hpp"

namespace fcr::tests {
namespace {

void check_matches_stable_sort(RadixSorter& sorter, const Vector& values,
                               RadixSorter::Spacing spacing = RadixSorter::Spacing::kLinear) {
  std::vector<int> expected = make_index_range(values.size());
  std::ranges::stable_sort(expected, {}, [&](int i) { return values[i]; });
  const auto order = sorter.compute_order(values, spacing);
  CHECK(std::vector<int>(order.begin(), order.end()) == expected);
}

TEST_CASE("radix sort matches a stable sort when its buffers are reused at other sizes") {
  RadixSorter sorter;
  for (const Index count : {3000, 0, 1, 2, 3, 100}) {
    CAPTURE(count);
    check_matches_stable_sort(sorter, make_random_matrix(count, 1, 1));
  }
}

TEST_CASE("radix sort keeps equal values in index order") {
  RadixSorter sorter;
  check_matches_stable_sort(sorter, (5 * make_random_matrix(500, 1, 2).array()).floor());
  check_matches_stable_sort(sorter, Vector::Constant(20, 7));
}

TEST_CASE("radix sort orders distinct values that have one key") {
  Vector values = (50 * make_random_matrix(500, 1, 3).array()).floor();
  values[0] = 1e30;
  RadixSorter sorter;
  check_matches_stable_sort(sorter, values);
  check_matches_stable_sort(sorter, Vector{{1e30, 2, 1}});
}

TEST_CASE("radix sort with logarithmic spacing accepts infinities and signed zeros") {
  const Vector values{{3, -kInfinity, 0.0, 1e-300, -0.0, kInfinity, -2, 1e300, 0.0, -1e-9, 3}};
  RadixSorter sorter;
  check_matches_stable_sort(sorter, values, RadixSorter::Spacing::kLogarithmic);
}

}  // namespace
}  // namespace fcr::tests
