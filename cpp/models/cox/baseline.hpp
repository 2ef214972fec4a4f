#pragma once

#include "loss/partial_likelihood.hpp"
#include "prediction/proportional_hazards.hpp"

namespace fcr {

// Breslow's or Efron's estimate of the cumulative hazard of a row whose eta plus offset is 0, with
// the hazard rate for extrapolation after follow-up.
Baseline estimate_baseline(const CoxOutcome& outcome, const PartialLikelihood& likelihood,
                           VectorIn weights, VectorIn eta);

}  // namespace fcr
