#pragma once

// Efron's approximation for d tied events. Let S be the total risk of their risk set, and T that of
// the d tied rows. For event k = 0, ..., d - 1, the fraction f = k / d of each tied row has left
// the risk set, whose total is then
//
//   S - f T = S / q,  where q = 1 / (1 - f T / S).
//
// The loss and its derivatives depend on a tie only through the means over k of log q and of the
// products in TieMeans.

#include "simd/elementary.hpp"

namespace fcr::simd {
namespace {

// The sum of log q takes one logarithm for each product of this many factors. Since
// q <= d / (d - k), a product is at most d^16 / 16!, which float64 holds for any d. The loss is
// requested in float64 only.
constexpr int kFactorsPerLog = 16;

// `tied_fraction` is T / S. Always sets means.q and means.fq; the other means are 0 unless
// `needs_squares`. Returns the mean of log q if `needs_log`, and otherwise 0.
template <class Real, class Value>
[[gnu::always_inline]] inline Value compute_tie_means(const Value& tied_fraction, int event_count,
                                                      bool needs_log, bool needs_squares,
                                                      TieMeans<Value>& means) {
  const Real inverse_count = Real(1) / event_count;
  Value mean_log_q = 0;
  means = {0, 0, 0, 0, 0};
  for (int begin = 0; begin < event_count; begin += kFactorsPerLog) {
    TieMeans<Value> sums{0, 0, 0, 0, 0};
    Value product = 1;
    for (int k = begin; k < select_min(event_count, begin + kFactorsPerLog); ++k) {
      const Real f = k * inverse_count;
      const Value q = Real(1) / (Real(1) - tied_fraction * f);
      const Value fq = q * f;
      sums.q += q;
      sums.fq += fq;
      product = product * q;
      if (needs_squares) {
        sums.qq += q * q;
        sums.fqq += fq * q;
        sums.ffqq += fq * fq;
      }
    }
    means.q += sums.q * inverse_count;
    means.fq += sums.fq * inverse_count;
    if (needs_squares) {
      means.qq += sums.qq * inverse_count;
      means.fqq += sums.fqq * inverse_count;
      means.ffqq += sums.ffqq * inverse_count;
    }
    if (needs_log) mean_log_q += compute_log(product) * inverse_count;
  }
  return mean_log_q;
}

}  // namespace
}  // namespace fcr::simd
