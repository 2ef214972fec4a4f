#include "selection/design_effect.hpp"

#include <algorithm>
#include <cmath>

namespace fcr {
namespace {

// A column's influences cost O(n) however it is stored, so wider data is sampled.
constexpr Index kMaxSampledColumns = 64;

std::vector<int> find_candidate_columns(VectorIn std_devs, VectorIn penalty_factors) {
  std::vector<int> columns;
  for (int j = 0; j < std_devs.size(); ++j) {
    if (std_devs[j] > 0 && penalty_factors[j] > 0 && penalty_factors[j] < kInfinity)
      columns.push_back(j);
  }
  return columns;
}

// The columns at evenly spaced quantiles of the absolute standardized score. Unlike a random
// sample, they do not depend on the order of the columns.
std::vector<int> sample_columns(const Design& design, std::vector<int> columns, VectorIn std_devs,
                                VectorIn residuals) {
  const Index count = std::ssize(columns);
  if (count <= kMaxSampledColumns) return columns;
  const Vector scores = design.multiply_transposed(columns, residuals)
                            .cwiseQuotient(gather_values(std_devs, columns));
  std::vector<int> order = make_index_range(count);
  std::ranges::sort(order, {}, [&](int k) { return std::abs(scores[k]); });
  std::vector<int> sample;
  for (Index k = 0; k < kMaxSampledColumns; ++k)
    sample.push_back(columns[order[(2 * k + 1) * count / (2 * kMaxSampledColumns)]]);
  return sample;
}

}  // namespace

// The influences of a column with an effect do not sum to 0, so they are centered in proportion to
// the weights. For units with shares s of the weight, that removes sum(s^2) of the variance.
double estimate_design_effect(const Design& design, const Folds& folds, VectorIn std_devs,
                              VectorIn penalty_factors, const NullScore& score) {
  const SamplingUnits& units = *folds.units;
  const Vector row_shares = folds.weights / folds.weights.sum();
  const Vector inverse_weights =
      (folds.weights.array() > 0).select(folds.weights.cwiseInverse(), 0);
  double design_variance = 0;
  double independent_variance = 0;
  const auto add_variances = [&](Columns columns, Lanes<double> z) {
    const LaneBuffer<double> terms(z.length, z.width, 1);
    std::copy_n(z.data, z.get_group_size(), terms.data);
    score.apply_independent_terms(terms);
    score.apply_influence(z);
    for (Index lane = 0; lane < std::ssize(columns); ++lane) {
      const double column_variance = std::pow(std_devs[columns[lane]], 2);
      Vector influence = z.get_vector(lane);
      influence -= influence.sum() * row_shares;
      design_variance += units.compute_unit_influence(influence).squaredNorm() / column_variance;
      independent_variance +=
          terms.get_vector(lane).cwiseAbs2().dot(inverse_weights) / column_variance;
    }
  };
  const std::vector<int> columns = sample_columns(
      design, find_candidate_columns(std_devs, penalty_factors), std_devs, score.residuals);
  for_each_lane_group<double>(design, columns, 0, [&](Index begin, Index end, Lanes<double> z) {
    add_variances(std::span(columns).subspan(begin, end - begin), z);
  });

  const double retained_fraction = 1 - units.sum_by_unit(row_shares).squaredNorm();
  const double design_effect = design_variance / retained_fraction / independent_variance;
  const double min_effect = folds.has_frequency_weights ? 1 : 1 / inverse_weights.maxCoeff();
  // It is not finite if there is no candidate column, or only one unit.
  return std::isfinite(design_effect) ? std::max(design_effect, min_effect) : min_effect;
}

}  // namespace fcr
