#include "models/buckley_james/refit_sample.hpp"

#include "linalg/cholesky.hpp"
#include "models/buckley_james/identifiability.hpp"

namespace fcr::buckley_james {
namespace {

// A smaller leverage per observation is rounding error.
constexpr double kMinLeverage = 1e-12;

// Each row's leverage in the combinations of `columns` that are constant where `bounds` is finite.
Vector compute_divergent_leverages(const Design& design, Columns columns, const Vector& weights,
                                   VectorIn bounds) {
  const Vector bounded_weights = bounds.array().isFinite().select(weights, 0);
  Vector leverages = Vector::Zero(weights.size());
  if (columns.empty() || bounded_weights == weights) return leverages;
  const std::vector<Vector> directions =
      find_constant_combinations(design, bounded_weights, columns);
  if (directions.empty()) return leverages;

  Matrix values(weights.size(), directions.size());
  for (Index k = 0; k < values.cols(); ++k) {
    const Vector combination = design.multiply_vector(columns, directions[k]);
    values.col(k) = combination.array() - combination.dot(bounded_weights) / bounded_weights.sum();
  }
  const Cholesky<double> moments(values.transpose() * (weights / weights.sum()).asDiagonal() *
                                 values);
  for (Index i = 0; i < weights.size(); ++i) {
    if (weights[i] == bounded_weights[i]) continue;
    const Vector row = values.row(i);
    const double relative_leverage = row.dot(moments.solve(row));
    if (relative_leverage > kMinLeverage)
      leverages[i] = relative_leverage * weights[i] / weights.sum();
  }
  return leverages;
}

void append_values(Vector& values, const Vector& appended) {
  values.conservativeResize(values.size() + appended.size());
  values.tail(appended.size()) = appended;
}

}  // namespace

RefitSample::RefitSample(const Design& source, Columns columns, VectorIn row_lower,
                         VectorIn row_upper, VectorIn row_weights, VectorIn row_counts)
    : row_count(row_weights.size()),
      source_rows(make_index_range(row_count)),
      z(copy_transposed(source, columns).transpose()),
      lower(row_lower),
      upper(row_upper),
      weights(row_weights),
      observation_counts(row_counts) {
  const Response response(lower, upper, weights);
  const double observation_weight = response.compute_informative_weight(weights) /
                                    response.compute_informative_weight(observation_counts);
  append_pseudo_observations(compute_divergent_leverages(source, columns, row_weights, row_upper),
                             row_lower, observation_weight);
  append_pseudo_observations(compute_divergent_leverages(source, columns, row_weights, row_lower),
                             row_upper, observation_weight);

  // Under the source's weights, standardising z again leaves it unchanged.
  Vector source_weights = Vector::Zero(z.rows());
  source_weights.head(row_count) = source.get_normalized_weights();
  design = make_dense_design(z.data(), z.rows(), z.cols(), 1, z.rows(), source_weights);
}

void RefitSample::append_pseudo_observations(const Vector& leverages, const Vector& values,
                                             double observation_weight) {
  std::vector<int> rows = make_index_range(row_count);
  std::erase_if(rows, [&](int i) { return leverages[i] == 0; });
  if (rows.empty()) return;
  source_rows.insert(source_rows.end(), rows.begin(), rows.end());
  const Index first = z.rows();
  z.conservativeResize(first + std::ssize(rows), Eigen::NoChange);
  for (Index k = 0; k < std::ssize(rows); ++k) z.row(first + k) = z.row(rows[k]);
  const Vector counts = gather_values(leverages, rows) / 2;
  append_values(lower, gather_values(values, rows));
  append_values(upper, gather_values(values, rows));
  append_values(weights, observation_weight * counts);
  append_values(observation_counts, counts);
}

}  // namespace fcr::buckley_james
