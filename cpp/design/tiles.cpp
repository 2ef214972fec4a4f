#include "design/tiles.hpp"

#include "runtime/job.hpp"
#include "simd/dispatch.hpp"

namespace fcr {
namespace {

// A parallel task reads at least this many values, to amortize its scheduling.
constexpr Index kMinValuesPerTask = 1 << 18;
// A task accumulates dot products for at most this many slices, so that the sums stay in the cache.
constexpr Index kMaxSlicesPerTask = 128 * kTileSliceCount;
// Only a matrix with more values is prefetched. A smaller one stays in the L2 cache.
constexpr Index kLanePrefetchThreshold = 1 << 17;
// The same for a single vector, for which the hardware prefetcher suffices within the L3 cache.
constexpr Index kVectorPrefetchThreshold = 1 << 21;
// The tile length of a reader that needs no scratch. Longer contiguous reads are faster.
constexpr Index kInPlaceTileLength = 4096;
constexpr Index kTilesPerCancellationCheck = 256;

struct IndexRange {
  Index begin;
  Index end;

  Index get_size() const { return end - begin; }
};

// A submatrix: one tile, or all the tiles of one parallel task.
struct Region {
  IndexRange slices;
  IndexRange positions;
};

// One product. It sums either over positions, giving a dot product for each slice, or over slices,
// giving a linear combination of them.
template <class Real>
class TiledProduct {
 public:
  TiledProduct(const SliceReader<Real>& reader, const Product<Real>& product)
      : reader_(reader),
        product_(product),
        kernels_(simd::get_algebra_kernels<Real>()),
        is_dot_product_(product.is_transposed != reader.slices_are_rows) {
    const Index threshold =
        product.in.width > 1 ? kLanePrefetchThreshold : kVectorPrefetchThreshold;
    should_prefetch_ =
        reader.bits_per_value > 0 && product.in.length * product.out.length > threshold;
  }

  // Tasks partition the outputs, so the order of each sum does not depend on the thread count.
  void run_tasks() const {
    parallel_for_chunks(product_.out.length, count_outputs_per_task(), [&](Index begin, Index end) {
      const IndexRange inputs{0, product_.in.length};
      const IndexRange outputs{begin, end};
      multiply_region(is_dot_product_ ? Region{outputs, inputs} : Region{inputs, outputs});
    });
  }

 private:
  Index count_outputs_per_task() const {
    const Index outputs_per_thread = (product_.out.length - 1) / get_available_thread_count() + 1;
    const Index count = std::max(kMinValuesPerTask / product_.in.length, outputs_per_thread);
    if (is_dot_product_) return std::min(round_up(count, kTileSliceCount), kMaxSlicesPerTask);
    // Tasks then start on a whole SIMD register, and on a whole byte of packed genotypes.
    return round_up(count, simd::kRowBytes);
  }

  void multiply_region(const Region& task) const {
    const Index tile_length = reader_.deferred_centers ? kInPlaceTileLength : kTileLength<Real>;
    Index tile_count = 0;
    for (Index i = task.positions.begin; i < task.positions.end; i += tile_length) {
      const IndexRange positions{i, std::min(i + tile_length, task.positions.end)};
      for (Index s = task.slices.begin; s < task.slices.end; s += kTileSliceCount) {
        if (++tile_count % kTilesPerCancellationCheck == 0) check_cancelled();
        const IndexRange slices{s, std::min(s + kTileSliceCount, task.slices.end)};
        multiply_tile({slices, positions}, task);
      }
    }
  }

  void multiply_tile(const Region& region, const Region& task) const {
    alignas(simd::kRowBytes) Real scratch[kTileSliceCount][kTileLength<Real>];
    const Real* slices[kTileSliceCount];
    const char* prefetch_addresses[kTileSliceCount];
    const Index first_slice = region.slices.begin;
    const Index slice_count = region.slices.get_size();
    const Index length = region.positions.get_size();

    for (Index s = 0; s < slice_count; ++s) {
      slices[s] = reader_.read_values(first_slice + s, region.positions.begin, length, scratch[s]);
    }
    simd::Tile<Real> tile{slices, slice_count, length};
    if (reader_.deferred_centers) tile.centers = reader_.deferred_centers + first_slice;
    if (should_prefetch_ && find_next_addresses(region, task, prefetch_addresses)) {
      tile.prefetch_addresses = prefetch_addresses;
      tile.prefetch_bits = reader_.bits_per_value;
    }
    accumulate_tile(tile, region, product_.out);

    if (!product_.squares.data) return;
    for (Index s = 0; s < slice_count; ++s) {
      kernels_.square_values(slices[s], length, scratch[s]);
      slices[s] = scratch[s];
    }
    accumulate_tile(tile, region, product_.squares);
  }

  // Writes, for each slice of `tile`, an address in the tile that follows it. Returns false if
  // `tile` is the last one of `task`.
  bool find_next_addresses(const Region& tile, const Region& task, const char** addresses) const {
    Index next_slice = tile.slices.end;
    Index next_position = tile.positions.begin;
    if (next_slice == task.slices.end) {
      next_slice = task.slices.begin;
      next_position = tile.positions.end;
    }
    if (next_position == task.positions.end) return false;
    for (Index s = 0; s < tile.slices.get_size(); ++s) {
      const Index slice = std::min(next_slice + s, task.slices.end - 1);
      addresses[s] = static_cast<const char*>(reader_.get_address(slice, next_position));
    }
    return true;
  }

  // Adds the tile's terms to each lane group of `out`, which the first tile of a sum initializes.
  // Clears tile.prefetch_addresses after their first use.
  void accumulate_tile(simd::Tile<Real>& tile, const Region& region, const Lanes<Real>& out) const {
    const IndexRange inputs = is_dot_product_ ? region.positions : region.slices;
    const IndexRange outputs = is_dot_product_ ? region.slices : region.positions;
    const int width = product_.in.width;
    for (Index group = 0; group < out.group_count; ++group) {
      const Real* in = product_.in.get_row(group, inputs.begin);
      Real* sums = out.get_row(group, outputs.begin);
      if (inputs.begin == 0) std::fill_n(sums, outputs.get_size() * width, Real(0));
      if (is_dot_product_) {
        kernels_.accumulate_dot_products(tile, width, in, sums);
      } else {
        kernels_.accumulate_combination(tile, width, in, sums, width);
      }
      tile.prefetch_addresses = nullptr;
    }
  }

  const SliceReader<Real>& reader_;
  const Product<Real>& product_;
  const simd::AlgebraKernels<Real>& kernels_;
  bool is_dot_product_;
  bool should_prefetch_;
};

}  // namespace

template <class Real>
void multiply_tiles(const SliceReader<Real>& reader, const Product<Real>& product) {
  if (product.in.length == 0) {
    product.out.set_zero();
    return;
  }
  TiledProduct<Real>(reader, product).run_tasks();
}

template void multiply_tiles(const SliceReader<float>&, const Product<float>&);
template void multiply_tiles(const SliceReader<double>&, const Product<double>&);

}  // namespace fcr
