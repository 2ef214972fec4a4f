#pragma once

#include "design/design.hpp"
#include "models/buckley_james/weighted_response.hpp"

namespace fcr::buckley_james {

// The largest change in a coefficient of `model`, in standard errors, if `alternative` replaces
// `response`. `observation_counts` are the frequency weights, or else 1 for each row.
double compute_max_coefficient_shift(const Design& design, const Coefficients& model,
                                     const Response& response, const Response& alternative,
                                     const Vector& weights, const Vector& observation_counts);

}  // namespace fcr::buckley_james
