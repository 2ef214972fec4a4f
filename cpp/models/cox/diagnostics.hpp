#pragma once

#include "inference/score_test.hpp"
#include "models/cox/baseline.hpp"
#include "models/cox/refit.hpp"

namespace fcr {

// The residuals and the proportional hazards test of an unpenalised fit, on the design's scale.
struct CoxDiagnostics {
  Baseline baseline;
  RowMajorMatrix cumulative_hazard_sums;  // see accumulate_hazard_steps
  RowMajorMatrix
      baseline_coef_covariances;  // see BaselineInfluence; empty for independent, unweighted rows
  // By row, and 0 for a row of weight 0. Only the score residuals are multiplied by the weights.
  Vector martingale_residuals;
  Vector deviance_residuals;
  Matrix score_residuals;
  RowMajorMatrix schoenfeld_residuals;  // of the rows with an event and a positive weight
  ScoreTest proportional_hazards_test;
};

CoxDiagnostics compute_cox_diagnostics(const CoxRefit& refit);

}  // namespace fcr
