#pragma once

#include <optional>

#include "linalg/aliasing.hpp"
#include "models/cox/firth.hpp"
#include "models/cox/influence.hpp"

namespace fcr {

// The fit of selected columns without the estimator's penalty, on the design's scale. It is the
// maximum partial likelihood estimate or, if any coefficient is sparse, Firth's.
struct CoxRefit {
  // `columns` must be in ascending order. It refers to `design` and `outcome`.
  CoxRefit(const Design& design, const CoxOutcome& outcome, const Vector& weights, Columns columns,
           SamplingUnits units, bool has_sampling_weights, bool has_clusters, int max_iter);

  // Refers to this object.
  ProfileLikelihood make_profile_likelihood() const;

  CoxRegression regression;
  SamplingUnits units;
  Vector coef;
  bool converged = false;
  NonIdentifiable non_identifiable;  // no coefficient is divergent
  CoxCurvature curvature;

  // By coefficient. See ScoreShapes.
  Flags is_sparse;
  Vector skewness;

  // The sandwich estimate for sampling weights, clusters or competing events, and otherwise the
  // inverse information.
  Matrix covariance;
  std::optional<LeverageCorrection> correction;  // for sampling weights or clusters

 private:
  void estimate_coefficients(int max_iter);
  void estimate_covariance(bool is_design_based);
};

}  // namespace fcr
