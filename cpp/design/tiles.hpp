#pragma once

// The blocked loop behind every dense product. It treats a matrix as a list of slices (its columns
// or its rows), and standardizes one tile of them at a time into the L1 cache, where the tile is
// multiplied by all vectors. A new dense storage format only has to implement SliceReader.

#include "design/design.hpp"

namespace fcr {

// The maximum dimensions of a tile, in slices and in positions.
inline constexpr Index kTileSliceCount = 12;
template <class Real>
inline constexpr Index kTileLength = 2048 / sizeof(Real);

// Design::get_rounding_bound for a float32 dot product in which each term passes through at most
// `addition_count` additions. With unit roundoff u, and m roundings per term in all, the error is
// to first order at most m u sum_i |z[i] v[i]|. By the Cauchy-Schwarz inequality that sum is at
// most sqrt(sum_i w[i] z[i]^2) sqrt(sum_i v[i]^2 / w[i]), and the first factor is 1 for a column of
// Z.
inline double compute_sum_rounding_bound(Index addition_count) {
  // An allowance for standardizing z, converting v and multiplying them.
  constexpr Index kOtherRoundingCount = 8;
  return (addition_count + kOtherRoundingCount) * std::numeric_limits<float>::epsilon() / 2;
}

// The bound for multiply_tiles: a term is summed within its tile, then once for each later tile.
inline double compute_tiled_rounding_bound(Index row_count, bool slices_are_rows) {
  const Index rows_per_tile = slices_are_rows ? kTileSliceCount : kTileLength<float>;
  return compute_sum_rounding_bound(std::min(row_count, rows_per_tile) + row_count / rows_per_tile);
}

// Reads the slices of Z[:, columns] for one product. Columns are indexed by position in `columns`.
template <class Real>
class SliceReader {
 public:
  // Returns the standardized values at positions [begin, begin + count) of `slice`: either
  // `scratch`, after filling it, or a pointer to existing storage.
  virtual const Real* read_values(Index slice, Index begin, Index count, Real* scratch) const = 0;
  // The address of the stored value at position `begin` of `slice`, for prefetching.
  virtual const void* get_address(Index slice, Index begin) const = 0;

  bool slices_are_rows = false;
  // The size of a stored value. It is 0 if slices are not contiguous, which disables prefetching.
  int bits_per_value = 0;
  // Optional, by slice: read_values does not use `scratch`, and leaves this value to be subtracted.
  const Real* deferred_centers = nullptr;

 protected:
  ~SliceReader() = default;
};

template <class Real>
void multiply_tiles(const SliceReader<Real>& reader, const Product<Real>& product);

}  // namespace fcr
