#pragma once

#include <optional>

#include "runtime/job.hpp"
#include "selection/early_stopping.hpp"

namespace fcr {

struct SearchResult {
  Vector alphas;  // the part of the grid that the search covered
  SelectionResult selection;
  // The index on the grid at which a path failed to converge, if that ended the search.
  std::optional<Index> failed_index;
};

// The tuner of every model. It advances one fit's full-data path and fold paths along a common
// grid, stops early or at a convergence failure, and selects a point. run_stage drives it.
//
// A model's subclass owns the paths, and makes the grid.
class LambdaSearch {
 public:
  LambdaSearch(const LambdaSearch&) = delete;
  virtual ~LambdaSearch() = default;

  // Appends the paths that need another step before the grid can be made.
  void schedule_setup(std::vector<ResumablePathSolver*>& pending) { request_points(pending); }
  // Call this once schedule_setup appends nothing.
  void initialize_grid() { grid_ = make_grid(); }
  // Appends the paths that need another step along the grid. If there are none, the result is
  // ready.
  void schedule_paths(std::vector<ResumablePathSolver*>& pending);
  // Counts the points that every path has solved.
  Progress get_progress() const;
  const SearchResult& get_result() const { return result_; }

 protected:
  explicit LambdaSearch(SelectionCriterion criterion, EarlyStoppingOptions options = {});

  // Add the full-data path first, then each fold's in order.
  void add_path(TunablePath& path) { paths_.push_back(&path); }
  // Called once, when every path has reached a target count of 0.
  virtual AlphaGrid make_grid() = 0;
  // Called once the result is ready. The search makes no further use of the paths.
  virtual void release_paths() {}
  const AlphaGrid& get_grid() const { return grid_; }

  const SelectionCriterion criterion_;
  SearchResult result_;

 private:
  void request_points(std::vector<ResumablePathSolver*>& pending);
  PathScores get_path_scores() const;
  void update_point_counts();
  std::optional<Index> find_final_count();
  void update_target_count();
  void finish_search(Index count);

  std::vector<TunablePath*> paths_;  // empty once finished
  AlphaGrid grid_;
  EarlyStoppingRule stopping_rule_;

  // Numbers of points from the start of the grid.
  Index solved_count_ = 0;   // converged on every path
  Index max_count_ = 0;      // before the first failure, or the whole grid
  Index checked_count_ = 0;  // at the last early-stopping check
  Index target_count_ = 0;   // requested from the paths
};

}  // namespace fcr
