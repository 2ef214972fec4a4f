#include "selection/lambda_search.hpp"

#include <algorithm>

#include "penalty/lambda.hpp"

namespace fcr {

LambdaSearch::LambdaSearch(SelectionCriterion criterion, EarlyStoppingOptions options)
    : criterion_(std::move(criterion)), stopping_rule_(grid_, criterion_, options) {}

void LambdaSearch::schedule_paths(std::vector<ResumablePathSolver*>& pending) {
  if (paths_.empty()) return;
  update_point_counts();
  if (const std::optional<Index> count = find_final_count()) {
    finish_search(*count);
    return;
  }
  update_target_count();
  request_points(pending);
}

Progress LambdaSearch::get_progress() const {
  const Index total = grid_.alphas.size();
  return {nullptr, paths_.empty() ? total : solved_count_, total};
}

void LambdaSearch::request_points(std::vector<ResumablePathSolver*>& pending) {
  for (TunablePath* path : paths_) {
    if (path->set_target_count(target_count_)) pending.push_back(path);
  }
}

PathScores LambdaSearch::get_path_scores() const {
  PathScores scores;
  for (const TunablePath* path : paths_) scores.push_back(path->get_scores());
  return scores;
}

void LambdaSearch::update_point_counts() {
  max_count_ = grid_.alphas.size();
  solved_count_ = max_count_;
  for (const TunablePath* path : paths_) {
    const Index count = std::ssize(path->get_scores());
    if (path->has_failed()) max_count_ = std::min(max_count_, count - 1);
    solved_count_ = std::min({solved_count_, count, max_count_});
  }
}

// Runs the early-stopping checks that are due. Returns the number of points to report, if the
// search is over.
std::optional<Index> LambdaSearch::find_final_count() {
  const PathScores scores = get_path_scores();
  while (checked_count_ < grid_.alphas.size()) {
    const Index count = stopping_rule_.get_next_check_count(checked_count_);
    if (count > solved_count_) break;
    checked_count_ = count;
    if (stopping_rule_.should_stop(scores, count)) return count;
  }
  if (checked_count_ == grid_.alphas.size()) return checked_count_;
  if (solved_count_ < max_count_) return std::nullopt;

  // A failure at the first alpha still reports that point, so every path must reach it.
  if (std::ranges::any_of(scores, [](const auto& path) { return path.empty(); }))
    return std::nullopt;
  result_.failed_index = max_count_;
  return std::max<Index>(max_count_, 1);
}

// A segment's unused lanes cost nothing, so the target may lie beyond the next check.
void LambdaSearch::update_target_count() {
  const Index next_check_count = stopping_rule_.get_next_check_count(checked_count_);
  if (next_check_count > target_count_) {
    target_count_ = next_check_count;
    if (grid_.early_stopping == EarlyStopping::kOnPlateau) {
      target_count_ = std::max(target_count_, solved_count_ + kSegmentSize);
    } else if (grid_.early_stopping == EarlyStopping::kAfterMinimum) {
      const Index final_count =
          stopping_rule_.predict_final_count(get_path_scores(), checked_count_);
      target_count_ =
          std::max(target_count_, std::min(paths_[0]->get_reachable_count(), final_count));
    }
  }
  target_count_ = std::min(target_count_, std::max<Index>(max_count_, 1));
}

void LambdaSearch::finish_search(Index count) {
  result_.alphas = grid_.alphas.head(count);
  result_.selection = criterion_.select_point(get_path_scores(), count);
  paths_.clear();
  release_paths();
}

}  // namespace fcr
