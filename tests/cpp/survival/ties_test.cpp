#include "survival/ties.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("merge_near_ties merges equal durations that differ by subtraction error") {
  constexpr Index kRowCount = 120;
  Vector durations(kRowCount);
  for (Index i = 0; i < kRowCount; ++i) {
    const double entry_year = 2040 + i / 12.0;
    const double exit_year = 2040 + (i + 1 + 10 * (i % 5)) / 12.0;
    durations[i] = exit_year - entry_year;
  }
  REQUIRE(durations.head(kRowCount - 5) != durations.tail(kRowCount - 5));
  const MergedTimes merged = merge_near_ties(durations, durations);
  CHECK(merged.first.head(kRowCount - 5) == merged.first.tail(kRowCount - 5));
  CHECK(merged.second == merged.first);
  CHECK(((merged.first - durations).array().abs() <= merged.absolute_tolerance).all());
  CHECK(merged.absolute_tolerance < 1e-11);
}

TEST_CASE("merge_near_ties leaves dense continuous times and infinite times unchanged") {
  const Vector times = 1000 + 1e-3 * make_random_matrix(500, 1, 8).array();
  const Vector infinities = Vector::Constant(500, kInfinity);
  const MergedTimes merged = merge_near_ties(times, infinities);
  CHECK(merged.first == times);
  CHECK(merged.second == infinities);
  CHECK(merge_near_ties(-infinities, infinities).first == -infinities);
}

TEST_CASE("merge_near_ties leaves distinct integers unchanged") {
  const Vector times{{0.1, 4e15, 4e15 + 1, 4e15 + 2}};
  CHECK(merge_near_ties(times, times).first == times);
}

TEST_CASE("merge_near_ties leaves a long run of consecutive float32 values unchanged") {
  const Vector times = Vector::LinSpaced(33, 1, 1 + 32.0 * std::numeric_limits<float>::epsilon());
  CHECK(merge_near_ties(times, times).first == times);
}

}  // namespace
}  // namespace fcr::tests
