#include "linalg/covariance_cache.hpp"

#include <algorithm>

namespace fcr {
namespace {

// On wide data the cache would grow to p x p. So it is cleared on a miss if its size exceeds twice
// the number of requested columns by more than this.
constexpr Index kMaxSurplusColumnCount = 256;

// Overwrites each vector z with weights * (z - the weighted mean of z).
template <int Width>
void center_and_weight_lanes(Lanes<double> z, const Vector& weights, double total_weight) {
  using Row = Eigen::Array<double, Width, 1>;
  Eigen::Map<Eigen::Array<double, Width, Eigen::Dynamic>> values(z.data, Width, z.length);
  Row means = Row::Zero();
  for (Index i = 0; i < z.length; ++i) means += weights[i] * values.col(i);
  means /= total_weight;
  for (Index i = 0; i < z.length; ++i) values.col(i) = weights[i] * (values.col(i) - means);
}

// W = diag(w) - w w' / sum(w)
LinearOperator<double> make_covariance_operator(const Vector& weights) {
  return [&weights, total_weight = weights.sum()](Lanes<double> z) {
    if (z.width == 1) {
      center_and_weight_lanes<1>(z, weights, total_weight);
    } else {
      center_and_weight_lanes<kLanes<double>>(z, weights, total_weight);
    }
  };
}

}  // namespace

CovarianceCache::CovarianceCache(const Design& design, const Vector& weights)
    : gram_(design, make_covariance_operator(weights)) {}

Matrix CovarianceCache::get_matrix(Columns columns) {
  const auto is_cached = [&](int j) { return position_by_column_.contains(j); };
  if (!std::ranges::all_of(columns, is_cached)) load_columns(columns);
  std::vector<Index> positions;
  for (const int j : columns) positions.push_back(position_by_column_[j]);
  const Index count = std::ssize(columns);
  return Matrix::NullaryExpr(count, count, [&](Index a, Index b) {
    return gram_.get_storage()(positions[a], positions[b]);
  });
}

void CovarianceCache::load_columns(Columns columns) {
  if (gram_.get_size() > 2 * std::ssize(columns) + kMaxSurplusColumnCount) {
    gram_.retain_columns({});
    position_by_column_.clear();
  }
  std::vector<int> uncached;
  for (const int j : columns) {
    const Index next_position = std::ssize(position_by_column_);
    const bool is_new = position_by_column_.try_emplace(j, next_position).second;
    if (is_new) uncached.push_back(j);
  }
  gram_.append_columns(uncached);
}

}  // namespace fcr
