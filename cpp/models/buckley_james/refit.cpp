#include "models/buckley_james/refit.hpp"

#include <algorithm>

#include "linalg/cholesky.hpp"

namespace fcr::buckley_james {
namespace {

// In standard errors. The first imputation only determines the first step.
constexpr double kInitialImputationTolerance = 0.1;

std::vector<int> remove_duplicates(std::vector<int> columns, const DuplicateColumns& duplicates) {
  std::erase_if(columns, [&](int j) {
    return std::ranges::count(duplicates.get_redundant_columns(), j) > 0;
  });
  return columns;
}

std::vector<int> remove_aliased(const Design& design, const Vector& weights, Columns columns) {
  if (columns.empty()) return {};
  const Cholesky<double> factor(CovarianceCache(design, weights).get_matrix(columns));
  std::vector<int> independent_columns;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    if (!factor.is_aliased(k)) independent_columns.push_back(columns[k]);
  }
  return independent_columns;
}

Matrix make_coefficient_map(const Design& design, Columns columns, Columns independent_columns,
                            const DuplicateColumns& duplicates) {
  Matrix map = Matrix::Zero(std::ssize(columns), std::ssize(independent_columns));
  for (Index source = 0; source < map.cols(); ++source) {
    const Coefficients shares =
        duplicates.distribute_coefficients({{independent_columns[source]}, Vector::Ones(1)});
    for (Index k = 0; k < shares.values.size(); ++k) {
      const int column = shares.columns[k];
      const Index index = std::ranges::lower_bound(columns, column) - columns.begin();
      map(index, source) = shares.values[k] / design.get_scales()[column];
    }
  }
  return map;
}

}  // namespace

BuckleyJamesRefit::BuckleyJamesRefit(std::shared_ptr<const Design> design, VectorIn lower,
                                     VectorIn upper, VectorIn weights, VectorIn observation_counts,
                                     std::vector<int> columns, double tolerance, int max_steps)
    : design_(std::move(design)),
      columns_(std::move(columns)),
      duplicates_(*design_, columns_, weights / weights.sum(), Vector::Zero(std::ssize(columns_)),
                  gather_values(design_->get_scales(), columns_).cwiseSign()),
      distinct_columns_(remove_duplicates(columns_, duplicates_)),
      independent_columns_(remove_aliased(*design_, weights / weights.sum(), distinct_columns_)),
      sample_(*design_, independent_columns_, lower, upper, weights, observation_counts),
      response_(sample_.lower, sample_.upper, sample_.weights),
      coefficient_map_(
          make_coefficient_map(*design_, columns_, independent_columns_, duplicates_)) {
  const WeightedResponse weighted_response(response_, sample_.weights);
  BuckleyJamesIteration iteration(*sample_.design, *sample_.design, weighted_response, max_steps);
  const Index count = sample_.z.cols();
  fit_ = iteration.make_imputed_fit({make_index_range(count), Vector::Zero(count)},
                                    kInitialImputationTolerance);
  has_converged_ = iteration.solve_fixed_point(fit_, BarPenalty{}, tolerance);
  iteration.impute_residuals(fit_, tolerance * kFinalAccuracy);
  distribution_ = iteration.get_imputer().get_distribution();

  const Response row_response(lower, upper, weights);
  non_identifiable_ = find_non_identifiable(*design_, WeightedResponse(row_response, weights),
                                            duplicates_, distinct_columns_);
  non_identifiable_.divergent.clear();
}

ResidualDistribution BuckleyJamesRefit::estimate_residual_distribution() const {
  return {response_, WeightedResponse(response_, sample_.weights), fit_, distribution_};
}

}  // namespace fcr::buckley_james
