#include "design/design.hpp"

#include <cmath>

namespace fcr {
namespace {

// A smaller nonzero mean square has lost precision to underflow.
constexpr double kMinMeanSquare = 1e-280;
// A column with a smaller ratio of standard deviation to |mean| varies by rounding error only.
constexpr double kMinRelativeStdDev = 1e-15;
// A smaller ratio of variance to mean square is the cancellation error of a zero variance.
constexpr double kMinRelativeVariance = 1e-11;

// The means of each column of Z and of its square, with one lane for each vector of weights.
struct ColumnMoments {
  LaneBuffer<double> means;
  LaneBuffer<double> mean_squares;
};

ColumnMoments compute_column_moments(const Design& design, Lanes<const double> normalized_weights,
                                     Index weighting_count) {
  const Index column_count = design.get_column_count();
  ColumnMoments moments{{column_count, weighting_count}, {column_count, weighting_count}};
  design.multiply(Product<double>{make_index_range(column_count), true, normalized_weights,
                                  moments.means, moments.mean_squares});
  return moments;
}

double compute_std_dev(double variance, double mean_square) {
  return variance > kMinRelativeVariance * mean_square ? std::sqrt(variance) : 0;
}

}  // namespace

Design::Design(Index row_count, Index column_count)
    : row_count_(row_count),
      centers_(Vector::Zero(column_count)),
      scales_(column_count),
      factors_(Vector::Ones(column_count)),
      column_read_count_(std::make_shared<std::atomic<std::int64_t>>(0)) {}

// Computes the moments m1 and m2 about the row of maximum weight. They have little cancellation
// error however large the mean is, and are exactly 0 for a constant column. Missing values read as
// 0. If their weight is f, then the mean of the others is shift = m1 / (1 - f), and the variance
// after mean imputation is m2 - m1 * shift.
void Design::standardize_columns(VectorIn weights, bool has_missing_values) {
  const Index column_count = get_column_count();
  Index reference_row = 0;
  weights.maxCoeff(&reference_row);
  for (int j = 0; j < column_count; ++j) centers_[j] = get_value(reference_row, j);
  normalized_weights_ = std::make_shared<Vector>(weights / weights.sum());

  Vector missing_fractions = Vector::Zero(column_count);
  if (has_missing_values) missing_fractions = compute_missing_fractions();
  const ColumnMoments moments =
      compute_column_moments(*this, {normalized_weights_->data(), row_count_}, 1);

  for (Index j = 0; j < column_count; ++j) {
    const double m1 = moments.means.data[j];
    const double m2 = moments.mean_squares.data[j];
    const double shift = m1 == 0 ? 0 : m1 / (1 - missing_fractions[j]);
    centers_[j] += shift;
    const bool has_underflow = m1 != 0 && m2 < kMinMeanSquare;
    if (has_underflow || !std::isfinite(m2)) {
      scales_[j] = kNaN;
    } else {
      const double std_dev = compute_std_dev(m2 - m1 * shift, m2);
      scales_[j] = std_dev > kMinRelativeStdDev * std::abs(centers_[j]) ? std_dev : 0;
    }
    factors_[j] = scales_[j] > 0 ? 1 / scales_[j] : 0;
  }
}

// With factor 0 and imputed value 1, a column reads as the indicator of its missing values.
Vector Design::compute_missing_fractions() {
  factors_.setZero();
  imputed_value_ = 1;
  Vector fractions =
      multiply_transposed(make_index_range(get_column_count()), *normalized_weights_);
  factors_.setOnes();
  imputed_value_ = 0;
  return fractions;
}

double Design::sum_weights_outside(int column, Band band, const Vector& weights,
                                   double limit) const {
  double total = 0;
  for (Index i = 0; i < row_count_ && total < limit; ++i) {
    if (band.is_outside(get_value(i, column))) total += weights[i];
  }
  return total;
}

Vector Design::multiply_vector(Columns columns, VectorIn coef) const {
  Vector out(row_count_);
  multiply_single({columns, false, {coef.data(), coef.size()}, {out.data(), out.size()}});
  return out;
}

Vector Design::multiply_transposed(Columns columns, VectorIn v) const {
  Vector out(columns.size());
  multiply_single({columns, true, {v.data(), v.size()}, {out.data(), out.size()}});
  return out;
}

Vector Design::multiply_squared_transposed(Columns columns, VectorIn v) const {
  const Eigen::VectorXf in = v.cast<float>();
  Eigen::VectorXf out(columns.size());
  Eigen::VectorXf squares(columns.size());
  multiply(Product<float>{.columns = columns,
                          .is_transposed = true,
                          .in = {in.data(), in.size()},
                          .out = {out.data(), out.size()},
                          .squares = {squares.data(), squares.size()}});
  return squares.cast<double>();
}

// A product with the identity is as fast as a dedicated transposition, and serves every storage.
template <class Real>
LaneBuffer<Real> Design::copy_columns(Columns columns) const {
  const Index count = std::ssize(columns);
  const LaneBuffer<Real> identity = pack_into_lanes<Real>(Matrix::Identity(count, count));
  LaneBuffer<Real> out(row_count_, count);
  multiply(Product<Real>{columns, false, identity, out});
  return out;
}

template LaneBuffer<float> Design::copy_columns(Columns) const;
template LaneBuffer<double> Design::copy_columns(Columns) const;

Matrix Design::compute_std_devs(Index weighting_count,
                                const std::function<Vector(Index)>& get_weights,
                                Matrix* means) const {
  // A single vector would use the kernels of width 1, which sum in another order. Always using
  // lanes makes each result bitwise independent of `weighting_count`.
  const Index lane_count = std::max<Index>(weighting_count, 2);
  LaneBuffer<double> normalized_weights(row_count_, lane_count);
  normalized_weights.set_zero();
  for (Index k = 0; k < weighting_count; ++k) {
    const Vector weights = get_weights(k);
    normalized_weights.get_vector(k) = weights / weights.sum();
  }
  const ColumnMoments moments = compute_column_moments(*this, normalized_weights, lane_count);
  Matrix std_devs(get_column_count(), weighting_count);
  if (means) means->resize(get_column_count(), weighting_count);
  for (Index k = 0; k < weighting_count; ++k) {
    const auto lane_means = moments.means.get_vector(k);
    if (means) means->col(k) = lane_means;
    const auto mean_squares = moments.mean_squares.get_vector(k);
    for (Index j = 0; j < get_column_count(); ++j) {
      std_devs(j, k) =
          compute_std_dev(mean_squares[j] - lane_means[j] * lane_means[j], mean_squares[j]);
    }
  }
  return std_devs;
}

}  // namespace fcr
