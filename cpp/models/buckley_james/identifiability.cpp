#include "models/buckley_james/identifiability.hpp"

#include <cmath>

#include "linalg/covariance_cache.hpp"

namespace fcr::buckley_james {
namespace {

// Marks the columns of any linear combination that is constant over the rows of positive weight.
Flags mark_collinear_columns(const Design& design, const Vector& weights, Columns columns) {
  constexpr double kMinComponent = 1e-4;
  return mark_involved_columns(find_constant_combinations(design, weights, columns),
                               std::ssize(columns), kMinComponent);
}

}  // namespace

std::vector<Vector> find_constant_combinations(const Design& design, const Vector& weights,
                                               Columns columns) {
  const Vector normalized_weights = weights / weights.sum();
  return find_null_directions(CovarianceCache(design, normalized_weights).get_matrix(columns));
}

NonIdentifiable find_non_identifiable(const Design& design,
                                      const WeightedResponse& weighted_response,
                                      const DuplicateColumns& duplicates, Columns columns) {
  if (columns.empty()) return {};
  const Vector& weights = weighted_response.normalized_weights;
  const Intervals& intervals = weighted_response.intervals;
  const Flags is_aliased = mark_collinear_columns(design, weights, columns);
  Flags is_divergent = Flags::Zero(is_aliased.size());
  for (const Vector* bounds : {&intervals.lower, &intervals.upper}) {
    const Vector bounded_weights = bounds->array().isFinite().select(weights, 0);
    if (bounded_weights == weights) continue;
    is_divergent = is_divergent || mark_collinear_columns(design, bounded_weights, columns);
  }

  NonIdentifiable result;
  for (Index k = 0; k < is_aliased.size(); ++k) {
    const std::vector<int> equivalent_columns =
        duplicates.distribute_coefficients({{columns[k]}, Vector::Ones(1)}).columns;
    if (is_aliased[k] || equivalent_columns.size() > 1) {
      result.aliased.insert(result.aliased.end(), equivalent_columns.begin(),
                            equivalent_columns.end());
    } else if (is_divergent[k]) {
      result.divergent.push_back(columns[k]);
    }
  }
  return result;
}

}  // namespace fcr::buckley_james
