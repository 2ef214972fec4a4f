// The design of a genotype matrix in PLINK's .bed format: four 2-bit codes per byte, lowest first.

#include "design/float32_view.hpp"
#include "design/tiles.hpp"
#include "runtime/job.hpp"
#include "simd/dispatch.hpp"

namespace fcr {
namespace {

constexpr int kCodesPerByte = 4;
constexpr int kMissingGenotypeCode = 1;
// The count of allele 1, by code. The entry of kMissingGenotypeCode is a placeholder.
constexpr double kAlleleCounts[] = {2, 0, 1, 0};
constexpr Index kColumnsPerRepackTask = 64;

struct PackedMatrix {
  const std::uint8_t* data;
  Index column_stride;

  const std::uint8_t* get_address(Index row, Index column) const {
    return data + column * column_stride + row / kCodesPerByte;
  }

  int get_code(Index row, Index column) const {
    return (*get_address(row, column) >> (row % kCodesPerByte * 2)) & 3;
  }
};

// Packs matrix[rows, column] into `out`. The last byte is padded with the code of the last row.
void repack_column(PackedMatrix matrix, std::span<const std::int64_t> rows, Index column,
                   std::uint8_t* out) {
  const Index row_count = std::ssize(rows);
  for (Index first = 0; first < row_count; first += kCodesPerByte) {
    int byte = 0;
    for (int k = 0; k < kCodesPerByte; ++k) {
      byte |= matrix.get_code(rows[std::min(first + k, row_count - 1)], column) << (2 * k);
    }
    out[first / kCodesPerByte] = byte;
  }
}

template <class Real>
class PackedColumnReader final : public SliceReader<Real> {
 public:
  PackedColumnReader(PackedMatrix matrix, Columns columns, Standardization standardization)
      : matrix_(matrix), columns_(columns), standardization_(standardization) {
    this->bits_per_value = 2;
  }

  // multiply_tiles passes a `begin` that is a multiple of kCodesPerByte.
  const Real* read_values(Index slice, Index begin, Index count, Real* scratch) const override {
    const int j = columns_[slice];
    Real table[std::size(kAlleleCounts)];
    for (int code = 0; code < std::ssize(table); ++code) {
      table[code] =
          (kAlleleCounts[code] - standardization_.centers[j]) * standardization_.factors[j];
    }
    table[kMissingGenotypeCode] = standardization_.imputed_value;
    const std::uint8_t* codes = matrix_.get_address(begin, j);
    simd::get_algebra_kernels<Real>().decode_packed_codes(codes, count, table, scratch);
    return scratch;
  }

  const void* get_address(Index slice, Index begin) const override {
    return matrix_.get_address(begin, columns_[slice]);
  }

 private:
  PackedMatrix matrix_;
  Columns columns_;
  Standardization standardization_;
};

// It caches no columns: decoding is faster than loading a float32 copy of 16 times the size.
class PackedDesign final : public Design {
 public:
  PackedDesign(PackedMatrix matrix, Index column_count, std::span<const std::int64_t> selected_rows,
               VectorIn weights)
      : Design(weights.size(), column_count), matrix_(matrix) {
    if (!selected_rows.empty()) select_rows(selected_rows);
    standardize_columns(weights, /*has_missing_values=*/true);
  }

  void multiply(const Product<float>& product) const override {
    record_column_reads(product.columns);
    multiply_packed(product);
  }

  void multiply(const Product<double>& product) const override {
    record_column_reads(product.columns);
    multiply_packed(product);
  }

  double get_value(Index row, int column) const override {
    const int code = matrix_.get_code(row, column);
    return code == kMissingGenotypeCode ? centers_[column] : kAlleleCounts[code];
  }

  // It skips the bytes of four equal homozygotes inside the band: nearly all, in a rare variant.
  double sum_weights_outside(int column, Band band, const Vector& weights,
                             double limit) const override {
    constexpr int kNoByte = -1;
    int skipped_byte = kNoByte;
    if (!band.is_outside(kAlleleCounts[0])) skipped_byte = 0x00;
    if (!band.is_outside(kAlleleCounts[3])) skipped_byte = 0xFF;
    const std::uint8_t* bytes = matrix_.get_address(0, column);
    const std::uint8_t* end = bytes + round_up(row_count_, kCodesPerByte) / kCodesPerByte;
    double total = 0;
    for (const std::uint8_t* byte = bytes; byte < end; ++byte) {
      if (*byte == skipped_byte) continue;
      const Index first_row = (byte - bytes) * kCodesPerByte;
      for (Index i = first_row; i < std::min(first_row + kCodesPerByte, row_count_); ++i) {
        if (band.is_outside(get_value(i, column))) total += weights[i];
      }
      if (total >= limit) break;
    }
    return total;
  }

  double get_rounding_bound(int) const override {
    return compute_tiled_rounding_bound(row_count_, /*slices_are_rows=*/false);
  }

  std::shared_ptr<const Design> make_float32_view() const override {
    return make_float32_design_view(shared_from_this(),
                                    std::bind_front(&PackedDesign::multiply_packed<float>, this));
  }

 private:
  // Replaces `matrix_` by an owned copy of `rows`.
  void select_rows(std::span<const std::int64_t> rows) {
    const Index column_stride = round_up(std::ssize(rows), kCodesPerByte) / kCodesPerByte;
    owned_codes_ = Buffer(column_stride * get_column_count());
    std::uint8_t* codes = owned_codes_.get_data<std::uint8_t>();
    parallel_for_chunks(get_column_count(), kColumnsPerRepackTask, [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j)
        repack_column(matrix_, rows, j, codes + j * column_stride);
    });
    matrix_ = {codes, column_stride};
  }

  template <class Real>
  void multiply_packed(const Product<Real>& product) const {
    const PackedColumnReader<Real> reader(matrix_, product.columns, get_standardization());
    multiply_tiles(reader, product);
  }

  PackedMatrix matrix_;
  Buffer owned_codes_;
};

}  // namespace

std::shared_ptr<Design> make_packed_design(const std::uint8_t* data, Index column_stride,
                                           Index column_count,
                                           std::span<const std::int64_t> selected_rows,
                                           VectorIn weights) {
  return std::make_shared<PackedDesign>(PackedMatrix{data, column_stride}, column_count,
                                        selected_rows, weights);
}

}  // namespace fcr
