#include "design/column_cache.hpp"

#include "runtime/job.hpp"
#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("ColumnCache loads each column once under concurrent requests") {
  constexpr int kRowCount = 700;
  constexpr int kColumnCount = 60;
  std::atomic<Index> loaded_value_count = 0;
  // Each value is its index in column-major order.
  const auto write_indices = [&](Columns columns, Index begin, Index count, float* const* out) {
    for (Index k = 0; k < std::ssize(columns); ++k) {
      std::iota(out[k] + begin, out[k] + begin + count, columns[k] * kRowCount + begin);
      loaded_value_count += count;
    }
  };
  const ColumnCache<float> cache(kRowCount, kColumnCount, write_indices);
  CHECK(cache.load_columns(std::vector{9, 4}) == std::vector{4, 9});
  CHECK(cache.load_columns(std::vector{4, 5}) == std::vector{5});

  const Job job(16, [](const Progress&) {});
  parallel_for(kColumnCount, [&](Index j) { cache.load_columns(make_index_range(j + 1)); });
  CHECK(loaded_value_count == kRowCount * kColumnCount);
  std::vector<float> expected(kRowCount);
  for (int j = 0; j < kColumnCount; ++j) {
    std::iota(expected.begin(), expected.end(), j * kRowCount);
    CHECK(std::equal(expected.begin(), expected.end(), cache.get_column(j)));
  }
}

}  // namespace
}  // namespace fcr::tests
