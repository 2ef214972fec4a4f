#pragma once

#include "path/resumable_path_solver.hpp"

namespace fcr {

// What model selection needs of the solution at one alpha.
struct PointScore {
  // On a fold's path, the mean loss of its test rows. On the full-data path, the information
  // criterion. Lower is better.
  double loss;
  // Only the full-data path needs these.
  Index size = 0;              // the number of selected columns
  double log_likelihood = 0;   // for early stopping, with each observation counted once
  Index unpenalized_size = 0;  // the part of `size` that has no penalty
  // 1 - concordance of a fold's test rows, for Criterion::kConcordance.
  double discordance = kInfinity;
};

// The scores of the full-data path, then those of each fold's path.
using PathScores = std::vector<std::span<const PointScore>>;

// One model's solutions along a grid, under one vector of row weights, as LambdaSearch drives them.
class TunablePath : public ResumablePathSolver {
 public:
  // Requests the first `count` points of the grid, and returns whether that needs another step. A
  // count of 0 requests only the work that must precede LambdaSearch::make_grid.
  virtual bool set_target_count(Index count) = 0;
  // One for each point solved so far.
  virtual std::span<const PointScore> get_scores() const = 0;

  // Whether the last of those points did not converge, which ends the search.
  virtual bool has_failed() const { return false; }
  // The point count that the next step can reach at little extra cost.
  virtual Index get_reachable_count() const { return 0; }
};

}  // namespace fcr
