#pragma once

#include "models/buckley_james/column_penalties.hpp"
#include "models/buckley_james/iteration.hpp"

namespace fcr::buckley_james {

// BAR by its original definition, for the imputed response of `fit`: a ridge regression on all
// columns, reweighted until convergence. Only a positive options.ridge can leave the result with
// more columns than rows, in which case it is not converged.
Coefficients solve_from_ridge_start(const BarProblem& problem,
                                    const WeightedResponse& weighted_response,
                                    const BarColumnPenalties& penalties,
                                    BuckleyJamesIteration& iteration, const ImputedFit& fit,
                                    double alpha);

}  // namespace fcr::buckley_james
