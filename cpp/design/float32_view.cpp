#include "design/float32_view.hpp"

#include "design/tiles.hpp"

namespace fcr {
namespace {

class Float32DesignView final : public Design {
 public:
  Float32DesignView(std::shared_ptr<const Design> design, Float32Multiply multiply_f32)
      : Design(*design), design_(std::move(design)), multiply_f32_(std::move(multiply_f32)) {}

  void multiply(const Product<float>& product) const override { multiply_f32_(product); }
  void multiply(const Product<double>& product) const override { design_->multiply(product); }

  void multiply_single(const Product<double>& product) const override {
    const Eigen::VectorXf in =
        Eigen::Map<const Vector>(product.in.data, product.in.length).cast<float>();
    Eigen::VectorXf out(product.out.length);
    multiply_f32_(
        {product.columns, product.is_transposed, {in.data(), in.size()}, {out.data(), out.size()}});
    Eigen::Map<Vector>(product.out.data, out.size()) = out.cast<double>();
  }

  double get_value(Index row, int column) const override { return design_->get_value(row, column); }

  double get_rounding_bound(int) const override {
    return compute_tiled_rounding_bound(row_count_, /*slices_are_rows=*/false);
  }

 private:
  std::shared_ptr<const Design> design_;
  Float32Multiply multiply_f32_;
};

}  // namespace

std::shared_ptr<const Design> make_float32_design_view(std::shared_ptr<const Design> design,
                                                       Float32Multiply multiply_f32) {
  return std::make_shared<Float32DesignView>(std::move(design), std::move(multiply_f32));
}

}  // namespace fcr
