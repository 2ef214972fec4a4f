#include "survival/location_scale.hpp"

#include "support.hpp"
#include "survival/normal.hpp"

namespace fcr::tests {
namespace {

constexpr DistributionFamily kFamilies[] = {
    DistributionFamily::kNormal, DistributionFamily::kLogistic, DistributionFamily::kExtremeValue};

double compute_standard_quantile(DistributionFamily family, double probability) {
  if (family == DistributionFamily::kNormal) return compute_normal_quantile(probability);
  if (family == DistributionFamily::kLogistic) return std::log(probability / (1 - probability));
  return std::log(-std::log1p(-probability));
}

TEST_CASE("standard distributions invert their quantiles and match finite differences") {
  constexpr double kStep = 1e-5;
  for (const DistributionFamily family : kFamilies) {
    for (const double probability : {1e-20, 0.1, 0.5, 0.99}) {
      const double z = compute_standard_quantile(family, probability);
      const DistributionValues values = evaluate_standard_distribution(family, z);
      const DistributionValues below = evaluate_standard_distribution(family, z - kStep);
      const DistributionValues above = evaluate_standard_distribution(family, z + kStep);
      CHECK(std::abs(values.cdf / probability - 1) < 1e-12);
      CHECK(std::abs(values.cdf + values.survival - 1) < 1e-15);
      CHECK(std::abs(values.density - (above.cdf - below.cdf) / (2 * kStep)) < 1e-9);
      CHECK(std::abs(values.density_derivative - (above.density - below.density) / (2 * kStep)) <
            1e-9);
    }
  }
}

TEST_CASE("the location-scale fit recovers the family and parameters of censored quantiles") {
  constexpr Index kRowCount = 2000;
  for (const DistributionFamily family : kFamilies) {
    const double censoring_time = 3 + 2 * compute_standard_quantile(family, 0.8);
    Vector lower(kRowCount);
    Vector upper(kRowCount);
    for (Index i = 0; i < kRowCount; ++i) {
      const double value = 3 + 2 * compute_standard_quantile(family, (i + 0.5) / kRowCount);
      lower[i] = std::min(value, censoring_time);
      upper[i] = value < censoring_time ? value : kInfinity;
    }
    const LocationScaleDistribution fit =
        fit_location_scale_distribution(lower, upper, Vector::Ones(kRowCount));
    CHECK(fit.family == family);
    CHECK(std::abs(fit.unstandardize_value(0) - 3) < 0.01);
    CHECK(std::abs(1 / fit.inverse_scale - 2) < 0.01);
  }
}

}  // namespace
}  // namespace fcr::tests
