// The design of a matrix in compressed sparse column format.
//
// Centering would make the matrix dense. But all implicit zeros of column j have the same value
// z0[j] = -center[j] * factor[j] in Z, so products visit the stored entries only:
//
//   (Z b)[i] = sum_j z0[j] b[j] + sum over stored j of x[i][j] factor[j] b[j]
//   (Z'v)[j] = sum over stored i of z[i][j] v[i] + z0[j] (sum_i v[i] - sum over stored i of v[i]).
//
// A full column has no implicit zeros. It is centered directly, with z0 = 0, to avoid cancellation.

#include <algorithm>
#include <cmath>

#include "design/standardize.hpp"
#include "design/tiles.hpp"
#include "runtime/job.hpp"

namespace fcr {
namespace {

// A parallel task reads about this many stored entries or more, to amortize its scheduling.
constexpr Index kMinEntriesPerTask = 1 << 16;
constexpr Index kColumnsPerCancellationCheck = 64;
// The sum of v over the implicit zeros is a difference. Below this fraction of the total it is
// rounding error, which would give a constant column a nonzero variance.
constexpr double kMinImplicitFraction = 1e-12;

// Float64 accumulators for one lane group. A single vector uses element 0.
template <class Real>
using LaneSums = Eigen::Array<double, kLanes<Real>, 1>;

template <class Real>
LaneSums<Real> sum_lanes(Lanes<const Real> v) {
  using Row = Eigen::Array<Real, kLanes<Real>, 1>;
  LaneSums<Real> totals = LaneSums<Real>::Zero();
  if (v.width == 1) {
    for (Index i = 0; i < v.length; ++i) totals[0] += v.data[i];
  } else {
    for (Index i = 0; i < v.length; ++i) {
      totals += Eigen::Map<const Row>(v.get_row(0, i)).template cast<double>();
    }
  }
  return totals;
}

// Sets each row in [begin, end) of the single lane group `out` to `values`.
template <class Real>
void fill_lane_rows(Lanes<Real> out, Index begin, Index end, const LaneSums<Real>& values) {
  const Eigen::Array<Real, kLanes<Real>, 1> row = values.template cast<Real>();
  if (out.width == 1) {
    std::fill(out.data + begin, out.data + end, row[0]);
  } else {
    for (Index i = begin; i < end; ++i) std::memcpy(out.get_row(0, i), row.data(), simd::kRowBytes);
  }
}

// Consecutive stored entries of a column, whose standardized values are multiplier * slice.values.
template <class Real>
struct SparseChunk {
  simd::SparseSlice<Real> slice;
  Real multiplier;
  Real* mutable_values;  // the scratch array that slice.values points to, if it is not null
};

template <class Value>
class SparseDesign final : public Design {
 public:
  SparseDesign(const Value* values, const std::int32_t* row_indices,
               const std::int64_t* column_starts, Index row_count, Index column_count,
               VectorIn weights)
      : Design(row_count, column_count),
        values_(values),
        row_indices_(row_indices),
        column_starts_(column_starts) {
    for (Index j = 0; j < column_count; ++j) uniform_values_.push_back(find_uniform_value(j));
    standardize_columns(weights);
  }

  void multiply(const Product<float>& product) const override { multiply_groups(product); }
  void multiply(const Product<double>& product) const override { multiply_groups(product); }

  double get_value(Index row, int column) const override {
    const Index entry = find_entry(column, row);
    const bool is_stored = entry < column_starts_[column + 1] && row_indices_[entry] == row;
    return is_stored ? values_[entry] : 0;
  }

  double sum_weights_outside(int column, Band band, const Vector& weights,
                             double limit) const override {
    const Index end = column_starts_[column + 1];
    double total = 0;
    double stored_weight = 0;
    for (Index entry = column_starts_[column]; entry < end; ++entry) {
      const double weight = weights[row_indices_[entry]];
      stored_weight += weight;
      if (band.is_outside(values_[entry])) total += weight;
      if (total >= limit) return total;
    }
    return band.is_outside(0) ? total + std::max(1 - stored_weight, 0.0) : total;
  }

  double get_column_cost() const override {
    return static_cast<double>(get_entry_count()) / get_column_count();
  }

  // Each chunk is summed in float32, and the chunks in float64. The sum of v over the implicit
  // zeros has an error of its own, which z0 multiplies.
  double get_rounding_bound(int column) const override {
    return compute_sum_rounding_bound(kTileLength<float>) *
           (1 + 2 * std::abs(get_standardized_zero(column)));
  }

