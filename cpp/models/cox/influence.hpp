#pragma once

#include "inference/sampling_units.hpp"
#include "models/cox/regression.hpp"

namespace fcr {

// Returns the unit influence matrix of linear_operator(Z[:, columns] * directions).
Matrix apply_by_unit(const CoxRegression& regression, const SamplingUnits& units,
                     const Matrix& directions, const LinearOperator<double>& linear_operator);

// The units' influence on the coefficients. Its cross product is the sandwich estimate of Lin and
// Wei (1989), or of Fine and Gray (1999).
Matrix compute_coef_influence(const CoxRegression& regression, const CoxCurvature& curvature,
                              const SamplingUnits& units);

// A fit is drawn towards each unit, so the residuals, and any sandwich estimate from them, are too
// small: by a quarter for ten clusters. The correction takes a unit's residuals from the fit
// without it, as in Mancl and DeRouen (2001). To first order, that multiplies the unit's expected
// events by 1 - hazard_shift.
struct LeverageCorrection {
  Vector hazard_shifts;   // by unit
  Vector shares;          // by unit: its fraction of the expected events
  Matrix coef_influence;  // corrected
  // The effective number of units, minus the parameters that are estimated between units.
  double degrees_of_freedom;
};

// Every unit must have the frequency weight 1. `coef_influence` is from compute_coef_influence.
LeverageCorrection correct_for_leverage(const CoxRegression& regression,
                                        const CoxCurvature& curvature, const SamplingUnits& units,
                                        Matrix coef_influence);

}  // namespace fcr
