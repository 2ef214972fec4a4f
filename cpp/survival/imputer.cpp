#include "survival/imputer.hpp"

namespace fcr {

int find_censored_side(const Intervals& intervals) {
  bool is_right_only = true;
  bool is_left_only = true;
  for (Index i = 0; i < intervals.weights.size(); ++i) {
    const bool is_ignored = (intervals.weights[i] == 0) | intervals.is_exact(i);
    const bool is_unbounded_below = intervals.lower[i] == -kInfinity;
    const bool is_unbounded_above = intervals.upper[i] == kInfinity;
    is_right_only &= is_ignored | (is_unbounded_above & !is_unbounded_below);
    is_left_only &= is_ignored | (is_unbounded_below & !is_unbounded_above);
  }
  if (is_right_only) return 1;
  return is_left_only ? -1 : 0;
}

std::unique_ptr<Imputer> make_imputer(const Intervals& intervals) {
  const int side = find_censored_side(intervals);
  return side != 0 ? make_kaplan_meier_imputer(intervals, side) : make_turnbull_imputer(intervals);
}

}  // namespace fcr
