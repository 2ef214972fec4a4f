#pragma once

#include "inference/sampling_units.hpp"
#include "models/buckley_james/refit.hpp"

namespace fcr::buckley_james {

// The sandwich variance of a refit, from the influence function of its estimating function U.
//
// The parameters are the coefficients, in the units of X, and then logit F at some knots, where F
// is the distribution function of the response at the design's centers.
struct RefitVariance {
  Matrix covariance;
  Matrix unclustered_covariance;  // of the coefficients, if the rows were independent
  Matrix coef_influence;  // the unit influence matrix, whose cross product is most of `covariance`
  Vector knot_logits;     // ascending
  // The derivatives of logit F in the response. A row with centered columns x has the error
  // d logit F - slope x' d coef.
  Vector knot_slopes;
  // By coefficient: whether it depends on so few events that U is far from linear in it.
  Flags is_sparse;
  Matrix inverse_slope;  // from U to the coefficients
};

// `is_clustered` is whether the `units` are clusters of rows.
RefitVariance estimate_refit_variance(const BuckleyJamesRefit& refit, const SamplingUnits& units,
                                      bool is_clustered);

// For each column d of `offsets`, returns inverse_slope * (U(b) - U(b + d)) at the estimate b. It
// is d if U is linear. Divided by standard errors, it gives score statistics for the value b + d.
Matrix linearize_offsets(const BuckleyJamesRefit& refit, const RefitVariance& variance,
                         MatrixIn offsets);

}  // namespace fcr::buckley_james
