#include "data_checks/target_leakage.hpp"

#include "data_checks/fixtures.hpp"

namespace fcr::tests {
namespace {

struct LeakageFixture : NoiseFixture {
  Vector times = make_random_matrix(kRowCount, 1, 22).array() + 2;
  Flags has_event = make_random_matrix(kRowCount, 1, 23).array() > 0;

  std::vector<int> find_time_columns() const {
    return find_time_leakage(*make_design(), times, weights);
  }

  std::vector<int> find_event_columns() const {
    return find_event_leakage(*make_design(), has_event, weights);
  }
};

TEST_CASE_FIXTURE(LeakageFixture, "noise and constant columns are not leakage") {
  x.col(2).setConstant(1);
  CHECK(find_time_columns().empty());
  CHECK(find_event_columns().empty());
}

TEST_CASE_FIXTURE(LeakageFixture, "increasing and decreasing functions of time are leakage") {
  times.head(20).setConstant(2);
  x.col(1) = 365.25 * times;
  x.col(4) = times.array().log();
  x.col(6) = -times;
  CHECK(find_time_columns() == std::vector{1, 4, 6});
}

TEST_CASE_FIXTURE(LeakageFixture, "a coarse step function of time is not leakage") {
  x.col(1) = (times.array() > 2).cast<double>();
  CHECK(find_time_columns().empty());
}

TEST_CASE_FIXTURE(LeakageFixture, "one inversion refutes time leakage unless its row is ignored") {
  // This row is not among the sampled pairs, so only the full scan reads it.
  constexpr Index kRow = 80;
  x.col(1) = times;
  x(kRow, 1) = -5;
  CHECK(find_time_columns().empty());

  weights[kRow] = 0;
  CHECK(find_time_columns() == std::vector{1});

  weights[kRow] = 1;
  times[kRow] = kInfinity;
  CHECK(find_time_columns() == std::vector{1});
}

TEST_CASE_FIXTURE(LeakageFixture, "a value that is exclusive to either outcome is leakage") {
  x.col(0) = has_event.cast<double>();
  x.col(3) = has_event.select(x.col(3), -99);
  x.col(5) = has_event.select(7, x.col(5));
  CHECK(find_event_columns() == std::vector{0, 3, 5});
}

TEST_CASE_FIXTURE(LeakageFixture, "one mismatch refutes event leakage unless its weight is 0") {
  constexpr Index kRow = kRowCount - 1;
  x.col(0) = has_event.cast<double>();
  x(kRow, 0) = 1 - x(kRow, 0);
  CHECK(find_event_columns().empty());
  weights[kRow] = 0;
  CHECK(find_event_columns() == std::vector{0});
}

TEST_CASE_FIXTURE(LeakageFixture, "a match on few rows is attributed to chance") {
  has_event.head(5).setConstant(true);
  has_event.segment(5, 5).setConstant(false);
  x.col(0) = has_event.cast<double>();
  x.col(1) = times;
  weights.tail(kRowCount - 10).setZero();
  CHECK(find_time_columns().empty());
  CHECK(find_event_columns().empty());
}

}  // namespace
}  // namespace fcr::tests
