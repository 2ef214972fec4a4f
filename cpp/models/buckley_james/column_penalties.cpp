#include "models/buckley_james/column_penalties.hpp"

#include <algorithm>

#include "linalg/covariance_cache.hpp"

namespace fcr::buckley_james {

BarColumnPenalties::BarColumnPenalties(const BarProblem& problem, const WeightedResponse& response,
                                       VectorIn column_std_devs)
    : std_devs(column_std_devs),
      factors(problem.options.factors),
      ridge_factors(Vector::Zero(std_devs.size())),
      algorithm(problem.options.algorithm) {
  for (const int j : problem.duplicates.get_redundant_columns()) factors[j] = kInfinity;
  for (const int j : problem.all_columns) {
    if (std_devs[j] == 0) factors[j] = kInfinity;
    if (factors[j] == kInfinity) continue;
    // The BAR term is invariant to a column's scale, so `standardize` affects only the ridge.
    const double scale =
        problem.options.standardize ? std_devs[j] : 1 / problem.design.get_scales()[j];
    ridge_factors[j] = factors[j] * scale * scale;
  }
  ridges = problem.options.ridge * ridge_factors;

  if (problem.blocks.has_groups()) {
    for (Index block = 0; block < problem.blocks.get_count(); ++block) {
      const Columns columns = problem.blocks[block];
      if (columns.size() > 1) add_group(problem.design, response, {columns.begin(), columns.end()});
    }
  }
  for (const int j : problem.all_columns) {
    if (factors[j] == 0) {
      unpenalized_columns.push_back(j);
    } else if (factors[j] < kInfinity) {
      penalized_columns.push_back(j);
      min_positive_factor = std::min(min_positive_factor, factors[j]);
    }
  }
}

BarPenalty BarColumnPenalties::make_penalty(double alpha) const {
  return {.alpha = alpha,
          .factors = {factors.data(), factors.data() + factors.size()},
          .ridges = {ridges.data(), ridges.data() + ridges.size()},
          .groups = column_groups,
          .algorithm = algorithm};
}

std::vector<int> BarColumnPenalties::get_usable_columns() const {
  std::vector<int> columns = unpenalized_columns;
  columns.insert(columns.end(), penalized_columns.begin(), penalized_columns.end());
  return columns;
}

// Excludes the aliased columns, so that the group's metric is positive definite. If fewer than two
// columns remain, it adds no group.
void BarColumnPenalties::add_group(const Design& design, const WeightedResponse& response,
                                   std::vector<int> columns) {
  const auto is_excluded = [&](int j) { return factors[j] == kInfinity; };
  std::erase_if(columns, is_excluded);
  CovarianceCache covariances(design, response.normalized_weights);
  const Cholesky<double> covariance_factor(covariances.get_matrix(columns));
  for (Index k = 0; k < std::ssize(columns); ++k) {
    if (covariance_factor.is_aliased(k)) factors[columns[k]] = kInfinity;
  }
  std::erase_if(columns, is_excluded);
  if (columns.size() < 2) return;

  Matrix metric = covariances.get_matrix(columns);
  metric.diagonal() += gather_values(ridges, columns);
  groups.push_back(std::make_unique<BarGroup>(BarGroup{columns, metric, Cholesky<double>(metric)}));
  column_groups.resize(factors.size());
  const double factor_sum = gather_values(factors, columns).sum();
  for (const int j : columns) {
    factors[j] = factor_sum;
    column_groups[j] = groups.back().get();
  }
}

}  // namespace fcr::buckley_james
