#include "linalg/aliasing.hpp"

#include "linalg/cholesky.hpp"
#include "runtime/job.hpp"

namespace fcr {

// For an aliased column j, the solution of A x = A e_j has x[j] = 0, so x - e_j is a nonzero null
// vector.
std::vector<Vector> find_null_directions(MatrixIn matrix, double tolerance) {
  const Cholesky<double> factor(matrix, tolerance);
  std::vector<Vector> directions;
  for (Index j = 0; j < matrix.cols(); ++j) {
    if (!factor.is_aliased(j)) continue;
    check_cancelled();
    Vector direction = factor.solve(matrix.col(j));
    direction[j] = -1;
    directions.push_back(direction.normalized());
  }
  return directions;
}

Flags mark_involved_columns(const std::vector<Vector>& directions, Index column_count,
                            double threshold) {
  Flags is_involved = Flags::Zero(column_count);
  for (const Vector& direction : directions) {
    is_involved = is_involved || direction.array().abs() > threshold;
  }
  return is_involved;
}

}  // namespace fcr
