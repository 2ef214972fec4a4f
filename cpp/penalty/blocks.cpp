#include "penalty/blocks.hpp"

#include <set>

namespace fcr {

Blocks::Blocks(const IntVector& groups, const Vector& factors) {
  const auto is_grouped = [&](int j) {
    return groups[j] >= 0 && factors[j] > 0 && factors[j] < kInfinity;
  };
  std::vector<std::vector<int>> members(groups.maxCoeff() + 1);
  for (int j = 0; j < groups.size(); ++j) {
    if (is_grouped(j)) members[groups[j]].push_back(j);
  }
  for (int j = 0; j < groups.size(); ++j) {
    if (!is_grouped(j)) {
      if (factors[j] < kInfinity) add_block({&j, 1});
    } else if (members[groups[j]].front() == j) {
      add_block(members[groups[j]]);
    }
  }
}

Index count_blocks(Columns columns, const IntVector& groups) {
  std::set<int> keys;
  for (const int j : columns) keys.insert(groups[j] >= 0 ? groups[j] : -1 - j);
  return std::ssize(keys);
}

}  // namespace fcr
