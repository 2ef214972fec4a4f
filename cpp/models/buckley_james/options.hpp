#pragma once

#include <optional>

#include "penalty/broken_adaptive_ridge.hpp"
#include "selection/criteria.hpp"

namespace fcr::buckley_james {

// The automatic grid, which descends geometrically from just above lambda_max.
struct BarGridOptions {
  std::optional<Index> alpha_count = {};
  std::optional<double> alpha_min_ratio = {};

  double step_ratio = 0.75;         // between consecutive alphas, unless alpha_count is given
  Index default_alpha_count = 150;  // the stopping rule ends a path well before this
  double min_ratio_times_n = 0.1;   // the default alpha_min_ratio, if only alpha_count is given
  // The first alpha over lambda_max. The margin keeps the null model empty when it is solved to the
  // full tolerance, which matters more if it has unpenalized columns.
  double null_model_margin = 1.001;
  double null_model_margin_if_unpenalized = 1.1;
};

// The active-set iteration at one alpha.
struct BarActiveSetOptions {
  // Path points are solved only well enough to identify their support: to this many standard
  // errors, or to this fraction of the entry threshold 2 sqrt(alpha) if that is larger.
  double path_tolerance = 0.2;
  double path_tolerance_per_threshold = 0.05;
  // A block on the threshold can cycle: it enters, changes the imputation, and drops out again.
  int max_entries_per_block = 4;
  // One expansion adds at most this many blocks, plus the model's column count.
  std::size_t base_candidate_count = 16;
  // For BarAlgorithm::kReweighted: the number of distinct supports that may be visited.
  std::size_t max_reweighted_supports = 20;
};

// When a path ends. Sizes count penalized columns. stopping_rule.cpp applies these.
struct BarStoppingOptions {
  struct SizeThreshold {
    Index multiple;
    Index offset;
  };

  // The useful size is min(n / log n, informative rows / rows_per_variable).
  double rows_per_variable = 3;
  // No model is solved beyond this multiple of the useful size.
  Index max_size_multiple = 2;
  Index max_size_multiple_in_folds = 4;
  // The path ends at multiple * (the best model's size) + offset. Cross-validation usually selects
  // a larger model than an information criterion does.
  SizeThreshold size_threshold = {2, 10};
  SizeThreshold size_threshold_if_cross_validated = {4, 50};
  // In squared standard errors. At this alpha a column enters with a z statistic of 0.7.
  double min_alpha = 1.0 / 8;
  // Many effects of equal size make a criterion rise before it falls. So if the informative rows
  // outnumber the columns, the path continues while the unselected columns' signal ratio exceeds
  // dense_signal_ratio, up to a size of dense_size_fraction * informative rows.
  double dense_signal_ratio = 1.3;
  double dense_size_fraction = 0.6;
};

// Criterion::kAuto: the extended BIC, with cross-validation where its result is inconclusive.
struct AutoCriterionOptions {
  // In the criterion's sample size, matched numbers of left- and right-censored rows have this
  // weight, since they show only which side of a bound the response is on.
  double two_sided_censoring_weight = 0.15;
  // A larger model replaces the extended BIC's if a likelihood ratio test rejects that at this
  // level, after a Bonferroni correction. The correction is conservative: the actual level is below
  // 1%.
  double extension_level = 0.05;
  // A nonempty model is conclusive if it improves on the null model's criterion by
  // conclusive_gain + conclusive_gain_per_variable * size.
  double conclusive_gain = 25;
  double conclusive_gain_per_variable = 5;
  // An empty model is conclusive up to this signal score. The limit is lower with at most
  // narrow_column_count columns, where a false model is small.
  double max_null_signal = 2.6;
  double max_null_signal_if_narrow = 0.7;
  Index narrow_column_count = 20;
  // Cross-validation also tries this ridge, under which many weak effects enter together.
  double candidate_ridge = 0.5;
  double candidate_ridge_if_wide = 3;  // with more columns than rows
  // Without that ridge, a larger model must improve the loss by this many standard errors.
  double min_improvement_without_ridge = 1;
};

struct BarOptions {
  BarAlgorithm algorithm = BarAlgorithm::kCoordinate;
  Vector factors;            // each column's penalty factor
  IntVector groups;          // each column's group, or -1
  double ridge = 0;          // applies at every alpha
  double initial_ridge = 1;  // of the first step of BarAlgorithm::kReweighted
  bool standardize = true;
  double tolerance;  // of the selected model, in standard errors
  int max_steps;     // imputations for one fixed point
  Criterion criterion;
  Index max_selected = 0;             // for Criterion::kSize
  std::optional<Vector> alphas = {};  // descending; the result has these instead of the grid

  BarGridOptions grid = {};
  BarActiveSetOptions active_set = {};
  BarStoppingOptions stopping = {};
  AutoCriterionOptions auto_criterion = {};
  // A fold's deviance profiles out the scale on its test rows if more than this many of them are
  // informative. Otherwise it uses the training scale, which an overfitted model underestimates.
  double min_test_rows_for_scale = 4.5;
};

}  // namespace fcr::buckley_james
