#pragma once

#include <unordered_map>

#include "linalg/gram.hpp"

namespace fcr {

// Caches the weighted cross products sum_i w[i] (z[i][j] - mean[j]) (z[i][k] - mean[k]), since a
// path requests mostly the same columns at each point. They are covariances if w sums to 1.
class CovarianceCache {
 public:
  // `design` and `weights` must outlive this object.
  CovarianceCache(const Design& design, const Vector& weights);

  Matrix get_matrix(Columns columns);

 private:
  void load_columns(Columns columns);

  Gram<double> gram_;
  std::unordered_map<int, Index> position_by_column_;  // in `gram_`
};

}  // namespace fcr
