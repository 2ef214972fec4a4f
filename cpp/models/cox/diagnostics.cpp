#include "models/cox/diagnostics.hpp"

#include <cmath>

#include "models/cox/baseline_influence.hpp"
#include "models/cox/hazard_std_errors.hpp"
#include "models/cox/information.hpp"
#include "models/cox/score_residuals.hpp"
#include "survival/kaplan_meier.hpp"

namespace fcr {
namespace {

// Returns factor * linear_operator(Z[:, columns]).
Matrix apply_to_columns(const Design& design, Columns columns,
                        const LinearOperator<double>& linear_operator, double factor) {
  Matrix result(design.get_row_count(), std::ssize(columns));
  for_each_lane_group<double>(design, columns, 0, [&](Index begin, Index end, Lanes<double> z) {
    linear_operator(z);
    for (Index k = begin; k < end; ++k) result.col(k) = z.get_vector(k - begin) * factor;
  });
  return result;
}

// By row, g(stop) = 2 - S(stop-), for the weighted Kaplan-Meier estimate S over all strata. Without
// weights, this is the default time transform of R's cox.zph, plus 1 so that it is positive.
Vector compute_transformed_times(const CoxOutcome& outcome, const Vector& weights) {
  const TimeIndex& stratified = outcome.time_index;
  const auto gather_times = [&](const IntVector& ranks) {
    return gather_values(as_vector(stratified.time), {ranks.data(), ranks.data() + ranks.size()});
  };
  const TimeIndex pooled(gather_times(stratified.start), gather_times(stratified.stop),
                         IntVector::Zero(weights.size()));
  const KaplanMeier kaplan_meier(pooled, outcome.event, weights);
  return Vector::NullaryExpr(weights.size(), [&](Index i) {
    return 2 - kaplan_meier.get_survival_before(pooled.stop[i]);
  });
}

// The units' scores for the covariates z f(t), where `factors` is f(stop) by row. `scaled` is the
// likelihood whose event times have those factors.
Matrix compute_unit_scores(const CoxRefit& refit, const PartialLikelihood& scaled,
                           const Vector& factors, const Matrix& weighted_schoenfeld) {
  const CoxRegression& regression = refit.regression;
  const Matrix directions = regression.get_weights().sum() *
                            Matrix::Identity(regression.get_size(), regression.get_size());
  const Matrix compensators =
      apply_by_unit(regression, refit.units, directions, scaled.make_hessian(refit.curvature.eta));
  const Vector scales = 1 - refit.correction->hazard_shifts.array();
  return refit.units.compute_unit_influence(factors.asDiagonal() * weighted_schoenfeld) -
         scales.asDiagonal() * compensators;
}

// Subtracts each unit's share of the total, which is its expected score under the alternative.
// Otherwise a violation would inflate the variance, and no statistic could exceed the unit count.
void center_unit_scores(const Vector& shares, Matrix& unit_scores) {
  const Eigen::RowVectorXd totals = unit_scores.colwise().sum();
  const Vector scales = invert_positive_values(1 - shares.array()).cwiseSqrt();
  unit_scores = scales.asDiagonal() * (unit_scores - shares * totals);
}

// The score test of Grambsch and Therneau (1994) for theta = 0 in beta(t) = beta + theta g(t). With
// s_k the Schoenfeld residuals and V_k the covariance of z in the risk set at event time k,
//
//   score = sum_k (s_k, g_k s_k),    information = sum_k [1, g_k; g_k, g_k^2] (x) V_k.
ScoreTest compute_proportional_hazards_test(const CoxRefit& refit,
                                            const Matrix& weighted_schoenfeld) {
  const CoxRegression& regression = refit.regression;
  const Vector& weights = regression.get_weights();
  const PartialLikelihood& likelihood = regression.get_likelihood();
  const Vector g = compute_transformed_times(regression.get_outcome(), weights);
  const auto compute_block = [&](const Vector& factors) -> Matrix {
    return weights.sum() * compute_information(regression.get_design(),
                                               likelihood.scale_event_times(factors),
                                               refit.curvature.eta, regression.get_columns());
  };
  const Index count = regression.get_size();
  ScoreTest test;
  test.score.resize(2 * count);
  test.score << weighted_schoenfeld.colwise().sum().transpose(),
      weighted_schoenfeld.transpose() * g;
  test.information.resize(2 * count, 2 * count);
  test.information.block(0, 0, count, count) = refit.curvature.information;
  test.information.block(0, count, count, count) = compute_block(g);
  test.information.block(count, 0, count, count) = test.information.block(0, count, count, count);
  test.information.block(count, count, count, count) = compute_block(g.cwiseAbs2());
  test.variance = test.information;
  if (refit.correction) {
    test.unit_scores.resize(refit.units.get_unit_count(), 2 * count);
    test.unit_scores.leftCols(count) =
        compute_unit_scores(refit, likelihood, Vector::Ones(g.size()), weighted_schoenfeld);
    test.unit_scores.rightCols(count) =
        compute_unit_scores(refit, likelihood.scale_event_times(g), g, weighted_schoenfeld);
    center_unit_scores(refit.correction->shares, test.unit_scores);
  }
  return test;
}

// The derivative of the loss in eta_i is -w_i M_i / sum(weights), for M_i = event_i - H_i.
Vector compute_martingale_residuals(const PartialLikelihood& likelihood, const Vector& weights,
                                    const Vector& eta) {
  Vector gradient = eta;
  likelihood.compute_gradient({gradient.data(), gradient.size()}, {});
  const double total_weight = weights.sum();
  return Vector::NullaryExpr(weights.size(), [&](Index i) {
    return weights[i] > 0 ? -total_weight * gradient[i] / weights[i] : 0;
  });
}

// sign(M_i) sqrt(-2 (M_i + event_i log(1 - M_i)))
Vector compute_deviance_residuals(const Vector& martingale_residuals, const Flags& event,
                                  const Vector& weights) {
  Vector residuals = Vector::Zero(weights.size());
  for (Index i = 0; i < weights.size(); ++i) {
    if (!(weights[i] > 0)) continue;
    const double martingale = martingale_residuals[i];
    const double deviance = -2 * (martingale + (event[i] ? std::log1p(-martingale) : 0));
    residuals[i] = std::copysign(std::sqrt(std::max(deviance, 0.0)), martingale);
  }
  return residuals;
}

RowMajorMatrix extract_schoenfeld_residuals(const Matrix& weighted_schoenfeld, const Flags& event,
                                            const Vector& weights) {
  const Flags is_included = event && weights.array() > 0;
  RowMajorMatrix residuals(is_included.count(), weighted_schoenfeld.cols());
  Index event_index = 0;
  for (Index i = 0; i < weights.size(); ++i) {
    if (is_included[i]) residuals.row(event_index++) = weighted_schoenfeld.row(i) / weights[i];
  }
  return residuals;
}

}  // namespace

CoxDiagnostics compute_cox_diagnostics(const CoxRefit& refit) {
  const Design& design = refit.regression.get_design();
  const CoxOutcome& outcome = refit.regression.get_outcome();
  const Vector& weights = refit.regression.get_weights();
  const Columns columns = refit.regression.get_columns();
  const PartialLikelihood& likelihood = refit.regression.get_likelihood();
  const Vector& eta = refit.curvature.eta;
  const double total_weight = weights.sum();
  CoxDiagnostics result;

  result.baseline = estimate_baseline(outcome, likelihood, weights, eta);
  const LinearOperator<double> identity = [](Lanes<double>) {};
  result.cumulative_hazard_sums = accumulate_hazard_steps(
      likelihood.compute_hazard_steps(eta, apply_to_columns(design, columns, identity, 1)),
      result.baseline.stratum_starts);
  if (refit.correction) {
    BaselineInfluence influence = compute_baseline_influence(refit, result.baseline.stratum_starts);
    result.cumulative_hazard_sums.col(0) = influence.variances;
    result.baseline_coef_covariances = std::move(influence.coef_covariances);
  }

  result.martingale_residuals = compute_martingale_residuals(likelihood, weights, eta);
  result.deviance_residuals =
      compute_deviance_residuals(result.martingale_residuals, outcome.event, weights);
  result.score_residuals = apply_to_columns(
      design, columns, make_score_residual_operator(outcome, likelihood, weights, eta),
      total_weight);

  const Matrix weighted_schoenfeld =
      apply_to_columns(design, columns, likelihood.make_schoenfeld_operator(eta), total_weight);
  result.proportional_hazards_test = compute_proportional_hazards_test(refit, weighted_schoenfeld);
  result.schoenfeld_residuals =
      extract_schoenfeld_residuals(weighted_schoenfeld, outcome.event, weights);
  return result;
}

}  // namespace fcr
