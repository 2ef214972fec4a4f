#pragma once

// The array types and small utilities that the whole core shares.

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace fcr {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using IntVector = Eigen::VectorXi;
using Flags = Eigen::Array<bool, Eigen::Dynamic, 1>;

// Input and output parameters that refer to the caller's storage. A vector binds to a matrix
// parameter as a single column.
using VectorIn = const Eigen::Ref<const Vector>&;
using MatrixIn = const Eigen::Ref<const Matrix>&;
using VectorOut = Eigen::Ref<Vector>;
using MatrixOut = Eigen::Ref<Matrix>;

// Distinct column indices, in any order.
using Columns = std::span<const int>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// A sparse coefficient vector on the standardized scale: values[k] belongs to columns[k].
struct Coefficients {
  std::vector<int> columns;
  Vector values;
};

// Returns 0, 1, ..., count - 1.
inline std::vector<int> make_index_range(Index count) {
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// Returns a view, which must not outlive `values`.
inline Eigen::Map<const Vector> as_vector(const std::vector<double>& values) {
  return {values.data(), std::ssize(values)};
}

// Returns values[indices[0]], values[indices[1]], ...
inline Vector gather_values(VectorIn values, std::span<const int> indices) {
  return Vector::NullaryExpr(std::ssize(indices), [&](Index k) { return values[indices[k]]; });
}

constexpr Index round_up(Index count, Index multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

// Unlike std::max, returns NaN if either argument is NaN.
inline double max_with_nan(double a, double b) { return a >= b || std::isnan(a) ? a : b; }

}  // namespace fcr
