#pragma once

#include <cmath>

#include "types.hpp"

namespace fcr {

// Returns `count` log-spaced values from `first` down to `first * min_ratio`. If `first` is not
// positive, no penalty changes the solution, and the grid is {0}.
inline Vector make_geometric_grid(double first, double min_ratio, Index count) {
  if (!(first > 0)) return Vector::Zero(1);
  return Vector::NullaryExpr(count, [&](Index k) {
    return k == 0 ? first : first * std::pow(min_ratio, static_cast<double>(k) / (count - 1));
  });
}

}  // namespace fcr
