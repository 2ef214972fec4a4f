#pragma once

#include "models/cox/regression.hpp"

namespace fcr {

struct CoxEstimate {
  Vector coef;
  bool is_converged;
};

// Firth's (1993) estimate, which Heinze and Schemper (2001) applied to the Cox model. It maximizes
// the log partial likelihood plus log(det(information)) / 2, and is finite under monotone
// likelihood. It starts from `start`, or from 0 if that has a higher likelihood.
CoxEstimate estimate_firth_coefficients(const CoxRegression& regression, const Vector& start,
                                        int max_iter);

// By coefficient, how far its efficient score is from normal under the fitted model. For the
// carriers of a rare exposure with d expected events, the skewness is d^-1/2, and the kurtosis
// ratio 1 / d.
struct ScoreShapes {
  // Whether Wald's normal approximation is inadequate, and Firth's estimate needed.
  Flags mark_sparse_coefficients() const;

  Vector skewness;
  Vector kurtosis_ratios;  // the sum of the events' fourth moments, over the squared variance
};

ScoreShapes compute_score_shapes(const CoxRegression& regression, const CoxCurvature& curvature);

}  // namespace fcr
