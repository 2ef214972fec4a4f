#pragma once

#include <cmath>

namespace fcr::simd {

// A double with an extended exponent, mantissa * 2^(512 * exponent), for risks whose ratios exceed
// the range of float64. It is compiled for the baseline instruction set only.
class ExtendedDouble {
 public:
  ExtendedDouble() = default;
  ExtendedDouble(double value) : ExtendedDouble(value, 0) {}
  explicit operator double() const { return rescale_mantissa(0); }

  friend ExtendedDouble operator*(ExtendedDouble a, ExtendedDouble b) {
    return {a.mantissa_ * b.mantissa_, a.exponent_ + b.exponent_};
  }
  friend ExtendedDouble operator/(ExtendedDouble a, ExtendedDouble b) {
    return {a.mantissa_ / b.mantissa_, a.exponent_ - b.exponent_};
  }
  friend ExtendedDouble operator+(ExtendedDouble a, ExtendedDouble b) {
    if (a.exponent_ == b.exponent_) return {a.mantissa_ + b.mantissa_, a.exponent_};
    if (a.mantissa_ == 0) return b;
    if (b.mantissa_ == 0) return a;
    const int exponent = a.exponent_ > b.exponent_ ? a.exponent_ : b.exponent_;
    return {a.rescale_mantissa(exponent) + b.rescale_mantissa(exponent), exponent};
  }
  friend ExtendedDouble operator-(ExtendedDouble a, ExtendedDouble b) {
    return a + ExtendedDouble(-b.mantissa_, b.exponent_);
  }
  void operator+=(ExtendedDouble other) { *this = *this + other; }

  friend bool operator<(ExtendedDouble a, ExtendedDouble b) { return (a - b).mantissa_ < 0; }
  friend bool operator>(ExtendedDouble a, ExtendedDouble b) { return b < a; }
  friend bool operator<=(ExtendedDouble a, ExtendedDouble b) { return (a - b).mantissa_ <= 0; }
  friend bool operator>=(ExtendedDouble a, ExtendedDouble b) { return b <= a; }

  static ExtendedDouble compute_exp(double x) {
    const double exponent = std::isfinite(x) ? std::nearbyint(x / kLogRadix) : 0;
    return {std::exp(std::fma(-exponent, kLogRadix, x)), static_cast<int>(exponent)};
  }
  friend double compute_log(ExtendedDouble x) {
    return std::log(x.mantissa_) + x.exponent_ * kLogRadix;
  }

 private:
  static constexpr int kRadixBits = 512;
  static constexpr double kRadix = 0x1p512;
  static constexpr double kLogRadix = kRadixBits * 0.6931471805599453094;
  static constexpr double kMaxMantissa = 0x1p256;

  // Normalizes a finite nonzero |mantissa| to [1 / kMaxMantissa, kMaxMantissa], so that a product
  // or quotient of two mantissas is in range.
  ExtendedDouble(double mantissa, int exponent)
      : mantissa_(mantissa), exponent_(mantissa == 0 ? 0 : exponent) {
    while (std::abs(mantissa_) > kMaxMantissa && std::isfinite(mantissa_)) {
      mantissa_ /= kRadix;
      ++exponent_;
    }
    while (std::abs(mantissa_) < 1 / kMaxMantissa && mantissa_ != 0) {
      mantissa_ *= kRadix;
      --exponent_;
    }
  }

  // The mantissa that represents this number with the given exponent.
  double rescale_mantissa(int exponent) const {
    return std::ldexp(mantissa_, kRadixBits * (exponent_ - exponent));
  }

  double mantissa_;
  int exponent_;
};

}  // namespace fcr::simd
