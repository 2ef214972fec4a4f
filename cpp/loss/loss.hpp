#pragma once

#include "linalg/gram.hpp"

namespace fcr {

// Added to second derivatives, so that a step is finite along a column on which the loss is flat.
inline constexpr float kMinCurvature = 1e-8f;

// The inputs of the model selection criteria, on the scale of the unnormalized row weights.
struct Scores {
  double log_likelihood = 0;  // of the training rows
  double held_out = 0;        // of a fold's test rows; higher is better
};

// A convex, twice differentiable function f(eta) of the linear predictor eta = Z b, for row weights
// that are normalized to sum to 1. Its derivative must be 0 in rows of weight 0.
//
// The solver evaluates it for many vectors at once, one in each SIMD lane. To add a loss, derive
// from ScalarLoss, which implements the lanes in terms of plain vectors.
class Loss {
 public:
  virtual ~Loss() = default;

  // The approximate number of columns at which the model saturates.
  virtual Index get_effective_sample_size() const = 0;
  // The fraction of the weight on uncensored rows, which sets the sample size of BIC.
  virtual double get_event_fraction() const { return 1; }

  // Overwrites one group of lanes with df/d(eta). Returns false if float32 lacks the range.
  virtual bool compute_gradient(Lanes<float> eta) const = 0;
  // The same in float64, where a lane that is out of range is not finite. Also evaluates the scores
  // of the first scores.size() lanes.
  virtual void compute_gradient(Lanes<double> eta, std::span<Scores> scores) const = 0;

  // Returns the product with the Hessian W at eta. The operator must not outlive the loss.
  virtual LinearOperator<double> make_hessian(VectorIn eta) const = 0;
  virtual LinearOperator<float> make_hessian_f32(VectorIn eta) const = 0;
  // Returns d such that diag(d) - W is positive semidefinite.
  virtual Vector compute_hessian_diagonal(VectorIn eta) const = 0;
};

}  // namespace fcr
