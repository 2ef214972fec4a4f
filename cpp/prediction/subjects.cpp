#include "prediction/subjects.hpp"

#include <algorithm>

namespace fcr {

void Subjects::for_each_stratum(const std::function<void(int, std::span<const int>)>& body) const {
  std::vector<int> order = make_index_range(get_count());
  const auto get_stratum = [&](int subject) { return strata[subject]; };
  if (!std::ranges::is_sorted(order, {}, get_stratum)) std::ranges::sort(order, {}, get_stratum);
  auto begin = order.begin();
  while (begin != order.end()) {
    const int stratum = get_stratum(*begin);
    const auto end = std::ranges::upper_bound(begin, order.end(), stratum, {}, get_stratum);
    body(stratum, {begin, end});
    begin = end;
  }
}

}  // namespace fcr
