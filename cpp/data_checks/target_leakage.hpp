#pragma once

// Detection of columns of X that are functions of the outcome, over the rows of positive weight.
// A match that could plausibly be due to chance is not reported. An ordinary column is rejected
// after reading a few of its values.

#include "design/design.hpp"

namespace fcr {

// Returns the columns that are monotone functions of `times`, such as the times in another unit or
// their logarithms. Rows whose time is not finite are ignored.
std::vector<int> find_time_leakage(const Design& design, VectorIn times, VectorIn weights);

// Returns the columns in which one value occurs in exactly the rows with an event, or in exactly
// the rows without one.
std::vector<int> find_event_leakage(const Design& design, const Flags& has_event, VectorIn weights);

}  // namespace fcr
