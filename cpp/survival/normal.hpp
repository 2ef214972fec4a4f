#pragma once

// The standard normal distribution.

#include <cmath>
#include <numbers>

namespace fcr {

inline double compute_normal_density(double z) {
  return std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

// Has full relative precision in the lower tail.
inline double compute_normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double compute_normal_quantile(double probability);

}  // namespace fcr
