#pragma once

// Conversion of each storage type of X to standardized float32 or float64 values.

#include "simd/lane_row.hpp"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

namespace fcr::simd {
namespace {

// A float32 result is clamped, so that its square is finite. Only a row of weight 0 can have a
// standardized value that large.
template <class Real>
[[gnu::always_inline]] inline Real narrow_value(double z) {
  constexpr Real kMaxMagnitude = 1e15;
  return sizeof(Real) == sizeof(double) ? Real(z) : clamp_magnitude(Real(z), kMaxMagnitude);
}

template <class Source, class Real>
void standardize_reals(const Source* values, Size count, const Scaling& scaling, Real* out) {
  const double* centers = scaling.center;
  const double* factors = scaling.factor;
  if (scaling.is_elementwise) {
#pragma omp simd
    for (Size i = 0; i < count; ++i) {
      out[i] = narrow_value<Real>((values[i] - centers[i]) * factors[i]);
    }
  } else {
    const double center = *centers;
    const double factor = *factors;
#pragma omp simd
    for (Size i = 0; i < count; ++i) out[i] = narrow_value<Real>((values[i] - center) * factor);
  }
}

template <class Real>
void square_values(const Real* values, Size count, Real* out) {
#pragma omp simd
  for (Size i = 0; i < count; ++i) out[i] = values[i] * values[i];
}

// Sign-extends Count bytes to a pack of int. Without intrinsics, compilers extend them one by one.
template <int Count>
[[gnu::always_inline]] inline auto widen_bytes(const std::int8_t* bytes) {
  using IntPack = Pack<int, Count * sizeof(int)>;
#if defined(__AVX512F__)
  if constexpr (Count == 16) {
    return (IntPack)_mm512_maskz_cvtepi8_epi32(-1, _mm_loadu_si128((const __m128i*)bytes));
  }
#endif
#if defined(__AVX2__)
  if constexpr (Count == 8) {
    return (IntPack)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i*)bytes));
  }
  if constexpr (Count == 4) return (IntPack)_mm_cvtepi8_epi32(_mm_loadu_si32(bytes));
#endif
  IntPack integers;
  for (int k = 0; k < Count; ++k) integers[k] = bytes[k];
  return integers;
}

template <class Real>
void standardize_bytes(const std::int8_t* values, Size count, const Scaling& scaling, Real* out) {
  const double* centers = scaling.center;
  const double* factors = scaling.factor;
  const Real missing_code = scaling.missing_code;
  const Real imputed_value = scaling.imputed_value;
  if (scaling.is_elementwise) {
#pragma omp simd
    for (Size i = 0; i < count; ++i) {
      const int value = values[i];
      const Real z = (value - centers[i]) * factors[i];
      out[i] = Real(value) == missing_code ? imputed_value : z;
    }
    return;
  }
  // The center is split into its rounded value and the remainder, so that the float32 difference
  // has no cancellation error.
  const Real rounded_center = *centers;
  const Real factor = *factors;
  const Real scaled_remainder = (*centers - rounded_center) * factor;
  const auto standardize_value = [=]<class Number>(Number value) {
    return value == missing_code ? imputed_value - Number{}
                                 : (value - rounded_center) * factor - scaled_remainder;
  };
  constexpr int kSize = kPackSize<Real>;
  Size i = 0;
#pragma GCC unroll 4
  for (; i + kSize <= count; i += kSize) {
    const Pack<Real> pack = __builtin_convertvector(widen_bytes<kSize>(values + i), Pack<Real>);
    store_pack(out + i, standardize_value(pack));
  }
  for (; i < count; ++i) out[i] = standardize_value(Real(values[i]));
}

// Broadcasts each 32-bit word of codes to a pack, whose element k tests the two bits of code k.
template <class Real>
void decode_packed_codes(const std::uint8_t* codes, Size count, const Real* table, Real* out) {
  constexpr int kSize = kPackSize<Real>;
  constexpr int kCodesPerWord = 16;
  using Bits = decltype(Pack<Real>{} < Pack<Real>{});  // integers as wide as Real
  Bits shifts;
  Pack<Real> table_packs[4];
  for (int k = 0; k < kSize; ++k) shifts[k] = 2 * k;
  for (int code = 0; code < 4; ++code) table_packs[code] = broadcast_value(table[code]);
  Size i = 0;
  for (; i + kCodesPerWord <= count; i += kCodesPerWord) {
    std::int32_t word;
    __builtin_memcpy(&word, codes + i / 4, sizeof(word));
    const Bits words = word - Bits{};
#pragma GCC unroll 8
    for (int offset = 0; offset < kCodesPerWord; offset += kSize) {
      const Bits low_mask = (1 - Bits{}) << (shifts + 2 * offset);
      const Bits has_low_bit = (words & low_mask) != 0;
      const Bits has_high_bit = (words & (low_mask << 1)) != 0;
      const Pack<Real> high_entry = has_low_bit ? table_packs[3] : table_packs[2];
      const Pack<Real> low_entry = has_low_bit ? table_packs[1] : table_packs[0];
      store_pack(out + i + offset, has_high_bit ? high_entry : low_entry);
    }
  }
  for (; i < count; ++i) out[i] = table[(codes[i / 4] >> (i % 4 * 2)) & 3];
}

}  // namespace
}  // namespace fcr::simd
