#pragma once

#include "models/buckley_james/iteration.hpp"

namespace fcr::buckley_james {

// The residual distribution of a reported model is estimated to this multiple of the fit's
// tolerance.
inline constexpr double kFinalAccuracy = 1e-3;

// The NPMLE of the error distribution, with its tails completed and its mean moved to the
// intercept.
struct ResidualDistribution {
  ResidualDistribution() = default;
  // `estimate` is the NPMLE of the last imputation of `fit`.
  ResidualDistribution(const Response& response, const WeightedResponse& weighted_response,
                       const ImputedFit& fit, const Distribution& estimate);

  double intercept = 0;  // at the design's centers
  Vector atoms;          // ascending, with mean 0
  Vector survival;       // the probability beyond the first 0, 1, ... atoms
  double tail_mass = 0;  // that the NPMLE puts beyond the outermost observations
};

}  // namespace fcr::buckley_james
