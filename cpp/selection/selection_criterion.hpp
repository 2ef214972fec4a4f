#pragma once

#include "selection/folds.hpp"
#include "selection/tunable_path.hpp"

namespace fcr {

// Applies a Criterion to the first `count` scores of one fit's paths. If the fit has no folds, it
// uses the information criterion of the full-data path.
class SelectionCriterion {
 public:
  // The last two apply without cross-validation. A point cannot be selected if it has more than
  // `max_added_size` columns beyond the first point's. An increase in the criterion of less than
  // `noise_threshold` may be due to chance.
  SelectionCriterion(Criterion criterion, const Folds& folds, double max_added_size = kInfinity,
                     double noise_threshold = 0);

  Criterion get_type() const { return criterion_; }
  double get_test_weight(Index fold) const { return test_weights_[fold]; }

  SelectionResult select_point(const PathScores& scores, Index count) const;
  // The values that the criterion minimizes, which are infinite where a point cannot be selected.
  Vector compute_values(const PathScores& scores, Index count) const;
  // The scale of a chance difference between the values at two points.
  double compute_noise_threshold(const PathScores& scores, Index index, Index other_index) const;

 private:
  bool has_folds() const { return test_weights_.size() > 0; }
  Matrix collect_fold_values(const PathScores& scores, Index count,
                             double PointScore::* value) const;

  Criterion criterion_;
  Vector test_weights_;  // by fold
  double max_added_size_;
  double noise_threshold_;
};

}  // namespace fcr
