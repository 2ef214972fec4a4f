#include "survival/time_index.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("TimeIndex ranks times within strata, each of which starts at -infinity") {
  const Vector start{{-kInfinity, 1, -kInfinity, 5, 2}};
  const Vector stop{{4, 2, 2, 5, kInfinity}};
  const TimeIndex index(start, stop, IntVector{{2, 0, 0, 2, 0}});
  CHECK(index.time == std::vector<double>{-kInfinity, 1, 2, kInfinity, -kInfinity, 4, 5});
  CHECK(index.stratum == std::vector<int>{0, 0, 0, 0, 2, 2, 2});
  CHECK(index.start == IntVector{{4, 1, 0, 6, 2}});
  CHECK(index.stop == IntVector{{5, 2, 2, 6, 3}});
  for (Index rank = 0; rank < index.get_rank_count(); ++rank) {
    CHECK(index.is_stratum_start(rank) == (rank == 0 || rank == 4));
  }
}

TEST_CASE("TimeIndex ties only the times that differ by rounding error") {
  const Vector stop{{0.1 + 0.2, 0.3, 0.3 + 1e-11, 1e-300, 2e-300}};
  const TimeIndex index(Vector::Constant(5, -kInfinity), stop, IntVector::Zero(5));
  CHECK(index.stop == IntVector{{3, 3, 4, 1, 2}});
  CHECK(index.time[3] == 0.3);
}

}  // namespace
}  // namespace fcr::tests
