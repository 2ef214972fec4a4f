#pragma once

#include "models/cox/refit.hpp"
#include "prediction/subjects.hpp"

namespace fcr {

// By event time, the design-based moments of the baseline cumulative hazard H0(t) at known
// coefficients. With S(t) the total risk and M_i the martingale of row i, a unit's influence is
//
//   A(t) = the sum over its rows of w_i * integral to t of dM_i / S.
struct BaselineInfluence {
  Vector variances;                 // the sum over units of A(t)^2
  RowMajorMatrix coef_covariances;  // of A(t) times the unit's influence on the coefficients
};

// Costs O(n log n + n p). `refit` must have a leverage correction.
BaselineInfluence compute_baseline_influence(const CoxRefit& refit,
                                             const IntVector& stratum_starts);

}  // namespace fcr
