#pragma once

// Products of a sparse column with a single vector or with lanes.

#include "simd/lane_row.hpp"

namespace fcr::simd {
namespace {

template <class Real>
[[gnu::always_inline]] inline void prefetch_row_indices(const SparseSlice<Real>& slice) {
  for (Size k = 0; k < slice.count; k += kRowBytes / sizeof(int)) {
    prefetch_to_l2(slice.prefetch_indices + k);
  }
}

// Even and odd entries have separate accumulators, which hides the latency of the additions.
template <class Value, class Real>
void gather_sums_as(const SparseSlice<Real>& slice, const Value* in, Value* sums) {
  const int* row_indices = slice.row_indices;
  Value weighted[2] = {Value(0), Value(0)};
  Value unweighted[2] = {Value(0), Value(0)};
  prefetch_row_indices(slice);
  const auto for_each_entry = [&](const auto& add_entry) __attribute__((always_inline)) {
    Size k = 0;
    for (; k + 2 <= slice.count; k += 2) {
      add_entry(0, k);
      add_entry(1, k + 1);
    }
    if (k < slice.count) add_entry(0, k);
  };
  if (slice.values) {
    for_each_entry([&](int parity, Size k) {
      weighted[parity] += in[row_indices[k]] * slice.values[k];
      unweighted[parity] += in[row_indices[k]];
    });
  } else {
    for_each_entry([&](int parity, Size k) { unweighted[parity] += in[row_indices[k]]; });
  }
  sums[1] = unweighted[0] + unweighted[1];
  sums[0] = slice.values ? weighted[0] + weighted[1] : sums[1];
}

template <class Real>
void gather_sums(const SparseSlice<Real>& slice, int width, const Real* in, Real* sums) {
  if (width == 1) {
    gather_sums_as(slice, in, sums);
  } else {
    gather_sums_as(slice, cast_to_rows(in), cast_to_rows(sums));
  }
}

// `slice` and `in` are copies, so that stores to `out` cannot alias them.
template <class Value, class Real>
void scatter_products_as(const SparseSlice<Real> slice, const Value in, Value* out) {
  prefetch_row_indices(slice);
  if (slice.values) {
    for (Size k = 0; k < slice.count; ++k) out[slice.row_indices[k]] += in * slice.values[k];
  } else {
    for (Size k = 0; k < slice.count; ++k) out[slice.row_indices[k]] += in;
  }
}

template <class Real>
void scatter_products(const SparseSlice<Real>& slice, int width, const Real* in, Real* out) {
  if (width == 1) {
    scatter_products_as(slice, *in, out);
  } else {
    scatter_products_as(slice, *cast_to_rows(in), cast_to_rows(out));
  }
}

}  // namespace
}  // namespace fcr::simd
