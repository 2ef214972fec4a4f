#pragma once

#include "models/buckley_james/cdf_knots.hpp"
#include "models/buckley_james/refit.hpp"

namespace fcr::buckley_james {

// Returns the matrix that maps an error in the estimating function U(b) = Z'W residuals(b) to the
// errors in the coefficients, and then in logit F at the `knots`.
//
// U is a step function, so its slope is a secant: a central difference across about a 95% interval.
// `variance` is that of U, and `information` approximates its slope. Both are positive definite.
Matrix estimate_inverse_slope(const BuckleyJamesRefit& refit, const CdfKnots& knots,
                              const Matrix& variance, const Matrix& information);

}  // namespace fcr::buckley_james
