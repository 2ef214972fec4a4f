#include "linalg/lane_groups.hpp"

#include <algorithm>

namespace fcr {

Matrix copy_transposed(const Design& design, Columns columns) {
  Matrix transposed(std::ssize(columns), design.get_row_count());
  for_each_lane_group<double>(design, columns, 0, [&](Index begin, Index end, Lanes<double> z) {
    for (Index i = 0; i < z.length; ++i) {
      std::copy_n(z.get_row(0, i), end - begin, &transposed(begin, i));
    }
  });
  return transposed;
}

}  // namespace fcr
