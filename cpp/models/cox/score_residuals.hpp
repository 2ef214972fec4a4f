#pragma once

#include "linalg/gram.hpp"
#include "loss/partial_likelihood.hpp"

namespace fcr {

// Returns an operator that replaces a covariate z by its weighted score residuals, divided by the
// sum of the weights. With zbar(t) the mean of z over the risk set and M_i the martingale residual
// process, the residual of row i is
//
//   w_i * integral of (z_i - zbar(t)) dM_i(t).
//
// In the Fine-Gray model it also includes the row's influence through the estimated censoring
// distribution. The operator refers to all four arguments.
LinearOperator<double> make_score_residual_operator(const CoxOutcome& outcome,
                                                    const PartialLikelihood& likelihood,
                                                    const Vector& weights, const Vector& eta);

}  // namespace fcr
