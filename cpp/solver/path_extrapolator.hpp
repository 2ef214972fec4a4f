#pragma once

#include "solver/path_segment.hpp"

namespace fcr {

// Predicts the solution at the next lambda from the last few, as polynomials in s = l1 + l2. The
// columns of each solution must be ascending, as they are where there are no groups.
class PathExtrapolator {
 public:
  // The number of solutions that it keeps.
  static constexpr int kCapacity = 3;

  // Stores a lane's coefficients, and discards the solutions that are not at a larger s.
  void add_solution(const PathSegment& segment, int lane);

  bool is_empty() const { return points_.empty(); }
  // Of the last solution, or 0 if there is none.
  Index get_nonzero_count() const { return is_empty() ? 0 : points_.back().coef.values.size(); }

  bool is_predictable(const PathSegment& segment, int lane) const;
  // Requires is_predictable. The prediction has the columns of the last solution.
  Coefficients predict_solution(const PathSegment& segment, int lane) const;

 private:
  struct Point {
    double position;  // s
    Coefficients coef;
  };

  Vector predict_change(double position) const;

  std::vector<Point> points_;  // by descending position
};

}  // namespace fcr
