#pragma once

// The first-order correction of Rao and Scott for sampling weights and clusters.
//
// With the row weights read as frequencies, the deviance that a noise column explains is about
// d times a chi-squared variable, where the design effect d is the ratio of the score's
// design-based variance to its variance for independent observations. An information criterion
// therefore counts a weight of d as one observation, in the deviance and in the sample size.

#include "linalg/lane_groups.hpp"
#include "selection/folds.hpp"

namespace fcr {

// The score of a covariate z under the model without covariates. The results of both operators are
// by row, include the row weights, and have the same scale.
struct NullScore {
  Vector residuals;  // the score is proportional to z' residuals
  // Maps z to the rows' influences on its score.
  LinearOperator<double> apply_influence;
  // Maps z to terms t such that sum(t^2 / weights) is the variance for independent observations.
  LinearOperator<double> apply_independent_terms;
};

// The design effect of `folds.units`, pooled over the penalized columns. `std_devs` are those of
// the design's columns under folds.weights. The result is at least the design effect of independent
// rows that all have the smallest weight.
double estimate_design_effect(const Design& design, const Folds& folds, VectorIn std_devs,
                              VectorIn penalty_factors, const NullScore& score);

}  // namespace fcr
