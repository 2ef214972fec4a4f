#pragma once

#include <cmath>

#include "support.hpp"

namespace fcr::tests {

// Right-censored rows in three strata. Times are integers, and a tenth of the weights are 0.
struct RandomOutcome {
  RandomOutcome(Index row_count, int max_time, bool has_delayed_entry)
      : start(row_count), stop(row_count), strata(row_count), event(row_count), weights(row_count) {
    const Matrix uniform = (make_random_matrix(row_count, 5, 11).array() + 1) / 2;
    for (Index i = 0; i < row_count; ++i) {
      stop[i] = 1 + std::floor(uniform(i, 0) * max_time);
      start[i] = has_delayed_entry ? std::floor(uniform(i, 1) * stop[i]) : -kInfinity;
      strata[i] = static_cast<int>(3 * uniform(i, 2));
      event[i] = uniform(i, 3) < 0.6;
      weights[i] = std::max(uniform(i, 4) - 0.1, 0.0);
    }
  }

  bool is_at_risk(Index row, int stratum, double time) const {
    return strata[row] == stratum && start[row] < time && time <= stop[row];
  }

  double sum_at_risk_weights(int stratum, double time) const {
    double sum = 0;
    for (Index i = 0; i < weights.size(); ++i) {
      if (is_at_risk(i, stratum, time)) sum += weights[i];
    }
    return sum;
  }

  // The product of 1 - d(u) / R(u) over u <= time, where d counts the rows marked in `is_failure`.
  double compute_product_limit(const Flags& is_failure, int stratum, double time) const {
    double product = 1;
    for (int u = 1; u <= time; ++u) {
      double failure_weight = 0;
      for (Index i = 0; i < weights.size(); ++i) {
        if (is_failure[i] && strata[i] == stratum && stop[i] == u) failure_weight += weights[i];
      }
      if (failure_weight > 0) product *= 1 - failure_weight / sum_at_risk_weights(stratum, u);
    }
    return product;
  }

  Vector start;
  Vector stop;
  IntVector strata;
  Flags event;
  Vector weights;
};

}  // namespace fcr::tests
