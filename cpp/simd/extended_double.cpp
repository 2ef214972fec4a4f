// Instantiates the Cox kernels for ExtendedDouble.

#include "simd/extended_double.hpp"

#include "simd/cox_kernels.hpp"
#include "simd/dispatch.hpp"

namespace fcr::simd {
namespace {

template <>
struct FloatTraits<ExtendedDouble> {
  // The type allows more, but a larger linear predictor has too few fractional digits.
  static constexpr int kExponentRange = 16382;
  static ExtendedDouble make_power_of_two(int exponent) {
    return ExtendedDouble::compute_exp(kLn2 * exponent);
  }
};

template <>
void exponentiate_values(ExtendedDouble* values, Size count) {
  for (Size i = 0; i < count; ++i) {
    const double x = static_cast<double>(values[i]);
    values[i] = ExtendedDouble::compute_exp(clamp_magnitude(x, kMaxExpArgument<ExtendedDouble>));
  }
}

}  // namespace

constinit const CoxKernels<ExtendedDouble> kExtendedCoxKernels = kCoxKernels<ExtendedDouble>;

}  // namespace fcr::simd
