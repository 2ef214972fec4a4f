// The design of a dense int8 matrix, such as genotype counts.

#include "design/float32_view.hpp"
#include "design/strided.hpp"

namespace fcr {
namespace {

// A float64 product with a larger fraction of the columns bypasses the cache.
constexpr double kMaxCachedFraction = 0.5;

// Converting bytes is faster than loading a float32 copy from memory, so this design caches no
// float32 columns. It caches the bytes themselves if the columns of X are not contiguous.
class ByteDesign final : public StridedDesign<std::int8_t> {
 public:
  ByteDesign(const std::int8_t* data, Index row_count, Index column_count, Index row_stride,
             Index column_stride, std::optional<int> missing_code, VectorIn weights)
      : StridedDesign(data, row_count, column_count, row_stride, column_stride,
                      missing_code.value_or(simd::kNoMissingCode)),
        cache_(row_count, column_count, std::bind_front(&ByteDesign::copy_rows, this)) {
    standardize_columns(weights, missing_code.has_value());
  }

  void multiply(const Product<float>& product) const override { multiply_strided(product); }

  void multiply(const Product<double>& product) const override {
    if (std::ssize(product.columns) > kMaxCachedFraction * get_column_count()) {
      multiply_strided(product);
    } else {
      multiply_contiguous_columns(product);
    }
  }

  std::shared_ptr<const Design> make_float32_view() const override {
    return make_float32_design_view(
        shared_from_this(), std::bind_front(&ByteDesign::multiply_contiguous_columns<float>, this));
  }

 private:
  template <class Real>
  void multiply_contiguous_columns(const Product<Real>& product) const {
    const ColumnCache<std::int8_t>* cache = matrix_.row_stride == 1 ? nullptr : &cache_;
    if (cache) record_column_reads(cache->load_columns(product.columns));
    multiply_tiles(ColumnReader<std::int8_t, Real>(matrix_, product.columns, cache), product);
  }

  // A ColumnCache::Loader.
  void copy_rows(Columns columns, Index begin, Index count,
                 std::int8_t* const* destinations) const {
    const Index row_stride = matrix_.row_stride;
    for (Index k = 0; k < std::ssize(columns); ++k) {
      const std::int8_t* source = matrix_.get_address(0, columns[k]);
      std::int8_t* destination = destinations[k];
      for (Index i = begin; i < begin + count; ++i) destination[i] = source[i * row_stride];
    }
  }

  ColumnCache<std::int8_t> cache_;
};

}  // namespace

std::shared_ptr<Design> make_byte_design(const std::int8_t* data, Index row_count,
                                         Index column_count, Index row_stride, Index column_stride,
                                         std::optional<int> missing_code, VectorIn weights) {
  return std::make_shared<ByteDesign>(data, row_count, column_count, row_stride, column_stride,
                                      missing_code, weights);
}

}  // namespace fcr
