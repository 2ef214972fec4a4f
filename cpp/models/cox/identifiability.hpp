#pragma once

#include "linalg/aliasing.hpp"
#include "loss/partial_likelihood.hpp"

namespace fcr {

// Finds the unpenalised `columns` whose coefficients are aliased, or divergent because the partial
// likelihood is monotone in them. `eta` is the fitted linear predictor, and `is_converged` is false
// if the solver stopped before it reached its tolerance.
NonIdentifiable find_non_identifiable(const Design& design, const PartialLikelihood& likelihood,
                                      VectorIn eta, Columns columns, bool is_converged);

// The same, given the result of compute_information at the fitted linear predictor.
NonIdentifiable classify_null_directions(const Design& design, const PartialLikelihood& likelihood,
                                         const Matrix& information, Columns columns,
                                         bool is_converged);

}  // namespace fcr
