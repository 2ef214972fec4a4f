#pragma once

// Products of a tile with a single vector or with lanes. A single vector is vectorized along the
// positions. For lanes, each element of the tile is broadcast to a lane row, so row-major and
// column-major matrices are equally fast.

#include "simd/lane_row.hpp"

namespace fcr::simd {
namespace {

// The numbers of LaneRow accumulators that fit in the registers beside their operands.
constexpr int kDotAccumulatorCount = 12 / kPacksPerRow;
constexpr int kCombinationAccumulatorCount = 8 / kPacksPerRow;

// Prefetches the cache line at `position` of `slice_count` slices of the next tile.
template <class Real>
[[gnu::always_inline]] inline void prefetch_slices(const Tile<Real>& tile, Size first_slice,
                                                   Size slice_count, Size position) {
  const Size byte_offset = (position * tile.prefetch_bits) >> 3;
  for (Size s = first_slice; s < first_slice + slice_count; ++s) {
    prefetch_to_l2(tile.prefetch_addresses[s] + byte_offset);
  }
}

// The number of positions in a cache line, which is a power of two. Without prefetching, a power of
// two that exceeds the length of any tile.
template <class Real>
[[gnu::always_inline]] inline Size get_prefetch_interval(const Tile<Real>& tile) {
  return tile.prefetch_addresses ? 8 * kRowBytes / tile.prefetch_bits : Size{1} << 30;
}

template <class Real>
[[gnu::always_inline]] inline Real get_center(const Tile<Real>& tile, Size slice) {
  return tile.centers ? tile.centers[slice] : 0;
}

// sums[s] += the sum over i in [begin, end) of slices[s][i] * in[i]
template <int SliceCount, class Real>
[[gnu::always_inline]] inline void add_partial_dots(const Real* const* slices,
                                                    const LaneRow<Real>* in, Size begin, Size end,
                                                    LaneRow<Real>* sums) {
  for (Size i = begin; i < end; ++i) {
    const LaneRow<Real> row = in[i];
#pragma GCC unroll 12
    for (int s = 0; s < SliceCount; ++s) sums[s] += row * slices[s][i];
  }
}

// Processes up to SliceCount slices. Surplus accumulators repeat the last slice, and are discarded.
template <int SliceCount, class Real>
void accumulate_lane_dots(const Tile<Real>& tile, Size first_slice, const LaneRow<Real>* in,
                          LaneRow<Real>* out) {
  const Size count = select_min<Size>(SliceCount, tile.slice_count - first_slice);
  const Real* slices[SliceCount];
  LaneRow<Real> sums[SliceCount];
#pragma GCC unroll 12
  for (int s = 0; s < SliceCount; ++s) {
    slices[s] = tile.slices[first_slice + select_min<Size>(s, count - 1)];
    sums[s] = 0;
  }
  const Size interval = get_prefetch_interval(tile);
  for (Size i = 0; i < tile.length; i += interval) {
    if (tile.prefetch_addresses) prefetch_slices(tile, first_slice, count, i);
    add_partial_dots<SliceCount>(slices, in, i, select_min(i + interval, tile.length), sums);
  }
#pragma GCC unroll 12
  for (int s = 0; s < SliceCount; ++s) {
    if (s < count) out[first_slice + s] += sums[s];
  }
}

// Processes exactly SliceCount slices.
template <int SliceCount, class Real>
void accumulate_vector_dots(const Tile<Real>& tile, Size first_slice, const Real* in, Real* out) {
  constexpr int kSize = kPackSize<Real>;
  const Real* const* slices = tile.slices + first_slice;
  Pack<Real> sums[SliceCount] = {};
  Real centers[SliceCount];
  for (int s = 0; s < SliceCount; ++s) centers[s] = get_center(tile, first_slice + s);
  Size i = 0;
  for (; i + kSize <= tile.length; i += kSize) {
    if (tile.prefetch_addresses && i / kSize % kPacksPerRow == 0) {
      prefetch_slices(tile, first_slice, SliceCount, i);
    }
    const Pack<Real> pack = load_pack(in + i);
#pragma GCC unroll 6
    for (int s = 0; s < SliceCount; ++s) sums[s] += pack * (load_pack(slices[s] + i) - centers[s]);
  }
#pragma GCC unroll 6
  for (int s = 0; s < SliceCount; ++s) {
    Real sum = sum_pack<Real>(sums[s]);
    for (Size k = i; k < tile.length; ++k) sum += in[k] * (slices[s][k] - centers[s]);
    out[first_slice + s] += sum;
  }
}

// Each width processes the slices in large blocks, and the remainder in smaller ones.
template <class Real>
void accumulate_dot_products(const Tile<Real>& tile, int width, const Real* in, Real* out) {
  Size s = 0;
  if (width == 1) {
    for (; s + 6 <= tile.slice_count; s += 6) accumulate_vector_dots<6>(tile, s, in, out);
    for (; s + 2 <= tile.slice_count; s += 2) accumulate_vector_dots<2>(tile, s, in, out);
    if (s < tile.slice_count) accumulate_vector_dots<1>(tile, s, in, out);
    return;
  }
  constexpr int kLargeBlock = kDotAccumulatorCount;
  constexpr int kSmallBlock = kDotAccumulatorCount * 2 / 3;
  for (; s + kSmallBlock < tile.slice_count; s += kLargeBlock) {
    accumulate_lane_dots<kLargeBlock>(tile, s, cast_to_rows(in), cast_to_rows(out));
  }
  if (s < tile.slice_count) {
    accumulate_lane_dots<kSmallBlock>(tile, s, cast_to_rows(in), cast_to_rows(out));
  }
}

// Processes blocks of BlockLength positions from `begin` on. Returns the first position left over.
template <int BlockLength, class Real>
Size accumulate_lane_combination(const Tile<Real>& tile, Size begin, const Real* in, Real* out,
                                 Size stride) {
  const Real* const* slices = tile.slices;
  const Size slice_count = tile.slice_count;
  const Size interval = get_prefetch_interval(tile);
  Size i = begin;
  for (; i + BlockLength <= tile.length; i += BlockLength) {
    if (tile.prefetch_addresses && (i & (interval - 1)) == 0) {
      prefetch_slices(tile, 0, slice_count, i);
    }
    LaneRow<Real> sums[BlockLength];
#pragma GCC unroll 8
    for (int k = 0; k < BlockLength; ++k) sums[k] = 0;
    for (Size s = 0; s < slice_count; ++s) {
      const LaneRow<Real> row = *cast_to_rows(in + s * stride);
      const Real* values = slices[s] + i;
#pragma GCC unroll 8
      for (int k = 0; k < BlockLength; ++k) sums[k] += row * values[k];
    }
#pragma GCC unroll 8
    for (int k = 0; k < BlockLength; ++k) *cast_to_rows(out + (i + k) * stride) += sums[k];
  }
  return i;
}

// Processes blocks of PackCount packs from `begin` on. Returns the first position left over.
template <int PackCount, class Real>
Size accumulate_vector_combination(const Tile<Real>& tile, Size begin, const Real* in, Real* out) {
  constexpr int kSize = kPackSize<Real>;
  Size i = begin;
  for (; i + PackCount * kSize <= tile.length; i += PackCount * kSize) {
    Pack<Real> sums[PackCount] = {};
    for (Size s = 0; s < tile.slice_count; ++s) {
#pragma GCC unroll 4
      for (int k = 0; k < PackCount; ++k) {
        if (tile.prefetch_addresses && k % kPacksPerRow == 0) {
          prefetch_slices(tile, s, 1, i + k * kSize);
        }
        sums[k] += (load_pack(tile.slices[s] + i + k * kSize) - get_center(tile, s)) * in[s];
      }
    }
#pragma GCC unroll 4
    for (int k = 0; k < PackCount; ++k) {
      Real* destination = out + i + k * kSize;
      store_pack(destination, load_pack(destination) + sums[k]);
    }
  }
  return i;
}

template <class Real>
void accumulate_combination(const Tile<Real>& tile, int width, const Real* in, Real* out,
                            Size stride) {
  if (width > 1) {
    const Size i =
        accumulate_lane_combination<kCombinationAccumulatorCount>(tile, 0, in, out, stride);
    accumulate_lane_combination<1>(tile, i, in, out, stride);
    return;
  }
  Size i = accumulate_vector_combination<4>(tile, 0, in, out);
  i = accumulate_vector_combination<1>(tile, i, in, out);
  for (; i < tile.length; ++i) {
    Real sum = 0;
    for (Size s = 0; s < tile.slice_count; ++s) {
      sum += (tile.slices[s][i] - get_center(tile, s)) * in[s];
    }
    out[i] += sum;
  }
}

}  // namespace
}  // namespace fcr::simd
