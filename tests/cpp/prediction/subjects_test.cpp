#include "prediction/subjects.hpp"

#include <map>
#include <set>

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("for_each_stratum visits each nonempty stratum once, with its subjects") {
  const Subjects subjects{Vector::Zero(5), IntVector{{3, 0, 3, 1, 0}}};
  std::map<int, std::set<int>> visited;
  subjects.for_each_stratum([&](int stratum, std::span<const int> members) {
    CHECK_FALSE(visited.contains(stratum));
    visited[stratum].insert(members.begin(), members.end());
  });
  CHECK(visited == std::map<int, std::set<int>>{{0, {1, 4}}, {1, {3}}, {3, {0, 2}}});
}

}  // namespace
}  // namespace fcr::tests
