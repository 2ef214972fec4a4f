#include "models/buckley_james/weighted_response.hpp"

#include <cmath>

namespace fcr::buckley_james {
namespace {

// tie_tolerance = kRelativeTieTolerance * std_dev + kCenteringError * |center|
constexpr double kRelativeTieTolerance = 1e-11;
constexpr double kCenteringError = 1e-15;
// min_scale = kMinRelativeScale * std_dev
constexpr double kMinRelativeScale = 1e-5;

// The information in a censored row relative to an exact one, given the fraction censored on its
// side. This empirical curve affects only the rate of convergence, not the fixed points.
double estimate_relative_information(double censored_fraction) {
  constexpr double kMaxInformation = 0.9;
  constexpr double kExponent = 0.8;
  constexpr double kMinObservedFraction = 1e-3;
  const double observed_fraction = std::max(1 - censored_fraction, kMinObservedFraction);
  return kMaxInformation * std::pow(observed_fraction, kExponent);
}

}  // namespace

Response::Response(VectorIn raw_lower, VectorIn raw_upper, VectorIn weights) {
  Vector bounds(weights.size());
  Vector bound_weights(weights.size());
  for (Index i = 0; i < bounds.size(); ++i) {
    const double bound = raw_lower[i] > -kInfinity ? raw_lower[i] : raw_upper[i];
    const bool is_included = (weights[i] > 0) & (bound < kInfinity);
    bounds[i] = is_included ? bound : 0;
    bound_weights[i] = is_included ? weights[i] : 0;
  }
  bound_weights /= bound_weights.sum();
  center = bound_weights.dot(bounds);
  std_dev = std::sqrt(bound_weights.dot((bounds.array() - center).square().matrix()));
  tie_tolerance = kRelativeTieTolerance * std_dev + kCenteringError * std::abs(center);
  lower = raw_lower.array() - center;
  upper = raw_upper.array() - center;
}

double Response::compute_left_censored_weight(const Vector& weights) const {
  return (lower.array() == -kInfinity).select(weights, 0).sum();
}

double Response::compute_right_censored_weight(const Vector& weights) const {
  return (upper.array() == kInfinity).select(weights, 0).sum();
}

double Response::compute_informative_weight(const Vector& weights) const {
  return weights.sum() -
         std::max(compute_left_censored_weight(weights), compute_right_censored_weight(weights));
}

WeightedResponse::WeightedResponse(const Response& response, VectorIn weights)
    : total_weight(weights.sum()),
      normalized_weights(weights / total_weight),
      intervals{response.lower, response.upper, normalized_weights, response.tie_tolerance},
      left_censored_fraction(response.compute_left_censored_weight(normalized_weights)),
      right_censored_fraction(response.compute_right_censored_weight(normalized_weights)),
      information_weights(normalized_weights),
      min_scale(kMinRelativeScale * response.std_dev) {
  const double left_information = estimate_relative_information(left_censored_fraction);
  const double right_information = estimate_relative_information(right_censored_fraction);
  for (Index i = 0; i < normalized_weights.size(); ++i) {
    const double left_factor = response.lower[i] == -kInfinity ? left_information : 1;
    const double right_factor = response.upper[i] == kInfinity ? right_information : 1;
    information_weights[i] *= left_factor * right_factor;
  }
}

}  // namespace fcr::buckley_james
