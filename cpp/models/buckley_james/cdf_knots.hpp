#pragma once

#include "survival/npmle_influence.hpp"

namespace fcr::buckley_james {

// Steps of the residual distribution function F, at which the variance of a survival curve is
// computed. They are about equally spaced in logit F, on which scale its standard error is smooth.
//
// F is a step function, so its derivatives are those of its mean over a window around the step.
class CdfKnots {
 public:
  // `estimate` is the NPMLE of `influence`, from `informative_count` informative observations.
  CdfKnots(const NpmleInfluence& influence, const Distribution& estimate, double informative_count);

  Index get_count() const { return std::ssize(knots_); }
  // The midpoint of a knot's step.
  double get_residual(Index knot) const { return knots_[knot].residual; }

  // By knot.
  Vector get_logits() const;
  // The derivative of logit F in the residual.
  Vector compute_logit_slopes(const Distribution& estimate) const;
  // These two are linear in another estimate of F, and their changes are those of logit F.
  Vector linearize_logits(const Distribution& other) const;
  Vector linearize_smoothed_logits(const Distribution& other) const;
  // F (1 - F), which is the derivative of F in its logit.
  double get_logit_scale(Index knot) const { return knots_[knot].cdf * (1 - knots_[knot].cdf); }

 private:
  struct Knot {
    double residual;
    double cdf;
    double window_start;
    double window_end;
    double smoothed_logit_scale;
  };

  std::vector<Knot> knots_;
};

}  // namespace fcr::buckley_james
