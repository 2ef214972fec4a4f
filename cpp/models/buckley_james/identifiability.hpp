#pragma once

#include "linalg/aliasing.hpp"
#include "models/buckley_james/duplicate_columns.hpp"
#include "models/buckley_james/weighted_response.hpp"

namespace fcr::buckley_james {

// A basis of the linear combinations of `columns` that are constant where `weights` is positive.
std::vector<Vector> find_constant_combinations(const Design& design, const Vector& weights,
                                               Columns columns);

// Finds the unpenalised `columns` whose coefficients the data does not determine.
//
// A linear combination of columns is aliased if it is constant over all rows. It is reported as
// divergent if it is constant over the rows with a finite lower bound, or over those with a finite
// upper bound: it then changes the fitted values only of rows that are censored on one side.
NonIdentifiable find_non_identifiable(const Design& design,
                                      const WeightedResponse& weighted_response,
                                      const DuplicateColumns& duplicates, Columns columns);

}  // namespace fcr::buckley_james
