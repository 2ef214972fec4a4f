#pragma once

#include "inference/profile_likelihood.hpp"
#include "linalg/lane_groups.hpp"
#include "loss/partial_likelihood.hpp"

namespace fcr {

// The second-order terms of a CoxRegression at one point.
struct CoxCurvature {
  Vector eta;
  // By row: its expected weight of events, and the weight that one more event there would have.
  Vector expected_events;
  Vector event_weights;
  // Maps a covariate z to w_i * integral of (z_i - zbar(t)) exp(eta_i) dH0(t).
  LinearOperator<double> apply_hessian;
  Matrix information;
  Matrix inverse_information;  // 0 in the row and the column of an aliased coefficient
  // The covariance that the model implies for independent rows. Without sampling weights it is the
  // inverse information. Unlike the sandwich estimate, it needs no observed event.
  Matrix model_covariance;
};

// The log partial likelihood, not normalized, as a function of the coefficients of some columns.
class CoxRegression {
 public:
  // It refers to `design` and `outcome`. Sampling weights are scaled to a mean of 1 over the
  // events.
  CoxRegression(const Design& design, const CoxOutcome& outcome, const Vector& weights,
                bool has_sampling_weights, Columns columns);

  const Design& get_design() const { return design_; }
  const CoxOutcome& get_outcome() const { return outcome_; }
  const Vector& get_weights() const { return weights_; }
  const PartialLikelihood& get_likelihood() const { return likelihood_; }
  Columns get_columns() const { return columns_; }
  Index get_size() const { return std::ssize(columns_); }

  LikelihoodPoint evaluate(const Vector& coef) const;
  CoxCurvature compute_curvature(const Vector& coef) const;

  // Calls callback(first, count, x) for each lane group x of Z[:, columns] * directions. Its lanes
  // are the `count` directions from number `first` on.
  void for_each_combination(const Matrix& directions,
                            const std::function<void(Index, Index, Lanes<double>)>& callback) const;

 private:
  Vector estimate_event_weights(const Vector& expected_events) const;
  Matrix compute_score_variance(const CoxCurvature& curvature) const;

  const Design& design_;
  const CoxOutcome& outcome_;
  bool has_sampling_weights_;
  Vector weights_;
  double total_weight_;
  std::vector<int> columns_;
  PartialLikelihood likelihood_;
};

// Returns 1 / values, or 0 where a value is too small to invert.
inline Vector invert_positive_values(const Vector& values) {
  return (values.array() > 1e-100).select(values.cwiseInverse(), 0);
}

}  // namespace fcr
