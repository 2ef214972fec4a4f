#pragma once

#include "types.hpp"

namespace fcr {

// Two times for each row, such as (start, stop) or (lower, upper).
struct MergedTimes {
  Vector first;
  Vector second;
  // A query time t matches one of these if they differ by at most
  // relative_tolerance * |t| + absolute_tolerance.
  double relative_tolerance;
  double absolute_tolerance;
};

// Makes times equal that differ only by floating-point rounding, as `timefix` does in R's survival
// package. Infinite times are unchanged, and distinct integers stay distinct.
//
// The tolerance of a time t is e |t| + min(1e-12 range, 1e-8 |t|). The first term is the precision
// of float64, or of float32 if all times are float32 values. The second is for a time that is the
// difference of two larger numbers.
MergedTimes merge_near_ties(Vector first, Vector second);

}  // namespace fcr
