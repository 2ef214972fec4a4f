#pragma once

#include "inference/sampling_units.hpp"
#include "inference/score_test.hpp"
#include "models/buckley_james/refit.hpp"

namespace fcr::buckley_james {

// The residuals and the homoscedasticity test of an unpenalised fit.
struct Diagnostics {
  ResidualDistribution residual_distribution;
  // By row, and 0 for a row of weight 0.
  Vector martingale_residuals;
  Vector deviance_residuals;
  ScoreTest homoscedasticity_test;
};

// `is_clustered` is whether the `units` are clusters of rows.
Diagnostics compute_diagnostics(const BuckleyJamesRefit& refit, const SamplingUnits& units,
                                bool is_clustered);

}  // namespace fcr::buckley_james
