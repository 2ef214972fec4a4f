#include "models/buckley_james/response_sensitivity.hpp"

#include "linalg/cholesky.hpp"
#include "models/buckley_james/iteration.hpp"

namespace fcr::buckley_james {
namespace {

// In standard errors.
constexpr double kSensitivityTolerance = 0.01;

ImputedFit impute_response(const Design& design, const Coefficients& model,
                           const WeightedResponse& response) {
  return BuckleyJamesIteration(design, design, response, /*max_steps=*/0)
      .make_imputed_fit(model, kSensitivityTolerance);
}

}  // namespace

// One Newton step. With A the slope of the estimating function U, the coefficients change by
// A^-1 (U_alternative - U), and have the covariance A^-1 Var(U) A^-1. A factor of A cancels in
// their ratio, so the approximate information matrix can replace it.
double compute_max_coefficient_shift(const Design& design, const Coefficients& model,
                                     const Response& response, const Response& alternative,
                                     const Vector& weights, const Vector& observation_counts) {
  if (model.columns.empty()) return 0;
  const WeightedResponse weighted_response(response, weights);
  const ImputedFit fit = impute_response(design, model, weighted_response);
  const Vector gradient_change =
      impute_response(design, model, WeightedResponse(alternative, weights)).negative_gradient -
      fit.negative_gradient;

  const auto weighted_residuals = weighted_response.normalized_weights.cwiseProduct(fit.residuals);
  const Vector variance_weights =
      (weights.array() > 0)
          .select(weighted_residuals.cwiseAbs2().cwiseQuotient(observation_counts), 0);
  const Matrix variance = CovarianceCache(design, variance_weights).get_matrix(model.columns);
  const Cholesky<double> information(
      CovarianceCache(design, weighted_response.information_weights).get_matrix(model.columns));

  double max_shift = 0;
  for (Index k = 0; k < variance.rows(); ++k) {
    const Vector row = information.solve(Vector::Unit(variance.rows(), k));
    const double std_error = std::sqrt(row.dot(variance * row));
    if (std_error > 0)
      max_shift = std::max(max_shift, std::abs(row.dot(gradient_change)) / std_error);
  }
  return max_shift;
}

}  // namespace fcr::buckley_james
