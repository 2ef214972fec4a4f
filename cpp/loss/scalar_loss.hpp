#pragma once

#include "loss/loss.hpp"

namespace fcr {

// Adapts a loss on plain float64 vectors to the solver's lanes and to float32.
//
// A subclass defines compute_value, compute_derivative, compute_hessian_diagonal,
// compute_held_out_score and get_effective_sample_size. It may override the lane methods of Loss
// with SIMD code, for speed.
// All methods may be called from several threads at once.
class ScalarLoss : public Loss {
 public:
  using HessianProduct = std::function<Vector(VectorIn)>;

  // f(eta), for normalized weights. The log likelihood is -total_weight * f(eta).
  virtual double compute_value(VectorIn eta) const = 0;
  // df/d(eta), by row.
  virtual Vector compute_derivative(VectorIn eta) const = 0;
  // Returns v -> W v, for the Hessian W at eta. By default W is compute_hessian_diagonal(eta).
  virtual HessianProduct make_hessian_product(VectorIn eta) const;
  // Minus the weighted sum of the test rows' losses, which is 0 on the full data.
  virtual double compute_held_out_score(VectorIn eta) const = 0;

  bool compute_gradient(Lanes<float> eta) const override;
  void compute_gradient(Lanes<double> eta, std::span<Scores> scores) const override;
  LinearOperator<double> make_hessian(VectorIn eta) const override;
  LinearOperator<float> make_hessian_f32(VectorIn eta) const override;

 protected:
  // total_weight is the sum of the row weights before normalization.
  explicit ScalarLoss(double total_weight) : total_weight_(total_weight) {}

 private:
  double total_weight_;
};

}  // namespace fcr
