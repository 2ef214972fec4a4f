#pragma once

// Parametric error distributions: those of the lognormal, log-logistic and Weibull accelerated
// failure time models.

#include "types.hpp"

namespace fcr {

enum class DistributionFamily { kNormal, kLogistic, kExtremeValue };

// A standard distribution at one point. `cdf` and `survival` each have full relative precision.
struct DistributionValues {
  double cdf;
  double survival;
  double density;
  double density_derivative;
};

DistributionValues evaluate_standard_distribution(DistributionFamily family, double z);

// The distribution of x where z = inverse_scale * x - shift is standard. All three families have
// log-concave densities, so the censored log likelihood is concave in (shift, inverse_scale).
struct LocationScaleDistribution {
  double standardize_value(double x) const { return inverse_scale * x - shift; }
  double unstandardize_value(double z) const { return (z + shift) / inverse_scale; }

  DistributionFamily family;
  double shift;
  double inverse_scale;
};

// Fits each family by maximum likelihood to values in [lower, upper], with frequency `weights`.
// Returns the normal fit, unless another has a clearly higher likelihood.
LocationScaleDistribution fit_location_scale_distribution(VectorIn lower, VectorIn upper,
                                                          VectorIn weights);

}  // namespace fcr
