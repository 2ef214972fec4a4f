#pragma once

#include "design/design.hpp"

namespace fcr {

// The follow-up of one sample, by row.
struct CensoringSample {
  Vector start;
  Vector stop;
  IntVector strata;  // codes from 0
  Flags is_censored;
  Vector weights;
  // The number of independent subjects whose follow-up the row ends: 0, 1 or its frequency weight.
  Vector subject_counts;
  double min_group_size;  // in subjects
};

// Returns each sample's groups of similar censoring hazard, as codes from 0 within each stratum, or
// nothing if its censoring does not depend on X.
//
// A stratified Cox model of the censoring times is built by forward selection with EBIC, and the
// groups are intervals of its linear predictor. If no column is selected, the cost is one pass over
// X, which all samples share.
std::vector<std::optional<IntVector>> find_censoring_groups(
    const Design& design, std::span<const CensoringSample> samples);

}  // namespace fcr
