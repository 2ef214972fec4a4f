#pragma once

#include "loss/partial_likelihood.hpp"

namespace fcr {

// The cross-validated partial likelihood: the log likelihood of the training and test rows
// together, given by `combined_likelihood`, minus that of the training rows alone.
//
// One outlier in X can give a test row a risk that dominates every risk set, and so decide the
// tuning. A test row's eta is therefore clipped to the training rows' range if it lies far outside.
HeldOutScore make_likelihood_score(std::shared_ptr<const PartialLikelihood> combined_likelihood,
                                   const Vector& training_weights, const Vector& test_weights);

// Returns the map from a linear predictor to 1 - concordance of the test rows.
std::function<double(const Vector&)> make_discordance_function(const CoxOutcome& outcome,
                                                               const Vector& test_weights);

}  // namespace fcr
