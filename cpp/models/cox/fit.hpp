#pragma once

#include "linalg/aliasing.hpp"
#include "models/cox/baseline.hpp"
#include "models/elastic_net/adaptive_fit.hpp"
#include "models/elastic_net/fit.hpp"

namespace fcr {

struct CoxFitInput {
  const CoxOutcome& outcome;
  Folds folds;
  bool is_tuned;  // false if every parameter is fixed; the reported criterion is then NaN
};

// What the Cox model adds to a tuned fit, at its selected solution.
struct CoxSummary {
  Baseline baseline;  // at the columns' means
  NonIdentifiable non_identifiable;
  // The number of unconstrained columns, if there were too many to check for identifiability.
  Index unchecked_column_count = 0;
};

template <class Fit>
struct CoxFitResult {
  Fit fit;
  CoxSummary summary;
};

// Each fits and tunes one estimator for every input. No result depends on the other inputs.
std::vector<CoxFitResult<ElasticNetFit>> fit_cox_elastic_net(const Design& design,
                                                             std::span<const CoxFitInput> inputs,
                                                             const ElasticNetOptions& options);
std::vector<CoxFitResult<AdaptiveFit>> fit_cox_adaptive_elastic_net(
    const Design& design, std::span<const CoxFitInput> inputs, const AdaptiveOptions& options);

}  // namespace fcr
