#include "models/buckley_james/estimating_slope.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "runtime/job.hpp"

namespace fcr::buckley_james {
namespace {

// In standard errors.
constexpr double kSecantStep = 2;
constexpr double kSecantImputationTolerance = 0.01;
// A step is rescaled, by at most kMaxStepFactor at a time, until it is within kStepAccuracy of its
// target. Rescaling is damped since U can grow exponentially.
constexpr double kStepAccuracy = 1.5;
constexpr double kMaxStepFactor = 4;
constexpr double kStepDamping = 0.75;
constexpr int kMaxStepAttempts = 8;
// If U is flat, it counts as having changed by this fraction of its target.
constexpr double kMinRelativeChange = 1e-3;

// Half of the changes from b - step to b + step.
struct CentralDifference {
  Vector step;
  Vector gradient;  // of -U
  Vector logits;
};

// `direction` has the squared norm 1 in the approximate information, and U has the standard
// deviation `std_dev` along it.
CentralDifference compute_central_difference(const BuckleyJamesRefit& refit,
                                             const WeightedResponse& response,
                                             const CdfKnots& knots, const Vector& direction,
                                             double std_dev) {
  const Design& design = *refit.get_sample().design;
  const Coefficients& estimate = refit.get_fit();
  BuckleyJamesIteration iteration(design, design, response, /*max_steps=*/0);
  const auto evaluate_step = [&](const Vector& step) {
    // A warm start would make the result depend on the arbitrary sign of `direction`.
    iteration.restart(design);
    const ImputedFit fit = iteration.make_imputed_fit({estimate.columns, estimate.values + step},
                                                      kSecantImputationTolerance);
    return CentralDifference{
        step, -fit.negative_gradient,
        knots.linearize_smoothed_logits(iteration.get_imputer().get_distribution())};
  };

  const double target = kSecantStep * std_dev;
  Vector step = target * direction;
  for (int attempt = 1;; ++attempt) {
    const CentralDifference forward = evaluate_step(step);
    const CentralDifference backward = evaluate_step(-step);
    Vector gradient = (forward.gradient - backward.gradient) / 2;
    const double ratio = std::max(direction.dot(gradient) / target, kMinRelativeChange);
    const bool is_accurate = 1 / kStepAccuracy <= ratio && ratio <= kStepAccuracy;
    if (is_accurate || attempt == kMaxStepAttempts)
      return {step, gradient, (forward.logits - backward.logits) / 2};
    step *= std::clamp(std::pow(ratio, -kStepDamping), 1 / kMaxStepFactor, kMaxStepFactor);
  }
}

}  // namespace

// The steps follow the generalized eigenvectors of the two matrices. Unlike the coordinate axes,
// these do not depend on a categorical's reference level.
Matrix estimate_inverse_slope(const BuckleyJamesRefit& refit, const CdfKnots& knots,
                              const Matrix& variance, const Matrix& information) {
  const Index count = variance.rows();
  Matrix changes(count + knots.get_count(), count);
  if (count == 0) return changes;
  const Eigen::GeneralizedSelfAdjointEigenSolver<Matrix> solver(variance, information);
  const Matrix& directions = solver.eigenvectors();
  const Vector std_devs = solver.eigenvalues().cwiseAbs().cwiseSqrt();
  const WeightedResponse response(refit.get_response(), refit.get_sample().weights);

  Matrix gradients(count, count);  // in the basis of the eigenvectors
  parallel_for(count, [&](Index k) {
    const CentralDifference difference =
        compute_central_difference(refit, response, knots, directions.col(k), std_devs[k]);
    changes.col(k).head(count) = difference.step;
    changes.col(k).tail(knots.get_count()) = difference.logits;
    gradients.col(k) = directions.transpose() * difference.gradient;
    gradients(k, k) = std::max(gradients(k, k), kMinRelativeChange * kSecantStep * std_devs[k]);
  });
  return changes * gradients.partialPivLu().solve(directions.transpose());
}

}  // namespace fcr::buckley_james
