// The design of a dense float32 or float64 matrix.

#include "design/float32_view.hpp"
#include "design/strided.hpp"

namespace fcr {
namespace {

// Reads cached float32 columns, which are already standardized.
class CachedColumnReader final : public SliceReader<float> {
 public:
  CachedColumnReader(const ColumnCache<float>& cache, Columns columns)
      : cache_(cache), columns_(columns) {
    bits_per_value = 8 * sizeof(float);
  }

  const float* read_values(Index slice, Index begin, Index, float*) const override {
    return cache_.get_column(columns_[slice]) + begin;
  }

  const void* get_address(Index slice, Index begin) const override {
    return read_values(slice, begin, 0, nullptr);
  }

 private:
  const ColumnCache<float>& cache_;
  Columns columns_;
};

// Reads contiguous float64 columns in place. The kernel centers them, and the caller scales them.
class UnscaledColumnReader final : public SliceReader<double> {
 public:
  UnscaledColumnReader(const StridedMatrix<double>& matrix, Columns columns)
      : matrix_(matrix),
        columns_(columns),
        centers_(gather_values(matrix.standardization.centers, columns)) {
    bits_per_value = 8 * sizeof(double);
    deferred_centers = centers_.data();
  }

  const double* read_values(Index slice, Index begin, Index, double*) const override {
    return matrix_.get_address(begin, columns_[slice]);
  }

  const void* get_address(Index slice, Index begin) const override {
    return read_values(slice, begin, 0, nullptr);
  }

 private:
  const StridedMatrix<double>& matrix_;
  Columns columns_;
  Vector centers_;
};

// For a single vector, standardizing a tile would take as long as the product. So this applies the
// factors to the vector that is indexed by column: the output if transposed, or else the input.
void multiply_unscaled_columns(const StridedMatrix<double>& matrix, Product<double> product) {
  const UnscaledColumnReader reader(matrix, product.columns);
  const Vector factors = gather_values(matrix.standardization.factors, product.columns);
  if (product.is_transposed) {
    multiply_tiles(reader, product);
    product.out.get_vector(0).array() *= factors.array();
  } else {
    const Vector scaled_input = factors.cwiseProduct(product.in.get_vector(0));
    product.in.data = scaled_input.data();
    multiply_tiles(reader, product);
  }
}

template <class Value>
class DenseDesign final : public StridedDesign<Value> {
 public:
  DenseDesign(const Value* data, Index row_count, Index column_count, Index row_stride,
              Index column_stride, VectorIn weights)
      : StridedDesign<Value>(data, row_count, column_count, row_stride, column_stride) {
    this->standardize_columns(weights);
  }

  void multiply(const Product<float>& product) const override { this->multiply_strided(product); }

  void multiply(const Product<double>& product) const override {
    if constexpr (std::is_same_v<Value, double>) {
      if (product.in.width == 1 && this->matrix_.row_stride == 1 && !product.squares.data) {
        this->record_column_reads(product.columns);
        multiply_unscaled_columns(this->matrix_, product);
        return;
      }
    }
    this->multiply_strided(product);
  }

  // Contiguous float32 copies halve the memory traffic, and make the solver's speed independent of
  // the layout and type of the caller's matrix.
  std::shared_ptr<const Design> make_float32_view() const override {
    const auto cache = std::make_shared<ColumnCache<float>>(
        this->get_row_count(), this->get_column_count(),
        std::bind_front(&DenseDesign::write_float32_rows, this));
    const auto multiply_cached = [this, cache](const Product<float>& product) {
      this->record_column_reads(cache->load_columns(product.columns));
      multiply_tiles(CachedColumnReader(*cache, product.columns), product);
    };
    return make_float32_design_view(this->shared_from_this(), multiply_cached);
  }

 private:
  // A ColumnCache::Loader.
  void write_float32_rows(Columns columns, Index begin, Index count,
                          float* const* destinations) const {
    const ColumnReader<Value, float> reader(this->matrix_, columns);
    for (Index k = 0; k < std::ssize(columns); ++k) {
      reader.read_values(k, begin, count, destinations[k] + begin);
    }
  }
};

}  // namespace

template <class Value>
std::shared_ptr<Design> make_dense_design(const Value* data, Index row_count, Index column_count,
                                          Index row_stride, Index column_stride, VectorIn weights) {
  return std::make_shared<DenseDesign<Value>>(data, row_count, column_count, row_stride,
                                              column_stride, weights);
}

template std::shared_ptr<Design> make_dense_design(const float*, Index, Index, Index, Index,
                                                   VectorIn);
template std::shared_ptr<Design> make_dense_design(const double*, Index, Index, Index, Index,
                                                   VectorIn);

}  // namespace fcr
