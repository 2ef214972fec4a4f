#pragma once

#include "loss/partial_likelihood.hpp"
#include "prediction/proportional_hazards.hpp"

namespace fcr {

// Replaces the rows of each stratum by their cumulative sums.
void accumulate_within_strata(const IntVector& stratum_starts, RowMajorMatrix& values);

// Cumulative sums within each stratum, with one row for each event time. Column 0 is v(t), the
// variance of the baseline H0(t) at known coefficients. The other columns are m(t), the integral of
// the risk set's mean covariates against H0, which is minus the gradient of H0(t) in beta.
RowMajorMatrix accumulate_hazard_steps(const HazardSteps& steps, const IntVector& stratum_starts);

// The standard errors of the subjects' cumulative hazards at `times`, by the delta method.
// `cumulative_sums` is from accumulate_hazard_steps. `z` holds the subjects' centred columns, whose
// coefficients have this `covariance`, and `center_eta` is the linear predictor at z = 0.
// `coef_covariances` is that of BaselineInfluence, or empty if it is 0.
void compute_hazard_std_errors(const ProportionalCurves& curves, const IntVector& stratum_starts,
                               RowMajorMatrixIn cumulative_sums, RowMajorMatrixIn coef_covariances,
                               MatrixIn covariance, double center_eta, const Subjects& subjects,
                               RowMajorMatrixIn z, RowMajorMatrixIn times,
                               RowMajorMatrixOut std_errors);

}  // namespace fcr
