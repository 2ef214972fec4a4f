#pragma once

#include <functional>

#include "types.hpp"

namespace fcr {

struct LikelihoodPoint {
  Vector coef;
  double log_likelihood;
  Vector score;
};

// The signed root z of a likelihood ratio statistic, as a piecewise linear function of the tested
// value of a contrast. `values` is ascending, and `z` descending.
struct SignedRoots {
  Vector values;
  Vector z;
};

// Likelihood ratio inference around a penalized estimate b, such as Firth's.
//
// The penalty is linearized at b, where its gradient is minus the score. The penalized log
// likelihood is then concave with its maximum at b, and each evaluation costs one gradient. For a
// rare exposure, Firth's penalty is linear anyway: it adds half an event.
//
// A statistic is the smaller of the penalized and the unpenalized likelihood ratio, so the penalty
// is never evidence against a hypothesis. For a Poisson count, this is close to the exact mid-p
// test, whereas either ratio alone rejects up to 15% of true hypotheses at the level 5%.
class ProfileLikelihood {
 public:
  using Evaluate = std::function<LikelihoodPoint(const Vector& coef)>;

  // `evaluate` is the unpenalized likelihood, and must be thread-safe.
  ProfileLikelihood(Evaluate evaluate, const Vector& estimate, Matrix inverse_information);

  // The statistic for the hypothesis that these contrasts, one in each column, are all 0.
  double compute_likelihood_ratio(const Matrix& contrasts) const;
  // Each statistic is divided by `design_effect`. Where the unpenalized likelihood is monotone, the
  // penalized one gives finite limits, which are measured from 0 if that is on the same side.
  SignedRoots compute_signed_roots(const Vector& contrast, double design_effect) const;

 private:
  // The constraints C coef = constant.
  struct Constraint {
    Matrix directions;  // the first-order change in the constrained maximum, per unit of C coef
    Matrix inverse_information;  // within the constrained subspace
  };
  // The profile at a distance from the estimate: the decrease from the maximum, and its derivative.
  struct Node {
    double distance;
    double decrease;
    double slope;
  };

  Constraint make_constraint(const Matrix& contrasts) const;
  LikelihoodPoint evaluate_penalized(const Vector& coef) const;
  LikelihoodPoint maximize_constrained(const Vector& start, const Constraint& constraint) const;
  std::vector<Node> trace_profile(const Vector& contrast, double design_effect) const;
  SignedRoots compute_upper_roots(const Vector& contrast, double design_effect) const;

  Evaluate evaluate_;
  LikelihoodPoint estimate_;
  Matrix inverse_information_;
};

}  // namespace fcr
