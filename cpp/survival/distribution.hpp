#pragma once

#include "types.hpp"

namespace fcr {

// A discrete distribution, such as a nonparametric maximum likelihood estimate (NPMLE).
struct Distribution {
  // Returns E[X | lower < X <= upper] for each pair of bounds, or the bound itself if they are
  // equal. For an interval without mass, returns its point nearest to E[X].
  Vector compute_conditional_means(VectorIn lower, VectorIn upper) const;
  void remove_zero_masses();

  Vector atoms;  // ascending
  Vector masses;
  // If the outermost observation on a side is censored, the NPMLE has mass on an unbounded
  // interval. That mass is placed at the interval's finite end, so these are included in the first
  // and the last of `masses`.
  double lower_tail_mass = 0;
  double upper_tail_mass = 0;
};

}  // namespace fcr
