#pragma once

#include "selection/lambda_search.hpp"

namespace fcr {

using SearchList = std::vector<LambdaSearch*>;

// Runs one stage of tuning for a batch of fits. make_searches(fit) is called in parallel, and
// returns that fit's new searches, which the caller owns. All their paths then share each pass over
// X until every search has finished. `label` names the stage in progress reports.
void run_stage(const Design& design, const char* label, Index fit_count,
               const std::function<SearchList(Index fit)>& make_searches);

// The index of the first finished search with the lowest selected value.
Index find_best_search(const SearchList& searches);

}  // namespace fcr