 private:
  Index get_entry_count() const { return column_starts_[get_column_count()]; }
  bool is_full(Index j) const { return column_starts_[j + 1] - column_starts_[j] == row_count_; }
  double get_standardized_zero(Index j) const {
    return is_full(j) ? 0 : -centers_[j] * factors_[j];
  }

  // The value that all stored entries of column j have, as in an indicator column, or else NaN.
  double find_uniform_value(Index j) const {
    const std::span stored(values_ + column_starts_[j], values_ + column_starts_[j + 1]);
    if (stored.empty()) return kNaN;
    const auto is_first_value = [&](Value value) { return value == stored[0]; };
    return std::ranges::all_of(stored, is_first_value) ? stored[0] : kNaN;
  }

  // The index of the first stored entry of column j whose row is at least `row`.
  Index find_entry(Index j, Index row) const {
    const Index begin = column_starts_[j];
    const Index end = column_starts_[j + 1];
    if (row == 0) return begin;
    if (row == row_count_) return end;
    return std::lower_bound(row_indices_ + begin, row_indices_ + end, row) - row_indices_;
  }

  // Calls callback(chunk) for the entries of columns[k] in rows [begin_row, end_row), with values
  // (x - center) * factor. For a uniform column it reads the row indices only.
  template <class Real, class Callback>
  void for_each_chunk(Columns columns, Index k, Index begin_row, Index end_row, double center,
                      const Callback& callback) const {
    const int j = columns[k];
    const int next_column = columns[std::min(k + 1, std::ssize(columns) - 1)];
    const Index prefetch_offset = column_starts_[next_column] - column_starts_[j];
    const double factor = factors_[j];
    const bool is_uniform = !std::isnan(uniform_values_[j]);
    const Real multiplier = is_uniform ? (uniform_values_[j] - center) * factor : 1;
    Real scratch[kTileLength<Real>];
    const Index end = find_entry(j, end_row);
    for (Index entry = find_entry(j, begin_row); entry < end; entry += kTileLength<Real>) {
      const Index count = std::min(kTileLength<Real>, end - entry);
      if (!is_uniform)
        standardize_values(values_ + entry, count, {&center, &factor, false}, scratch);
      const Index prefetch_entry = std::min(entry + prefetch_offset, get_entry_count() - count);
      const simd::SparseSlice<Real> slice{.row_indices = row_indices_ + entry,
                                          .values = is_uniform ? nullptr : scratch,
                                          .count = count,
                                          .prefetch_indices = row_indices_ + prefetch_entry};
      callback(SparseChunk<Real>{slice, multiplier, scratch});
    }
  }

  template <class Real>
  void multiply_groups(const Product<Real>& product) const {
    record_column_reads(product.columns);
    for (Index group = 0; group < product.in.group_count; ++group) {
      Product<Real> group_product{product.columns, product.is_transposed,
                                  product.in.get_group(group), product.out.get_group(group)};
      if (product.squares.data) group_product.squares = product.squares.get_group(group);
      if (product.is_transposed) {
        compute_dot_products(group_product);
      } else {
        combine_columns(group_product);
      }
    }
  }

  // Z b for one lane group. Tasks partition the rows, so no sum depends on the thread count.
  template <class Real>
  void combine_columns(const Product<Real>& product) const {
    const Lanes<const Real> coef = product.in;
    LaneSums<Real> zero_terms = LaneSums<Real>::Zero();
    for (Index k = 0; k < coef.length; ++k) {
      const double z0 = get_standardized_zero(product.columns[k]);
      for (int lane = 0; lane < coef.width; ++lane)
        zero_terms[lane] += z0 * coef.get_row(0, k)[lane];
    }
    const bool is_large = coef.length * get_column_cost() > kMinEntriesPerTask;
    const Index task_count = is_large ? get_available_thread_count() : 1;
    parallel_for_chunks(row_count_, (row_count_ - 1) / task_count + 1, [&](Index begin, Index end) {
      fill_lane_rows(product.out, begin, end, zero_terms);
      for (Index k = 0; k < coef.length; ++k) {
        if ((k + 1) % kColumnsPerCancellationCheck == 0) check_cancelled();
        scatter_column(product, k, begin, end);
      }
    });
  }

