#pragma once

#include "penalty/elastic_net.hpp"
#include "selection/early_stopping.hpp"
#include "solver/options.hpp"

namespace fcr {

// Whether to refit each point's support without the L1 term.
enum class Relaxation { kNever, kAlways, kIfBetter };

// Limits on the cost of Relaxation::kIfBetter.
struct RelaxationOptions {
  // Refits do best at a larger alpha than penalized fits, so few points past the best are refitted.
  Index points_past_best = 2;
  int max_iter = 30;
};

// Thresholds that adapt the defaults to the shape of the data. "Events" is
// LossProblem::count_events.
struct DataShapeOptions {
  // Wide data has more than max(wide_block_count, wide_blocks_per_event * events) blocks.
  Index wide_block_count = 20;
  double wide_blocks_per_event = 0.25;

  // Tall data has this many events per column, so every fold has nearly the same Hessian. Up to
  // max_shared_gram_columns, all paths start from the full data's.
  Index tall_events_per_column = 50;
  Index max_shared_gram_columns = 400;

  // An automatic grid's last alpha over its first. With more columns than events, a weak penalty
  // only overfits.
  double min_ratio = 1e-4;
  double min_ratio_if_underdetermined = 1e-2;

  // Columns that help only jointly, such as x and its square, make a criterion rise and then fall
  // further. So a grid continues past the minimum where that is cheap: with at most
  // max(min(full_path_column_count, events / 2), full_path_columns_per_event * events) columns.
  Index full_path_column_count = 50;
  double full_path_columns_per_event = 0.1;
};

// The options of every estimator that minimizes a Loss along a path.
struct TuningOptions {
  PenaltyOptions penalty;
  SolverOptions solver;
  Criterion criterion = Criterion::kCv;
  Index max_selected = 0;  // for Criterion::kSize
  Relaxation relaxation = Relaxation::kNever;

  std::optional<Vector> alphas = {};  // descending; without them the grid is automatic
  Index alpha_count = 100;
  std::optional<double> alpha_min_ratio = {};

  // Folds only rank the alphas, so an estimator may loosen their tolerance up to this.
  double max_fold_tol = 1e-2;
  // An information criterion's noise threshold is this number times log(n p).
  double noise_variable_count = 5;
  EarlyStoppingOptions early_stopping = {};
  RelaxationOptions relaxation_limits = {};
  DataShapeOptions data_shape = {};
};

}  // namespace fcr
