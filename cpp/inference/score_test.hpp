#pragma once

#include "types.hpp"

namespace fcr {

// The inputs of a score test of a model assumption. The nuisance parameters come first. They are
// followed by one tested parameter for each column, which is 0 under the assumption.
struct ScoreTest {
  Vector score;
  Matrix information;  // used to project out the nuisance parameters
  Matrix variance;     // of the score, if rows are independent
  // What the covariances between rows of one cluster add to `variance`. Empty without clusters.
  Matrix within_cluster_covariance;
  // The score's unit influence matrix (see SamplingUnits), if its variance is design-based.
  Matrix unit_scores = {};
};

}  // namespace fcr
