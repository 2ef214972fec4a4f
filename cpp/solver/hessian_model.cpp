#include "solver/hessian_model.hpp"

#include "linalg/cholesky.hpp"
#include "linalg/outer_products.hpp"
#include "simd/dispatch.hpp"

namespace fcr {
namespace {

class DiagonalModel final : public HessianModel {
 public:
  DiagonalModel(const Design& design, const Vector& row_weights)
      : design_(design), row_weights_(row_weights) {}

  void append_columns(Columns columns, VectorIn ridge) override {
    const Vector squares =
        design_.multiply_squared_transposed(columns.last(ridge.size()), row_weights_);
    const Vector entries = squares.cwiseMax(double{kMinCurvature}) + ridge;
    diagonal_.insert(diagonal_.end(), entries.begin(), entries.end());
  }

  void remove_column(Columns, Index position) override {
    diagonal_.erase(diagonal_.begin() + position);
  }

  Vector apply_inverse(Columns, VectorIn v) const override {
    return v.cwiseQuotient(as_vector(diagonal_));
  }

 private:
  const Design& design_;
  const Vector& row_weights_;
  std::vector<double> diagonal_;
};

class CholeskyModel final : public HessianModel {
 public:
  CholeskyModel(const Design& design, LinearOperator<float> w)
      : design_(design), w_(std::move(w)) {}

  void append_columns(Columns columns, VectorIn ridge) override {
    const Index old_count = std::ssize(columns) - ridge.size();
    const auto append_group = [&](Index begin, Index end, Lanes<float> z) {
      const auto border = compute_weighted_products(design_, columns.first(end), w_, z);
      for (Index k = begin; k < end; ++k) border.get_row(0, k)[k - begin] += ridge[k - old_count];
      factor_.append_columns(border);
    };
    for_each_lane_group<float>(design_, columns, old_count, append_group);
  }

  void remove_column(Columns, Index position) override { factor_.remove_column(position); }

  Vector apply_inverse(Columns, VectorIn v) const override { return factor_.solve(v); }

 private:
  const Design& design_;
  LinearOperator<float> w_;
  Cholesky<float> factor_;
};

// With R = diag(ridge),
//
//   (Z'WZ + R)^-1 = R^-1 - R^-1 Z'MZ R^-1,   where M = (W^-1 + Z R^-1 Z')^-1.
//
// M starts as W, which may be singular. By Sherman-Morrison, adding a column z with ridge r
// subtracts (Mz)(Mz)' / (r + z'Mz), and removing it adds (Mz)(Mz)' / (r - z'Mz).
class WoodburyModel final : public HessianModel {
 public:
  WoodburyModel(const Design& design, const LinearOperator<double>& w)
      : design_(design),
        m_(Matrix::Zero(round_up(design.get_row_count(), kWidth), design.get_row_count())) {
    const Index row_count = design.get_row_count();
    const LaneBuffer<double> basis(row_count, kWidth);
    for (Index first = 0; first < row_count; first += kWidth) {
      const Index count = std::min<Index>(kWidth, row_count - first);
      basis.set_zero();
      for (Index k = 0; k < count; ++k) basis.get_row(0, first + k)[k] = 1;
      w(basis);
      for (Index k = 0; k < count; ++k) m_.col(first + k).head(row_count) = basis.get_vector(k);
    }
    min_ridge_ = kMinRelativeRidge * m_.diagonal().sum() + kMinAbsoluteRidge;
    for (Index j = 0; j < row_count; ++j) column_pointers_.push_back(m_.col(j).data());
  }

  void append_columns(Columns columns, VectorIn ridge) override {
    for (const double value : ridge) ridge_.push_back(std::max(value, min_ridge_));
    for_each_lane_group<double>(
        design_, columns, std::ssize(columns) - ridge.size(),
        [&](Index begin, Index end, Lanes<double> z) { append_group(begin, end - begin, z); });
  }

  void remove_column(Columns columns, Index position) override {
    const LaneBuffer<double> z = design_.copy_columns<double>(columns.subspan(position, 1));
    const LaneBuffer<double> m_z = multiply_by_m(z);
    const double denominator = ridge_[position] - z.get_vector(0).dot(m_z.get_vector(0));
    const double min_denominator = kMinRelativeDenominator * ridge_[position];
    add_outer_products(m_, m_z, 1 / std::max(denominator, min_denominator));
    ridge_.erase(ridge_.begin() + position);
  }

  Vector apply_inverse(Columns columns, VectorIn v) const override {
    const Vector eta = design_.multiply_vector(columns, v.cwiseQuotient(as_vector(ridge_)));
    const LaneBuffer<double> m_eta = multiply_by_m({eta.data(), eta.size()});
    const Vector correction =
        design_.multiply_transposed(columns, Eigen::Map<Vector>(m_eta.data, m_eta.length));
    return (v - correction).cwiseQuotient(as_vector(ridge_));
  }

 private:
  static constexpr int kWidth = kLanes<double>;
  // The two terms of the inverse nearly cancel. With a ridge below this fraction of trace(W), their
  // difference would be lost in the rounding of float32 products.
  static constexpr double kMinRelativeRidge = 1e-4;
  static constexpr double kMinAbsoluteRidge = 1e-12;
  // The lower bound on (r - z'Mz) / r, which rounding could make negative.
  static constexpr double kMinRelativeDenominator = 1e-6;

  // Applies the rank-one updates of `count` columns in one pass over M. Elimination makes each Mz
  // what it would be after the updates before it.
  void append_group(Index begin, Index count, Lanes<double> z) {
    const LaneBuffer<double> m_z = multiply_by_m(z);
    Eigen::Map<Matrix> updates(m_z.data, m_z.width, m_z.length);
    const Eigen::Map<Matrix> values(z.data, z.width, z.length);
    Matrix z_m_z = values.lazyProduct(updates.transpose());
    for (Index k = 0; k < count; ++k) {
      const double pivot = std::sqrt(std::max(z_m_z(k, k), 0.0) + ridge_[begin + k]);
      updates.row(k) /= pivot;
      z_m_z.col(k) /= pivot;
      for (Index later = k + 1; later < count; ++later) {
        updates.row(later) -= z_m_z(later, k) * updates.row(k);
        z_m_z.col(later) -= z_m_z(later, k) * z_m_z.col(k);
      }
    }
    add_outer_products(m_, m_z, -1);
  }

  LaneBuffer<double> multiply_by_m(Lanes<const double> v) const {
    LaneBuffer<double> result(v.length, v.width);
    result.set_zero();
    simd::get_algebra_kernels<double>().accumulate_dot_products(
        {column_pointers_.data(), v.length, v.length}, v.width, v.data, result.data);
    return result;
  }

  const Design& design_;
  Matrix m_;  // its rows are padded to a multiple of kWidth
  std::vector<const double*> column_pointers_;
  double min_ridge_;
  std::vector<double> ridge_;
};

}  // namespace

std::unique_ptr<HessianModel> make_diagonal_model(const Design& design, const Vector& row_weights) {
  return std::make_unique<DiagonalModel>(design, row_weights);
}

std::unique_ptr<HessianModel> make_cholesky_model(const Design& design, LinearOperator<float> w) {
  return std::make_unique<CholeskyModel>(design, std::move(w));
}

std::unique_ptr<HessianModel> make_woodbury_model(const Design& design,
                                                  const LinearOperator<double>& w) {
  return std::make_unique<WoodburyModel>(design, w);
}

}  // namespace fcr
