#pragma once

// What the dense and byte designs share: a matrix with arbitrary strides, and its slice readers.

#include <algorithm>

#include "design/column_cache.hpp"
#include "design/standardize.hpp"
#include "design/tiles.hpp"

namespace fcr {

template <class Value>
struct StridedMatrix {
  const Value* data;
  Index row_stride;
  Index column_stride;
  Standardization standardization;
  int missing_code;

  const Value* get_address(Index row, Index column) const {
    return data + row * row_stride + column * column_stride;
  }

  bool is_row_major() const { return std::abs(row_stride) > std::abs(column_stride); }

  simd::Scaling make_scaling(const double* center, const double* factor,
                             bool is_elementwise) const {
    return {center, factor, is_elementwise, missing_code, standardization.imputed_value};
  }
};

// Reads columns from `matrix`, or from `cache` if given, which then holds unstandardized copies.
template <class Value, class Real>
class ColumnReader final : public SliceReader<Real> {
 public:
  ColumnReader(const StridedMatrix<Value>& matrix, Columns columns,
               const ColumnCache<Value>* cache = nullptr)
      : matrix_(matrix), columns_(columns), cache_(cache) {
    if (cache || matrix.row_stride == 1) this->bits_per_value = 8 * sizeof(Value);
  }

  const Real* read_values(Index slice, Index begin, Index count, Real* scratch) const override {
    const Value* values = static_cast<const Value*>(get_address(slice, begin));
    Value gathered[kTileLength<Real>];
    if (this->bits_per_value == 0) {
      for (Index i = 0; i < count; ++i) gathered[i] = values[i * matrix_.row_stride];
      values = gathered;
    }
    const double* center = &matrix_.standardization.centers[columns_[slice]];
    const double* factor = &matrix_.standardization.factors[columns_[slice]];
    standardize_values(values, count, matrix_.make_scaling(center, factor, false), scratch);
    return scratch;
  }

  const void* get_address(Index slice, Index begin) const override {
    if (cache_) return cache_->get_column(columns_[slice]) + begin;
    return matrix_.get_address(begin, columns_[slice]);
  }

 private:
  const StridedMatrix<Value>& matrix_;
  Columns columns_;
  const ColumnCache<Value>* cache_;
};

// Reads the rows of matrix[:, columns].
template <class Value, class Real>
class RowReader final : public SliceReader<Real> {
 public:
  RowReader(const StridedMatrix<Value>& matrix, Columns columns)
      : matrix_(matrix),
        columns_(columns),
        centers_(gather_values(matrix.standardization.centers, columns)),
        factors_(gather_values(matrix.standardization.factors, columns)) {
    const auto is_jump = [](int column, int next) { return next != column + 1; };
    const bool is_consecutive = std::ranges::adjacent_find(columns, is_jump) == columns.end();
    this->slices_are_rows = true;
    if (is_consecutive && matrix.column_stride == 1) this->bits_per_value = 8 * sizeof(Value);
  }

  const Real* read_values(Index slice, Index begin, Index count, Real* scratch) const override {
    const Value* values = static_cast<const Value*>(get_address(slice, begin));
    Value gathered[kTileLength<Real>];
    if (this->bits_per_value == 0) {
      const Value* row = matrix_.get_address(slice, 0);
      for (Index k = 0; k < count; ++k) {
        gathered[k] = row[columns_[begin + k] * matrix_.column_stride];
      }
      values = gathered;
    }
    const simd::Scaling scaling = matrix_.make_scaling(&centers_[begin], &factors_[begin], true);
    standardize_values(values, count, scaling, scratch);
    return scratch;
  }

  const void* get_address(Index slice, Index begin) const override {
    return matrix_.get_address(slice, columns_[begin]);
  }

 private:
  const StridedMatrix<Value>& matrix_;
  Columns columns_;
  Vector centers_;
  Vector factors_;
};

template <class Value>
class StridedDesign : public Design {
 public:
  double get_value(Index row, int column) const override {
    const Value value = *matrix_.get_address(row, column);
    const bool is_missing = std::is_integral_v<Value> && value == matrix_.missing_code;
    return is_missing ? centers_[column] : value;
  }

  double get_rounding_bound(int) const override {
    return compute_tiled_rounding_bound(row_count_, matrix_.is_row_major());
  }

 protected:
  StridedDesign(const Value* data, Index row_count, Index column_count, Index row_stride,
                Index column_stride, int missing_code = simd::kNoMissingCode)
      : Design(row_count, column_count),
        matrix_{data, row_stride, column_stride, get_standardization(), missing_code} {}

  // Computes the product from the caller's matrix, without a cache.
  template <class Real>
  void multiply_strided(const Product<Real>& product) const {
    record_column_reads(product.columns);
    // Rows of a few columns are too short to read efficiently. But fits share float32 passes, so a
    // float32 result must be bitwise independent of the number of columns.
    const bool has_short_rows =
        std::is_same_v<Real, double> && std::ssize(product.columns) <= kTileSliceCount;
    if (matrix_.is_row_major() && !has_short_rows) {
      multiply_tiles(RowReader<Value, Real>(matrix_, product.columns), product);
    } else {
      multiply_tiles(ColumnReader<Value, Real>(matrix_, product.columns), product);
    }
  }

  StridedMatrix<Value> matrix_;
};

}  // namespace fcr