  // Adds the stored terms of product.columns[k] to rows [begin_row, end_row) of product.out.
  template <class Real>
  void scatter_column(const Product<Real>& product, Index k, Index begin_row, Index end_row) const {
    const int j = product.columns[k];
    const int width = product.in.width;
    const Real* coef = product.in.get_row(0, k);
    const auto scatter_chunk = [&](const SparseChunk<Real>& chunk) {
      alignas(simd::kRowBytes) Real scaled_coef[kLanes<Real>];
      for (int lane = 0; lane < width; ++lane) scaled_coef[lane] = chunk.multiplier * coef[lane];
      simd::get_algebra_kernels<Real>().scatter_products(chunk.slice, width, scaled_coef,
                                                         product.out.data);
    };
    const double center = is_full(j) ? centers_[j] : 0;
    for_each_chunk<Real>(product.columns, k, begin_row, end_row, center, scatter_chunk);
  }

  // Z'v for one lane group. Tasks partition the columns.
  template <class Real>
  void compute_dot_products(const Product<Real>& product) const {
    const auto& kernels = simd::get_algebra_kernels<Real>();
    const LaneSums<Real> totals = sum_lanes(product.in);
    const Index columns_per_task =
        1 + kMinEntriesPerTask / static_cast<Index>(get_column_cost() + 1);
    parallel_for_chunks(product.out.length, columns_per_task, [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k) gather_column(kernels, product, k, totals);
    });
  }

  // Writes row k of product.out and of product.squares. `totals` is the sum of v over all rows.
  template <class Real>
  void gather_column(const simd::AlgebraKernels<Real>& kernels, const Product<Real>& product,
                     Index k, const LaneSums<Real>& totals) const {
    const int j = product.columns[k];
    const int width = product.in.width;
    const bool needs_squares = product.squares.data != nullptr;
    LaneSums<Real> stored_sums = LaneSums<Real>::Zero();
    LaneSums<Real> stored_square_sums = LaneSums<Real>::Zero();
    LaneSums<Real> implicit_totals = totals;
    const auto gather_chunk = [&](const SparseChunk<Real>& chunk) {
      alignas(simd::kRowBytes) Real sums[2 * kLanes<Real>];
      kernels.gather_sums(chunk.slice, width, product.in.data, sums);
      for (int lane = 0; lane < width; ++lane) {
        stored_sums[lane] += chunk.multiplier * sums[lane];
        implicit_totals[lane] -= sums[width + lane];
      }
      if (!needs_squares) return;
      if (chunk.slice.values) {
        kernels.square_values(chunk.slice.values, chunk.slice.count, chunk.mutable_values);
        kernels.gather_sums(chunk.slice, width, product.in.data, sums);
      }
      for (int lane = 0; lane < width; ++lane) {
        stored_square_sums[lane] += chunk.multiplier * chunk.multiplier * sums[lane];
      }
    };
    for_each_chunk<Real>(product.columns, k, 0, row_count_, centers_[j], gather_chunk);

    const double z0 = get_standardized_zero(j);
    for (int lane = 0; lane < width; ++lane) {
      const bool is_rounding_error =
          std::abs(implicit_totals[lane]) <= kMinImplicitFraction * std::abs(totals[lane]);
      const double implicit_total = is_rounding_error ? 0 : implicit_totals[lane];
      product.out.get_row(0, k)[lane] = stored_sums[lane] + z0 * implicit_total;
      if (needs_squares) {
        product.squares.get_row(0, k)[lane] = stored_square_sums[lane] + z0 * z0 * implicit_total;
      }
    }
  }

  const Value* values_;
  const std::int32_t* row_indices_;
  const std::int64_t* column_starts_;
  std::vector<double> uniform_values_;  // by column
};

}  // namespace

template <class Value>
std::shared_ptr<Design> make_sparse_design(const Value* values, const std::int32_t* row_indices,
                                           const std::int64_t* column_starts, Index row_count,
                                           Index column_count, VectorIn weights) {
  return std::make_shared<SparseDesign<Value>>(values, row_indices, column_starts, row_count,
                                               column_count, weights);
}

template std::shared_ptr<Design> make_sparse_design(const float*, const std::int32_t*,
                                                    const std::int64_t*, Index, Index, VectorIn);
template std::shared_ptr<Design> make_sparse_design(const double*, const std::int32_t*,
                                                    const std::int64_t*, Index, Index, VectorIn);

}  // namespace fcr
