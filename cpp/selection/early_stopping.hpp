#pragma once

#include "selection/selection_criterion.hpp"

namespace fcr {

// When a search may end before the last alpha of its grid.
enum class EarlyStopping {
  kNever,
  kOnPlateau,     // once the log likelihood has stopped increasing
  kAfterMinimum,  // also once the criterion has clearly passed its minimum
};

struct AlphaGrid {
  Vector alphas;  // descending
  EarlyStopping early_stopping = EarlyStopping::kNever;
};

struct EarlyStoppingOptions {
  // The criterion has passed its minimum once alpha is at most alpha_ratio times the best alpha,
  // and the criterion has risen by more than `rise` noise thresholds.
  struct RiseThreshold {
    double alpha_ratio;
    double rise;
  };
  RiseThreshold steep_rise = {0.7, 3};
  RiseThreshold gradual_rise = {0.5, 1};

  // A smaller rise suffices once the model has size_multiple * (the best size) + size_offset
  // columns, since the next points would cost more than all the earlier ones.
  double size_multiple = 2;
  double size_offset = 40;
  double rise_if_large = 0.5;

  // On a plateau, the last halving of alpha increased the log likelihood by less than
  // plateau_gain, and by less than plateau_relative_gain of its increase along the whole path.
  double plateau_gain = 1e-2;
  double plateau_relative_gain = 1e-4;

  // The rule is checked each time alpha falls by steep_rise.alpha_ratio, or after this many points.
  Index max_check_interval = 8;
};

// Decides where a search ends. Every `count` is a number of points from the start of the grid.
class EarlyStoppingRule {
 public:
  // `grid` and `criterion` must outlive the rule.
  EarlyStoppingRule(const AlphaGrid& grid, const SelectionCriterion& criterion,
                    EarlyStoppingOptions options = {})
      : grid_(grid), criterion_(criterion), options_(options) {}

  // The count at which to check after `count`. It depends on the grid alone, so a search's result
  // does not depend on how far its paths have run ahead.
  Index get_next_check_count(Index count) const;
  bool should_stop(const PathScores& scores, Index count) const;
  // The count at which a search that has passed its check at `count` is expected to stop.
  Index predict_final_count(const PathScores& scores, Index count) const;

 private:
  bool is_on_plateau(std::span<const PointScore> scores) const;
  bool is_past_minimum(const PathScores& scores, Index count) const;

  const AlphaGrid& grid_;
  const SelectionCriterion& criterion_;
  EarlyStoppingOptions options_;
};

}  // namespace fcr
