#include "data_checks/outliers.hpp"

#include <algorithm>

namespace fcr {
namespace {

// A column is a candidate if its standard deviation in some fold is below this fraction of that in
// the full data. At most kMaxCandidateCount candidates are read.
constexpr double kMaxStdDevRatio = 0.9;
constexpr Index kMaxCandidateCount = 8;
// An outlier is more than kMinOutlierDistance standard deviations from the mean of the other rows,
// and more than kMinIsolationRatio times as far from it as any of them.
constexpr double kMinOutlierDistance = 20;
constexpr double kMinIsolationRatio = 3;

// Whether one value fills more than half of the rows where `row_mask` is 1. Such a column has no
// outlier: in a rare indicator, for example, every 1 is far from the mean.
bool has_dominant_value(const Eigen::ArrayXd& z, const Eigen::ArrayXd& row_mask) {
  std::vector<double> values;
  for (Index i = 0; i < z.size(); ++i) {
    if (row_mask[i] > 0) values.push_back(z[i]);
  }
  // A majority value is the median.
  const auto median = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, median);
  return 2 * std::ranges::count(values, *median) > std::ssize(values);
}

// In ascending order of the ratio of standard deviations.
std::vector<int> select_candidate_columns(MatrixIn std_devs) {
  std::vector<std::pair<double, int>> ratios_and_columns;
  for (int j = 0; j < std_devs.rows(); ++j) {
    const double min_std_dev = std_devs.row(j).minCoeff();
    if (min_std_dev > 0 && min_std_dev < kMaxStdDevRatio * std_devs(j, 0)) {
      ratios_and_columns.emplace_back(min_std_dev / std_devs(j, 0), j);
    }
  }
  const Index count = std::min(kMaxCandidateCount, std::ssize(ratios_and_columns));
  std::ranges::partial_sort(ratios_and_columns, ratios_and_columns.begin() + count);
  std::vector<int> columns(count);
  for (Index k = 0; k < count; ++k) columns[k] = ratios_and_columns[k].second;
  return columns;
}

}  // namespace

std::optional<Outlier> find_outlier_in_column(const Design& design, const Vector& weights,
                                              int column) {
  Eigen::ArrayXd row_mask = (weights.array() > 0).cast<double>();
  Eigen::ArrayXd z = design.multiply_vector({&column, 1}, Vector::Ones(1));
  Index extreme_row = 0;
  (row_mask * z.abs()).maxCoeff(&extreme_row);

  // The statistics below are those of the other rows.
  row_mask[extreme_row] = 0;
  const double row_count = row_mask.sum();
  z -= (row_mask * z).sum() / row_count;
  const double std_dev = std::sqrt((row_mask * z.square()).sum() / row_count);
  const double deviation = std::abs(z[extreme_row]);
  const double distance = deviation / std_dev;
  const bool is_isolated = deviation > kMinIsolationRatio * (row_mask * z.abs()).maxCoeff();
  if (distance > kMinOutlierDistance && is_isolated && !has_dominant_value(z, row_mask)) {
    return Outlier{extreme_row, column, distance};
  }
  return std::nullopt;
}

std::optional<Outlier> find_outlier(const Design& design, const Vector& weights,
                                    MatrixIn std_devs) {
  std::optional<Outlier> farthest;
  for (const int column : select_candidate_columns(std_devs)) {
    const std::optional<Outlier> outlier = find_outlier_in_column(design, weights, column);
    if (outlier && (!farthest || outlier->distance > farthest->distance)) farthest = outlier;
  }
  return farthest;
}

}  // namespace fcr
