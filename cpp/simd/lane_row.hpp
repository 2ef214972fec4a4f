#pragma once

// Pack is one SIMD register of the target instruction set. LaneRow is a 64-byte lane row made of
// packs. It has the operators of a scalar, so a kernel that is a template on its `Value` type
// serves both a single vector (Value = Real) and lanes (Value = LaneRow<Real>).

#include "simd/kernels.hpp"

namespace fcr::simd {
namespace {

#if defined(__AVX512F__)
constexpr int kPackBytes = 64;
#elif defined(__AVX__)
constexpr int kPackBytes = 32;
#else
constexpr int kPackBytes = 16;
#endif
constexpr int kPacksPerRow = kRowBytes / kPackBytes;

// GCC ignores vector_size on an alias template, so the attribute needs a typedef.
template <class Real, int Bytes>
struct PackTraits {
  typedef Real Type __attribute__((vector_size(Bytes)));
};

template <class Real, int Bytes = kPackBytes>
using Pack = typename PackTraits<Real, Bytes>::Type;

template <class Real>
constexpr int kPackSize = kPackBytes / sizeof(Real);

// The number of lanes in a Value.
template <class Value, class Real>
constexpr int kValueWidth = sizeof(Value) / sizeof(Real);

// Subtracting zero preserves every value, even -0, so it compiles to a plain broadcast.
template <class Real>
[[gnu::always_inline]] inline Pack<Real> broadcast_value(Real value) {
  return value - Pack<Real>{};
}

// `source` may be unaligned.
template <class Real>
[[gnu::always_inline]] inline Pack<Real> load_pack(const Real* source) {
  Pack<Real> pack;
  __builtin_memcpy(&pack, source, kPackBytes);
  return pack;
}

// `destination` may be unaligned.
template <class Real>
[[gnu::always_inline]] inline void store_pack(Real* destination, Pack<Real> pack) {
  __builtin_memcpy(destination, &pack, kPackBytes);
}

[[gnu::always_inline]] inline void prefetch_for_read(const void* address) {
  __builtin_prefetch(address, 0);
}

[[gnu::always_inline]] inline void prefetch_for_write(const void* address) {
  __builtin_prefetch(address, 1);
}

// For data that a later call reads, and that should not evict the current data from L1.
[[gnu::always_inline]] inline void prefetch_to_l2(const void* address) {
  __builtin_prefetch(address, 0, 2);
}

// The horizontal sum, by repeated halving.
template <class Real, int Bytes = kPackBytes>
[[gnu::always_inline]] inline Real sum_pack(Pack<Real, Bytes> pack) {
  if constexpr (Bytes == 2 * sizeof(Real)) {
    return pack[0] + pack[1];
  } else {
    Pack<Real, Bytes / 2> halves[2];
    __builtin_memcpy(halves, &pack, Bytes);
    return sum_pack<Real, Bytes / 2>(halves[0] + halves[1]);
  }
}

// Elementwise for a Pack. Both return b if either argument is NaN, as the x86 instructions do.
template <class Number>
[[gnu::always_inline]] inline Number select_min(Number a, Number b) {
  return a < b ? a : b;
}

template <class Number>
[[gnu::always_inline]] inline Number select_max(Number a, Number b) {
  return a > b ? a : b;
}

// Clamps x to [-limit, limit], and propagates NaN.
template <class Number>
[[gnu::always_inline]] inline Number clamp_magnitude(Number x, Number limit) {
  return select_max(-limit, select_min(limit, x));
}

template <class Real>
struct LaneRow {
  Pack<Real> packs[kPacksPerRow];

  LaneRow() = default;

  [[gnu::always_inline]] LaneRow(Real value) {
#pragma GCC unroll 4
    for (int k = 0; k < kPacksPerRow; ++k) packs[k] = broadcast_value(value);
  }

  // Copies pack by pack: GCC's default copy goes through memory, in units narrower than a pack.
  [[gnu::always_inline]] LaneRow(const LaneRow& other) { *this = other; }

  [[gnu::always_inline]] LaneRow& operator=(const LaneRow& other) {
#pragma GCC unroll 4
    for (int k = 0; k < kPacksPerRow; ++k) packs[k] = other.packs[k];
    return *this;
  }

  template <class Operation>
  [[gnu::always_inline]] static LaneRow transform_packs(const LaneRow& a, const LaneRow& b,
                                                        Operation operation) {
    LaneRow result;
#pragma GCC unroll 4
    for (int k = 0; k < kPacksPerRow; ++k) result.packs[k] = operation(a.packs[k], b.packs[k]);
    return result;
  }

  [[gnu::always_inline]] friend LaneRow operator+(const LaneRow& a, const LaneRow& b) {
    return transform_packs(a, b, [](Pack<Real> x, Pack<Real> y) { return x + y; });
  }
  [[gnu::always_inline]] friend LaneRow operator-(const LaneRow& a, const LaneRow& b) {
    return transform_packs(a, b, [](Pack<Real> x, Pack<Real> y) { return x - y; });
  }
  [[gnu::always_inline]] friend LaneRow operator*(const LaneRow& a, const LaneRow& b) {
    return transform_packs(a, b, [](Pack<Real> x, Pack<Real> y) { return x * y; });
  }
  [[gnu::always_inline]] friend LaneRow operator/(const LaneRow& a, const LaneRow& b) {
    return transform_packs(a, b, [](Pack<Real> x, Pack<Real> y) { return x / y; });
  }
  [[gnu::always_inline]] friend LaneRow select_min(const LaneRow& a, const LaneRow& b) {
    return transform_packs(a, b, [](Pack<Real> x, Pack<Real> y) { return x < y ? x : y; });
  }
  [[gnu::always_inline]] friend LaneRow select_max(const LaneRow& a, const LaneRow& b) {
    return transform_packs(a, b, [](Pack<Real> x, Pack<Real> y) { return x > y ? x : y; });
  }
  [[gnu::always_inline]] void operator+=(const LaneRow& other) { *this = *this + other; }
};

// `values` must be aligned to kRowBytes.
template <class Real>
LaneRow<Real>* cast_to_rows(Real* values) {
  return reinterpret_cast<LaneRow<Real>*>(values);
}

template <class Real>
const LaneRow<Real>* cast_to_rows(const Real* values) {
  return reinterpret_cast<const LaneRow<Real>*>(values);
}

}  // namespace
}  // namespace fcr::simd
