#include "models/cox/influence.hpp"

#include "models/cox/score_residuals.hpp"

namespace fcr {
namespace {

// A unit that alone determines a coefficient has the leverage 1. Fay and Graubard (2001) bound it.
constexpr double kMaxLeverage = 0.75;

}  // namespace

Matrix apply_by_unit(const CoxRegression& regression, const SamplingUnits& units,
                     const Matrix& directions, const LinearOperator<double>& linear_operator) {
  Matrix result(units.get_unit_count(), directions.cols());
  regression.for_each_combination(directions, [&](Index first, Index count, Lanes<double> x) {
    linear_operator(x);
    const Eigen::Map<Matrix> lanes(x.data, x.width, x.length);
    result.middleCols(first, count) =
        units.compute_unit_influence(lanes.topRows(count).transpose());
  });
  return result;
}

Matrix compute_coef_influence(const CoxRegression& regression, const CoxCurvature& curvature,
                              const SamplingUnits& units) {
  const Vector& weights = regression.get_weights();
  const LinearOperator<double> apply_scores = make_score_residual_operator(
      regression.get_outcome(), regression.get_likelihood(), weights, curvature.eta);
  return apply_by_unit(regression, units, weights.sum() * curvature.inverse_information,
                       apply_scores);
}

// Treat a unit as one Poisson observation with E expected events, the residual M, and the mean
// covariates m = sum(H z) / E. The baseline hazard is an intercept with the information sum(E). So
// its leverage is h = E / sum(E) + E m' I^-1 m, and without it, its fitted log hazard is lower by
//
//   (M / sum(E) + m' influence) / (1 - h).
LeverageCorrection correct_for_leverage(const CoxRegression& regression,
                                        const CoxCurvature& curvature, const SamplingUnits& units,
                                        Matrix coef_influence) {
  const Vector expected = units.sum_by_unit(curvature.expected_events);
  const Vector observed =
      units.sum_by_unit(regression.get_outcome().event.select(regression.get_weights(), 0));
  const auto sum_hessian_products = [&](const Matrix& directions) {
    return apply_by_unit(regression, units, directions, curvature.apply_hessian);
  };
  const Matrix identity = Matrix::Identity(regression.get_size(), regression.get_size());
  const Matrix means =
      invert_positive_values(expected).asDiagonal() * sum_hessian_products(identity);
  const Matrix compensators = sum_hessian_products(curvature.inverse_information);

  const Vector shares = expected / expected.sum();
  const Vector leverages = shares + means.cwiseProduct(compensators).rowwise().sum();
  const Vector first_order_shifts =
      (observed - expected) / expected.sum() + means.cwiseProduct(coef_influence).rowwise().sum();
  const Vector shifts = first_order_shifts.array() / (1 - leverages.array().min(kMaxLeverage));
  coef_influence += shifts.asDiagonal() * compensators;
  const double mean_leverage = shares.dot(leverages.cwiseMin(kMaxLeverage));
  const double degrees_of_freedom = std::max((1 - mean_leverage) / shares.squaredNorm(), 1.0);
  return {shifts, shares, std::move(coef_influence), degrees_of_freedom};
}

}  // namespace fcr
