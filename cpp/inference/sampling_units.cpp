#include "inference/sampling_units.hpp"

#include <algorithm>

#include "linalg/outer_products.hpp"
#include "runtime/job.hpp"

namespace fcr {

Vector SamplingUnits::sum_by_unit(VectorIn row_values) const {
  Vector sums = Vector::Zero(get_unit_count());
  for (Index i = 0; i < unit_indices.size(); ++i) sums[unit_indices[i]] += row_values[i];
  return sums;
}

Matrix SamplingUnits::compute_unit_influence(MatrixIn row_influence) const {
  const Vector scales = frequency_weights.cwiseSqrt().cwiseInverse();
  Matrix unit_influence(get_unit_count(), row_influence.cols());
  for (Index k = 0; k < row_influence.cols(); ++k) {
    unit_influence.col(k) = sum_by_unit(row_influence.col(k)).cwiseProduct(scales);
  }
  return unit_influence;
}

Matrix SamplingUnits::compute_covariance(MatrixIn row_influence) const {
  return compute_outer_product_sum(compute_unit_influence(row_influence).transpose());
}

VarianceEstimate SamplingUnits::compute_variance(VectorIn row_influence) const {
  return compute_variance_from_units(compute_unit_influence(row_influence).col(0));
}

// The variance is a sum of terms v = u^2. For d independent normal u of equal variance,
// sum(v^2) / sum(v)^2 has the mean 3 / (d + 2), which is solved for d.
VarianceEstimate SamplingUnits::compute_variance_from_units(VectorIn unit_influence) const {
  const double variance = unit_influence.squaredNorm();
  if (!(variance > 0)) return {variance, 1};
  const Eigen::ArrayXd shares = unit_influence.array().square() / variance;
  const double concentration = (shares.square() / frequency_weights.array()).sum();
  const double unit_count = (shares > 0).select(frequency_weights.array(), 0).sum();
  return {variance, std::max(std::min(3 / concentration - 2, unit_count - 1), 1.0)};
}

Matrix SamplingUnits::compute_jackknife_influence(
    VectorIn weights, const std::function<Vector(const Vector&)>& compute_estimate) const {
  const Vector estimate = compute_estimate(weights);
  const Flags has_weight = sum_by_unit(weights).array() > 0;
  const double unit_count = has_weight.select(frequency_weights.array(), 0).sum();
  Matrix influence = Matrix::Zero(get_unit_count(), estimate.size());
  for (int unit = 0; unit < get_unit_count(); ++unit) {
    if (!has_weight[unit]) continue;
    check_cancelled();
    const double frequency = frequency_weights[unit];
    const Vector reduced_weights =
        (unit_indices.array() == unit).select(weights * (1 - 1 / frequency), weights);
    const double scale = std::sqrt(frequency * (unit_count - 1) / unit_count);
    influence.row(unit) = scale * (estimate - compute_estimate(reduced_weights));
  }
  return influence;
}

}  // namespace fcr
