#pragma once

#include <algorithm>

#include "survival/imputer.hpp"

namespace fcr::buckley_james {

// The centered response. Each row's value lies in (lower, upper].
struct Response {
  Response(VectorIn raw_lower, VectorIn raw_upper, VectorIn weights);

  double compute_left_censored_weight(const Vector& weights) const;
  double compute_right_censored_weight(const Vector& weights) const;
  // The total weight, minus that of the rows censored on the more common side.
  double compute_informative_weight(const Vector& weights) const;

  Vector lower;
  Vector upper;
  double center;         // the weighted mean of one finite bound per row
  double std_dev;        // the standard deviation of those bounds
  double tie_tolerance;  // residuals closer than this are tied
};

// m / (m - k) for m informative rows and k parameters, with m - k at least 1.
inline double compute_small_sample_factor(double informative_weight, double parameter_count) {
  return 1 + parameter_count / std::max(informative_weight - parameter_count, 1.0);
}

// The response under the row weights of the full data, a fold or a resample.
struct WeightedResponse {
  WeightedResponse(const Response& response, VectorIn weights);
  WeightedResponse(const WeightedResponse&) = delete;

  // The fraction of the weight that is not censored on the more common side.
  double get_informative_fraction() const {
    return 1 - std::max(left_censored_fraction, right_censored_fraction);
  }

  double total_weight;
  Vector normalized_weights;
  Intervals intervals;
  double left_censored_fraction;
  double right_censored_fraction;
  // normalized_weights, reduced for censored rows: their imputed values partly follow their fitted
  // values, so their residuals respond less to a change in the coefficients.
  Vector information_weights;
  double min_scale;  // residuals below this are treated as rounding error
};

}  // namespace fcr::buckley_james
