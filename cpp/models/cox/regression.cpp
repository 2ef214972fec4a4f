#include "models/cox/regression.hpp"

#include "linalg/cholesky.hpp"
#include "linalg/gram.hpp"

namespace fcr {
namespace {

Vector normalize_event_weights(const Vector& weights, const Flags& event) {
  const Eigen::ArrayXd relative_weights = weights / weights.maxCoeff();
  const Flags is_event = event && relative_weights > 0;
  return relative_weights * (is_event.count() / is_event.select(relative_weights, 0).sum());
}

Matrix compute_gram_matrix(const Design& design, Columns columns, LinearOperator<double> apply) {
  Gram<double> gram(design, std::move(apply));
  gram.append_columns(columns);
  return gram.get_matrix();
}

}  // namespace

CoxRegression::CoxRegression(const Design& design, const CoxOutcome& outcome, const Vector& weights,
                             bool has_sampling_weights, Columns columns)
    : design_(design),
      outcome_(outcome),
      has_sampling_weights_(has_sampling_weights),
      weights_(has_sampling_weights ? normalize_event_weights(weights, outcome.event) : weights),
      total_weight_(weights_.sum()),
      columns_(columns.begin(), columns.end()),
      likelihood_(outcome, weights_) {}

LikelihoodPoint CoxRegression::evaluate(const Vector& coef) const {
  Vector gradient = design_.multiply_vector(columns_, coef);
  Scores scores;
  likelihood_.compute_gradient({gradient.data(), gradient.size()}, {&scores, 1});
  const Vector score = -total_weight_ * design_.multiply_transposed(columns_, gradient);
  return {coef, scores.log_likelihood, score};
}

CoxCurvature CoxRegression::compute_curvature(const Vector& coef) const {
  CoxCurvature curvature;
  curvature.eta = design_.multiply_vector(columns_, coef);
  curvature.expected_events = total_weight_ * likelihood_.compute_hessian_diagonal(curvature.eta);
  curvature.event_weights = estimate_event_weights(curvature.expected_events);
  const LinearOperator<double> apply_normalized = likelihood_.make_hessian(curvature.eta);
  curvature.apply_hessian = [apply_normalized, total_weight = total_weight_](Lanes<double> z) {
    apply_normalized(z);
    Eigen::Map<Vector>(z.data, z.get_group_size()) *= total_weight;
  };
  curvature.information = total_weight_ * compute_gram_matrix(design_, columns_, apply_normalized);
  curvature.inverse_information = Cholesky<double>(curvature.information).compute_inverse();
  const Matrix& inverse = curvature.inverse_information;
  curvature.model_covariance = inverse;
  if (has_sampling_weights_) {
    curvature.model_covariance = inverse * compute_score_variance(curvature) * inverse;
  }
  return curvature;
}

// A sampling weight may depend on the outcome, as in a case-cohort study. So the weights are
// multiplied by the ratio of the expected to the observed number of events in the sample, which is
// about 1 if they depend on the covariates only.
Vector CoxRegression::estimate_event_weights(const Vector& expected_events) const {
  if (!has_sampling_weights_) return Vector::Ones(weights_.size());
  const double expected_count = expected_events.dot(invert_positive_values(weights_));
  return weights_ * (expected_count / likelihood_.get_effective_sample_size());
}

// The sum over event times of the risk set's mean of u (z - zbar)(z - zbar)', for the event weights
// u. With H* the Hessian whose event times are scaled by the mean of u, that is Z' A Z, where
//
//   A z = u (H z) + H (u z) - (H u) z - H* z.
Matrix CoxRegression::compute_score_variance(const CoxCurvature& curvature) const {
  const Vector& u = curvature.event_weights;
  Vector hessian_u = u;
  curvature.apply_hessian({hessian_u.data(), u.size()});
  Vector residuals = u;
  likelihood_.make_schoenfeld_operator(curvature.eta)({residuals.data(), u.size()});
  const Vector means = u - total_weight_ * residuals.cwiseProduct(invert_positive_values(weights_));
  const PartialLikelihood scaled = likelihood_.scale_event_times(means);
  const LinearOperator<double> apply_scaled_hessian = scaled.make_hessian(curvature.eta);

  return compute_gram_matrix(design_, columns_, [&](Lanes<double> lanes) {
    Eigen::Map<Matrix> z(lanes.data, lanes.width, lanes.length);
    const auto apply = [&](const LinearOperator<double>& linear_operator, Matrix values) {
      linear_operator({values.data(), lanes.length, lanes.width});
      return values;
    };
    z = apply(curvature.apply_hessian, z) * u.asDiagonal() +
        apply(curvature.apply_hessian, z * u.asDiagonal()) - z * hessian_u.asDiagonal() -
        total_weight_ * apply(apply_scaled_hessian, z);
  });
}

void CoxRegression::for_each_combination(
    const Matrix& directions,
    const std::function<void(Index, Index, Lanes<double>)>& callback) const {
  for (Index first = 0; first < directions.cols(); first += kLanes<double>) {
    check_cancelled();
    const Index count = std::min<Index>(kLanes<double>, directions.cols() - first);
    const LaneBuffer<double> coef = pack_into_lanes<double>(directions.middleCols(first, count));
    const LaneBuffer<double> x(design_.get_row_count(), count);
    design_.multiply(Product<double>{columns_, false, coef, x});
    callback(first, count, x);
  }
}

}  // namespace fcr
