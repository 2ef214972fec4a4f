#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "design/lanes.hpp"

namespace fcr {

// The arguments of out = Z[:, columns] * in, or of out = Z[:, columns]' * in if `is_transposed`.
template <class Real>
struct Product {
  Columns columns;
  bool is_transposed;
  Lanes<const Real> in;
  Lanes<Real> out;
  // Optional output of a transposed product: the same product with Z squared elementwise.
  Lanes<Real> squares = {};
};

// A view of the parameters by which a Design reads column j: z = (x - centers[j]) * factors[j], and
// z = imputed_value for a missing x.
struct Standardization {
  const Vector& centers;
  const Vector& factors;
  const double& imputed_value;
};

// The values of a column of X that are within `half_width` of `center`.
struct Band {
  bool is_outside(double value) const { return std::abs(value - center) > half_width; }

  double center;
  double half_width;
};

// The standardized view Z = (X - center) / scale of a matrix X that the caller owns. All other code
// reads X through this class, which is thread-safe.
//
// A constant column has scale 0, and is 0 in Z. A column whose variance is not representable (it
// has a value that is not finite, or its squares underflow) has scale NaN. A missing genotype is
// imputed by the column mean.
//
// All vectors of a product share one pass over X, and a large product uses the threads of the
// current Job. A result is bitwise independent of the thread count and of the other lanes.
class Design : public std::enable_shared_from_this<Design> {
 public:
  virtual ~Design() = default;

  Index get_row_count() const { return row_count_; }
  Index get_column_count() const { return centers_.size(); }
  const Vector& get_centers() const { return centers_; }
  const Vector& get_scales() const { return scales_; }
  // The row weights that define the centers and scales, normalized to sum to 1.
  const Vector& get_normalized_weights() const { return *normalized_weights_; }

  virtual void multiply(const Product<float>& product) const = 0;
  virtual void multiply(const Product<double>& product) const = 0;
  // The product with a single float64 vector, which a float32 view computes in float32.
  virtual void multiply_single(const Product<double>& product) const { multiply(product); }

  // One element of X, unstandardized. Each call may miss the cache, so use it for samples only.
  virtual double get_value(Index row, int column) const = 0;

  // The total weight of the rows whose value in `column` is outside `band`, for `weights` that sum
  // to 1. It may return a partial total once that reaches `limit`.
  virtual double sum_weights_outside(int column, Band band, const Vector& weights,
                                     double limit) const;

  // The mean number of stored values in a column.
  virtual double get_column_cost() const { return static_cast<double>(row_count_); }

  // A view of Z that is faster for repeated products with a few columns, and has a relative error
  // of about 1e-7. For dense X it caches a float32 copy of each column that it reads.
  virtual std::shared_ptr<const Design> make_float32_view() const { return shared_from_this(); }

  // The error of a float32 product Z[:, column]' v is at most this bound times the norm
  // sqrt(sum_i v[i]^2 / w[i]), where w is get_normalized_weights() and v[i] = 0 wherever w[i] = 0.
  virtual double get_rounding_bound(int column) const = 0;

  // Z[:, columns] * coef
  Vector multiply_vector(Columns columns, VectorIn coef) const;
  // Z[:, columns]' * v
  Vector multiply_transposed(Columns columns, VectorIn v) const;
  // The same with Z squared elementwise, computed in float32.
  Vector multiply_squared_transposed(Columns columns, VectorIn v) const;

  // Z[:, columns], with one column in each lane.
  template <class Real>
  LaneBuffer<Real> copy_columns(Columns columns) const;

  // Entry (j, k) is the standard deviation of Z[:, j] under the row weights get_weights(k), for
  // k < weighting_count. It is exactly 0 if the column is constant under those weights. If
  // `means` is not null, it receives the means in the same layout.
  Matrix compute_std_devs(Index weighting_count, const std::function<Vector(Index)>& get_weights,
                          Matrix* means = nullptr) const;

  // The number of column reads by this design and its views, divided by the column count.
  double get_pass_count() const {
    return static_cast<double>(*column_read_count_) / get_column_count();
  }

 protected:
  Design(Index row_count, Index column_count);

  // Computes the centers and scales. It calls virtual methods, so a subclass calls it at the end of
  // its constructor.
  void standardize_columns(VectorIn weights, bool has_missing_values = false);
  void share_weights_with(const Design& other) { normalized_weights_ = other.normalized_weights_; }
  Standardization get_standardization() const { return {centers_, factors_, imputed_value_}; }
  void record_column_reads(Columns columns) const { *column_read_count_ += std::ssize(columns); }

  Index row_count_;
  Vector centers_;
  Vector scales_;
  Vector factors_;  // 1 / scale, or 0 where the scale is 0 or NaN

 private:
  Vector compute_missing_fractions();

  double imputed_value_ = 0;
  std::shared_ptr<const Vector> normalized_weights_;
  std::shared_ptr<std::atomic<std::int64_t>> column_read_count_;
};

// X[i][j] = data[i * row_stride + j * column_stride]. Value is float or double.
template <class Value>
std::shared_ptr<Design> make_dense_design(const Value* data, Index row_count, Index column_count,
                                          Index row_stride, Index column_stride, VectorIn weights);

// The same layout for int8 genotypes. A byte equal to `missing_code` is a missing value.
std::shared_ptr<Design> make_byte_design(const std::int8_t* data, Index row_count,
                                         Index column_count, Index row_stride, Index column_stride,
                                         std::optional<int> missing_code, VectorIn weights);

// Genotypes in PLINK's 2-bit format, with `column_stride` bytes per column. If `selected_rows` is
// not empty, the design owns a packed copy of those rows.
std::shared_ptr<Design> make_packed_design(const std::uint8_t* data, Index column_stride,
                                           Index column_count,
                                           std::span<const std::int64_t> selected_rows,
                                           VectorIn weights);

// Compressed sparse column format, with sorted and distinct row indices in each column. Value is
// float or double.
template <class Value>
std::shared_ptr<Design> make_sparse_design(const Value* values, const std::int32_t* row_indices,
                                           const std::int64_t* column_starts, Index row_count,
                                           Index column_count, VectorIn weights);

// Column j is column column_order[j] of the horizontal concatenation of `parts`, which must have
// the same row weights.
std::shared_ptr<Design> make_stacked_design(std::vector<std::shared_ptr<const Design>> parts,
                                            const IntVector& column_order);

}  // namespace fcr
