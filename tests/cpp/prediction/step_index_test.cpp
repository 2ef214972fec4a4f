#include "prediction/step_index.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

void check_step_counts(const Vector& locations) {
  std::vector<double> queries{-kInfinity, -1e300, 0, 1e300, kInfinity};
  for (const double location : locations) {
    queries.push_back(std::nextafter(location, -kInfinity));
    queries.push_back(location);
    queries.push_back(std::nextafter(location, kInfinity));
  }
  const StepIndex index(locations);
  std::vector<Index> actual;
  std::vector<Index> expected;
  for (const double query : queries) {
    actual.push_back(index.count_steps_up_to(query));
    expected.push_back((locations.array() <= query).count());
  }
  CHECK(actual == expected);
}

TEST_CASE("StepIndex matches a linear count on heavy-tailed locations") {
  Vector locations = make_random_matrix(200, 1, 1).cwiseInverse();
  std::sort(locations.begin(), locations.end());
  check_step_counts(locations);
}

TEST_CASE("StepIndex matches a linear count on degenerate locations") {
  check_step_counts(Vector());
  check_step_counts(Vector::Constant(1, 3));
  check_step_counts(Vector{{2, 2, 2}});
  check_step_counts(Vector{{-1e308, 0, 0, 1e308}});
}

}  // namespace
}  // namespace fcr::tests
