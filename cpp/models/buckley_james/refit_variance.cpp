// The coefficients solve U(b) = sum_i w_i (z_i - mean z) E[e | row i's interval] = 0, where the
// expectation is under the NPMLE F of the residuals at b. A row's influence on U is its own term
// plus its effect through F. The inverse slope of U converts that to its influence on b.

#include "models/buckley_james/refit_variance.hpp"

#include <Eigen/Cholesky>

#include "linalg/cholesky.hpp"
#include "linalg/outer_products.hpp"
#include "models/buckley_james/estimating_slope.hpp"
#include "runtime/job.hpp"

namespace fcr::buckley_james {
namespace {

// An atom with less than this fraction of an observation's mass is an unconverged 0.
constexpr double kMinAtomObservationCount = 1e-3;
// Influences are too small by a fraction of about 1 / G for each column, with G clusters. Up to
// this G, the jackknife replaces them.
constexpr Index kMaxJackknifeClusterCount = 100;
// Of imputations, in standard errors.
constexpr double kJackknifeTolerance = 0.001;
constexpr double kScoreImputationTolerance = 0.01;
// A coefficient that depends on fewer events is sparse.
constexpr double kSparseEventCount = 10;

// `z` has one column for each row.
Matrix compute_weighted_moments(const Matrix& z, const Vector& weights) {
  return compute_outer_product_sum(z * weights.cwiseSqrt().asDiagonal());
}

// The weight of one of each row's observations, or 0 if it has none.
Vector divide_by_counts(const Vector& weights, const RefitSample& sample) {
  return (weights.array() > 0).select(weights.cwiseQuotient(sample.observation_counts), 0);
}

// By row and column.
Matrix compute_gradient_influence(const BuckleyJamesRefit& refit, const Vector& weights,
                                  const NpmleInfluence& npmle) {
  const Matrix& z = refit.get_sample().z;
  const Vector& residuals = refit.get_fit().residuals;
  Matrix influence(z.rows(), z.cols());
  parallel_for(z.cols(), [&](Index j) {
    const Vector terms = weights.array() * (z.col(j).array() - weights.dot(z.col(j)));
    influence.col(j) = terms.cwiseProduct(residuals) +
                       weights.cwiseProduct(npmle.compute_imputation_influence(terms));
  });
  return influence;
}

// A fit is drawn towards each observation, so its squared residual lacks the fraction h of its
// variance, where h is its leverage. Returns what that omits from Var(U), with the variance pooled
// over the rows. Dividing by 1 - h instead would fail for a level of one row, or of one event.
//
// `z` has one centered column for each row.
Matrix compute_leverage_variance(const BuckleyJamesRefit& refit, const WeightedResponse& response,
                                 const Matrix& z, const Matrix& information) {
  const Vector& weights = response.information_weights;
  const Vector observation_weights = divide_by_counts(weights, refit.get_sample());
  const Vector distances = information.llt().matrixL().solve(z).colwise().squaredNorm();
  const auto leverages = observation_weights.array() * (distances.array() + 1 / weights.sum());
  const double variance = std::pow(refit.get_fit().scale, 2) / weights.sum();
  return variance *
         compute_weighted_moments(z, leverages * observation_weights.array() * weights.array());
}

// The row units, followed by one unit for each pseudo-observation.
SamplingUnits append_pseudo_units(SamplingUnits units, const RefitSample& sample) {
  const Index count = sample.z.rows() - sample.row_count;
  const auto first_unit = static_cast<int>(units.get_unit_count());
  units.unit_indices.conservativeResize(sample.z.rows());
  std::iota(units.unit_indices.begin() + sample.row_count, units.unit_indices.end(), first_unit);
  units.frequency_weights.conservativeResize(first_unit + count);
  units.frequency_weights.tail(count) = sample.observation_counts.tail(count);
  return units;
}

// The one-step jackknife, in which the pseudo-observations keep their weights. Full refits would
// add the discontinuities of U to every cluster's influence.
Matrix run_jackknife(const BuckleyJamesRefit& refit, const SamplingUnits& units,
                     const CdfKnots& knots, const Matrix& information,
                     const Matrix& inverse_slope) {
  const RefitSample& sample = refit.get_sample();
  const ImputedFit& estimate = refit.get_fit();
  const auto compute_changes = [&](const Vector& row_weights) {
    Vector weights = sample.weights;
    weights.head(sample.row_count) = row_weights;
    const WeightedResponse response(refit.get_response(), weights);
    BuckleyJamesIteration iteration(*sample.design, *sample.design, response, /*max_steps=*/0);
    const ImputedFit fit = iteration.make_imputed_fit(estimate, kJackknifeTolerance);
    // The slope of U is taken to change in proportion to the approximate information.
    const Cholesky<double> reduced_information(
        CovarianceCache(*sample.design, response.information_weights).get_matrix(estimate.columns));
    const Vector gradient = fit.negative_gradient - estimate.negative_gradient;
    Vector changes = inverse_slope * (information * reduced_information.solve(gradient));
    changes.tail(knots.get_count()) +=
        knots.linearize_logits(iteration.get_imputer().get_distribution());
    return changes;
  };
  return units.compute_jackknife_influence(sample.weights.head(sample.row_count), compute_changes);
}

// The leverage adds about one event's variance to that of a rare exposure's events.
Flags mark_sparse_coefficients(const Matrix& inverse_slope, const Matrix& row_variance,
                               const Matrix& leverage_variance) {
  const auto compute_variances = [&](const Matrix& variance) -> Vector {
    return (inverse_slope * variance).cwiseProduct(inverse_slope).rowwise().sum();
  };
  return compute_variances(row_variance).array() <
         kSparseEventCount * compute_variances(leverage_variance).array();
}

// Converts the coefficients of the sample's columns to those of the refit.
Matrix unstandardize_covariance(const BuckleyJamesRefit& refit, const Matrix& covariance) {
  const Matrix& coefficient_map = refit.get_coefficient_map();
  const Index knot_count = covariance.rows() - coefficient_map.cols();
  Matrix map = Matrix::Zero(coefficient_map.rows() + knot_count, covariance.rows());
  map.topLeftCorner(coefficient_map.rows(), coefficient_map.cols()) = coefficient_map;
  map.bottomRightCorner(knot_count, knot_count).setIdentity();
  return map * covariance * map.transpose();
}

}  // namespace

RefitVariance estimate_refit_variance(const BuckleyJamesRefit& refit, const SamplingUnits& units,
                                      bool is_clustered) {
  const RefitSample& sample = refit.get_sample();
  const Distribution& distribution = refit.get_distribution();
  const WeightedResponse response(refit.get_response(), sample.weights);
  const Vector& weights = response.normalized_weights;
  const NpmleInfluence npmle(response.intervals, refit.get_fit().fitted, distribution,
                             kMinAtomObservationCount / sample.observation_counts.sum());
  const CdfKnots knots(npmle, distribution,
                       refit.get_response().compute_informative_weight(sample.observation_counts));

  const Vector& information_weights = response.information_weights;
  const Vector centers = sample.z.transpose() * information_weights / information_weights.sum();
  const Matrix z = sample.z.transpose().colwise() - centers;
  const Matrix information = compute_weighted_moments(z, information_weights);
  const Matrix leverage_variance = compute_leverage_variance(refit, response, z, information);
  const Matrix gradient_influence = compute_gradient_influence(refit, weights, npmle);
  const Matrix row_variance = compute_weighted_moments(
      gradient_influence.transpose(), divide_by_counts(weights.cwiseSign(), sample));
  const Matrix inverse_slope =
      estimate_inverse_slope(refit, knots, row_variance + leverage_variance, information);

  Matrix influence = gradient_influence * inverse_slope.transpose();
  parallel_for(knots.get_count(), [&](Index k) {
    const Vector cdf_influence = npmle.compute_cdf_influence(knots.get_residual(k));
    influence.col(sample.z.cols() + k) +=
        weights.cwiseProduct(cdf_influence) / knots.get_logit_scale(k);
  });
  influence = append_pseudo_units(units, sample).compute_unit_influence(influence);

  RefitVariance result;
  result.knot_logits = knots.get_logits();
  result.knot_slopes = knots.compute_logit_slopes(distribution);
  result.inverse_slope = refit.get_coefficient_map() * inverse_slope.topRows(sample.z.cols());
  result.unclustered_covariance =
      result.inverse_slope * (row_variance + leverage_variance) * result.inverse_slope.transpose();
  result.is_sparse =
      mark_sparse_coefficients(result.inverse_slope, row_variance, leverage_variance);
  const Index cluster_count = (units.sum_by_unit(weights).array() > 0).count();
  if (is_clustered && cluster_count <= kMaxJackknifeClusterCount) {
    influence.topRows(units.get_unit_count()) =
        run_jackknife(refit, units, knots, information, inverse_slope);
  }
  result.coef_influence =
      influence.leftCols(sample.z.cols()) * refit.get_coefficient_map().transpose();
  result.covariance = unstandardize_covariance(
      refit, compute_outer_product_sum(influence.transpose()) +
                 inverse_slope * leverage_variance * inverse_slope.transpose());
  return result;
}

Matrix linearize_offsets(const BuckleyJamesRefit& refit, const RefitVariance& variance,
                         MatrixIn offsets) {
  const Design& design = *refit.get_sample().design;
  const ImputedFit& estimate = refit.get_fit();
  const WeightedResponse response(refit.get_response(), refit.get_sample().weights);
  // The columns of the map are orthogonal.
  const Matrix& map = refit.get_coefficient_map();
  const Matrix steps =
      map.colwise().squaredNorm().cwiseInverse().asDiagonal() * map.transpose() * offsets;
  Matrix changes(steps.rows(), steps.cols());
  parallel_for(steps.cols(), [&](Index k) {
    BuckleyJamesIteration iteration(design, design, response, /*max_steps=*/0);
    const ImputedFit fit = iteration.make_imputed_fit(
        {estimate.columns, estimate.values + steps.col(k)}, kScoreImputationTolerance);
    changes.col(k) = estimate.negative_gradient - fit.negative_gradient;
  });
  return variance.inverse_slope * changes;
}

}  // namespace fcr::buckley_james
