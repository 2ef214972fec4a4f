#pragma once

#include "loss/scalar_loss.hpp"

namespace fcr {

// Weighted least squares with the intercept c profiled out. For normalized weights w,
//
//   f(eta) = min over c of sum_i w_i (y_i - eta_i - c)^2 / 2.
//
// The design is centered under the weights of the full data, so c varies with eta in a fold. The
// solver's trust region and tolerances assume that y has a standard deviation of order 1.
class SquaredError final : public ScalarLoss {
 public:
  // `response` must be finite. `test_weights` is empty, or has a fold's test weight for every row.
  SquaredError(Vector response, VectorIn weights, Vector test_weights = {});

  // c = w'(y - eta)
  double compute_intercept(VectorIn eta) const { return weights_.dot(response_ - eta); }

  Index get_effective_sample_size() const override { return training_row_count_; }
  double compute_value(VectorIn eta) const override;
  Vector compute_derivative(VectorIn eta) const override;
  HessianProduct make_hessian_product(VectorIn eta) const override;
  Vector compute_hessian_diagonal(VectorIn /*eta*/) const override { return weights_; }
  // -sum_i test_weights_i (y_i - eta_i - c)^2 / 2, with the training rows' c.
  double compute_held_out_score(VectorIn eta) const override;

 private:
  Vector compute_residuals(VectorIn eta) const;

  Vector response_;
  Vector weights_;  // normalized
  Vector test_weights_;
  Index training_row_count_;
};

}  // namespace fcr
