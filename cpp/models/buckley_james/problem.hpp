#pragma once

#include "models/buckley_james/duplicate_columns.hpp"
#include "models/buckley_james/options.hpp"
#include "models/buckley_james/weighted_response.hpp"
#include "penalty/blocks.hpp"
#include "selection/folds.hpp"

namespace fcr::buckley_james {

// One outcome: each row's response lies in (lower, upper].
struct BarFitInput {
  Vector lower;
  Vector upper;
  Folds folds;
};

// Returns `input`, with its design effect as the observation weight if it has sampling units. All
// sample sizes and standard errors of the search are then design-based.
BarFitInput apply_design_effect(const Design& design, const BarOptions& options, BarFitInput input);

// What the full-data path of one fit shares with its fold paths.
struct BarProblem {
  // `std_devs` are those of the design's columns under the full-data weights.
  BarProblem(const Design& design, const Design& float32_design, const BarOptions& options,
             const BarFitInput& input, VectorIn std_devs);

  const Design& design;
  const Design& float32_design;
  const BarOptions& options;
  const Folds& folds;
  std::vector<int> all_columns;
  Blocks blocks;
  Response response;
  DuplicateColumns duplicates;
  // Entry k is what the information criterion adds to the deviance for k penalized columns.
  Vector size_penalties;
};

}  // namespace fcr::buckley_james
