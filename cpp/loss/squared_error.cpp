#include "loss/squared_error.hpp"

namespace fcr {

SquaredError::SquaredError(Vector response, VectorIn weights, Vector test_weights)
    : ScalarLoss(weights.sum()),
      response_(std::move(response)),
      weights_(weights / weights.sum()),
      test_weights_(std::move(test_weights)),
      training_row_count_((weights.array() > 0).count()) {}

Vector SquaredError::compute_residuals(VectorIn eta) const {
  return (response_ - eta).array() - compute_intercept(eta);
}

double SquaredError::compute_value(VectorIn eta) const {
  return weights_.dot(compute_residuals(eta).cwiseAbs2()) / 2;
}

// c is optimal, so its dependence on eta adds no term.
Vector SquaredError::compute_derivative(VectorIn eta) const {
  return -weights_.cwiseProduct(compute_residuals(eta));
}

// W = diag(w) - w w'
ScalarLoss::HessianProduct SquaredError::make_hessian_product(VectorIn /*eta*/) const {
  return [this](VectorIn v) -> Vector { return weights_.array() * (v.array() - weights_.dot(v)); };
}

double SquaredError::compute_held_out_score(VectorIn eta) const {
  if (test_weights_.size() == 0) return 0;
  return -test_weights_.dot(compute_residuals(eta).cwiseAbs2()) / 2;
}

}  // namespace fcr
