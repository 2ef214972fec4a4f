#pragma once

// Vectorized exp and log, accurate to a few units in the last place.

#include "simd/lane_row.hpp"

namespace fcr::simd {
namespace {

constexpr double kLn2 = 0.6931471805599453094;
constexpr double kSqrt2 = 1.4142135623730951;

// Normal numbers have binary exponents from -kExponentRange to the bias, kExponentRange + 1.
template <class Real>
struct FloatTraits;

template <>
struct FloatTraits<float> {
  using Bits = unsigned;
  static constexpr int kFractionBits = 23;
  static constexpr int kExponentRange = 126;
  static constexpr int kExpDegree = 7;
  static constexpr int kLogTermCount = 5;
  static float make_power_of_two(int exponent) { return __builtin_ldexpf(1, exponent); }
};

template <>
struct FloatTraits<double> {
  using Bits = unsigned long long;
  static constexpr int kFractionBits = 52;
  static constexpr int kExponentRange = 1022;
  static constexpr int kExpDegree = 12;
  static constexpr int kLogTermCount = 10;
  static double make_power_of_two(int exponent) { return __builtin_ldexp(1, exponent); }
};

template <class Real>
constexpr int kExponentBias = FloatTraits<Real>::kExponentRange + 1;

// The argument of exp is clamped to this magnitude, which excludes overflow and slow subnormals.
template <class Real>
constexpr double kMaxExpArgument = 0.9 * kLn2 * FloatTraits<Real>::kExponentRange;

// For small x, the sum x + kRoundingShift has the integer round(x) in its lowest bits.
template <class Real>
constexpr Real kRoundingShift = 1.5 * (1ull << FloatTraits<Real>::kFractionBits);

constexpr double compute_inverse_factorial(int k) {
  return k < 2 ? 1 : compute_inverse_factorial(k - 1) / k;
}

// The sum of x^(k - FirstTerm) / k! for k from FirstTerm to kExpDegree, by Horner's rule.
template <class Real, int FirstTerm = 0>
[[gnu::always_inline]] inline Pack<Real> evaluate_exp_series(Pack<Real> x) {
  constexpr Real kCoefficient = compute_inverse_factorial(FirstTerm);
  if constexpr (FirstTerm == FloatTraits<Real>::kExpDegree) {
    return broadcast_value(kCoefficient);
  } else {
    return evaluate_exp_series<Real, FirstTerm + 1>(x) * x + kCoefficient;
  }
}

// exp(x) = 2^n exp(x - n ln 2), with n = round(x / ln 2).
template <class Real>
[[gnu::always_inline]] inline Pack<Real> compute_pack_exp(Pack<Real> x) {
  using Bits = Pack<typename FloatTraits<Real>::Bits>;
  // Cody-Waite reduction: ln 2 = high + low, where n * high is exact.
  constexpr Real kLn2High = 0.693359375;
  constexpr Real kLn2Low = -2.121944400546905827679e-4;
  x = clamp_magnitude(x, broadcast_value<Real>(kMaxExpArgument<Real>));
  const Pack<Real> shifted = x * Real(1 / kLn2) + kRoundingShift<Real>;
  const Pack<Real> n = shifted - kRoundingShift<Real>;
  const Bits power = ((Bits)shifted + kExponentBias<Real>) << FloatTraits<Real>::kFractionBits;
  return evaluate_exp_series<Real>(x - n * kLn2High - n * kLn2Low) * (Pack<Real>)power;
}

// For positive normal x = 2^n m, with m in [1 / sqrt(2), sqrt(2)) and s = (m - 1) / (m + 1),
//
//   log(x) = n ln 2 + 2 atanh(s) = n ln 2 + s sum_k 2 s^(2k) / (2k + 1).
template <class Real>
[[gnu::always_inline]] inline Pack<Real> compute_pack_log(Pack<Real> x) {
  using Bits = Pack<typename FloatTraits<Real>::Bits>;
  constexpr int kFractionBits = FloatTraits<Real>::kFractionBits;
  const Pack<Real> one = broadcast_value<Real>(1);
  const Pack<Real> shift = broadcast_value(kRoundingShift<Real>);
  const Bits biased_n = (Bits)(x * Real(kSqrt2)) >> kFractionBits;
  const Pack<Real> m = (Pack<Real>)((Bits)x - (biased_n << kFractionBits) + (Bits)one);
  const Pack<Real> n = (Pack<Real>)((Bits)shift + biased_n) - shift - Real(kExponentBias<Real>);
  const Pack<Real> s = (m - one) / (m + one);
  const Pack<Real> s_squared = s * s;
  Pack<Real> series = {};
#pragma GCC unroll 16
  for (int k = FloatTraits<Real>::kLogTermCount - 1; k >= 0; --k) {
    series = series * s_squared + Real(2.0 / (2 * k + 1));
  }
  return series * s + n * Real(kLn2);
}

// values[i] = exp(values[i]). The remainder is padded to a pack, so that a result does not depend
// on its position.
template <class Real>
void exponentiate_values(Real* values, Size count) {
  constexpr int kSize = kPackSize<Real>;
  Size i = 0;
  for (; i + kSize <= count; i += kSize) {
    store_pack(values + i, compute_pack_exp<Real>(load_pack(values + i)));
  }
  if (i == count) return;
  Real remainder[kSize] = {};
  __builtin_memcpy(remainder, values + i, (count - i) * sizeof(Real));
  store_pack(remainder, compute_pack_exp<Real>(load_pack(remainder)));
  __builtin_memcpy(values + i, remainder, (count - i) * sizeof(Real));
}

template <class Real>
[[gnu::always_inline]] inline LaneRow<Real> compute_log(const LaneRow<Real>& x) {
  return LaneRow<Real>::transform_packs(
      x, x, [](Pack<Real> pack, Pack<Real>) { return compute_pack_log<Real>(pack); });
}

inline double compute_log(double x) { return __builtin_log(x); }

}  // namespace
}  // namespace fcr::simd
