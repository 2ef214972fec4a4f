#pragma once

#include "selection/lambda_search.hpp"
#include "selection/loss_problem.hpp"
#include "solver/statistics.hpp"

namespace fcr {

// One candidate of an estimator: a penalty, and the grid to search for it.
struct SearchSpec {
  const char* stage_name;  // the subject of a convergence warning
  Criterion criterion;
  double fold_tol_multiple;  // the folds' tolerance over the full data's, up to max_fold_tol
  // Called concurrently, during the search's construction.
  std::function<std::shared_ptr<const Penalty>(Index path)> make_penalty = {};
  // `lambda_max` is the smallest l1 that gives the full data's null model.
  std::function<AlphaGrid(double lambda_max)> make_grid = {};
  std::function<Lambda(double alpha)> make_lambda = {};
  // Whether a fold's alphas are scaled by its lambda_max over the full data's.
  bool should_rescale_fold_alphas = false;
};

struct ConvergenceFailure {
  const char* stage_name;
  double alpha;
  double last_alpha;  // where the reported path ends
  // The largest over the paths that failed at `alpha`.
  double kkt_error = 0;
  int iteration_count = 0;
};

// A search whose paths minimize a Loss plus a Penalty with PathSolver.
class LossSearch final : public LambdaSearch {
 public:
  // What remains of a path once its solver is released.
  struct PathResult {
    std::shared_ptr<const Penalty> penalty;
    std::vector<Solution> solutions;     // one for each of get_result().alphas
    std::vector<int> top_ranked_blocks;  // by their gradient at the null model
    double signal_score = 0;             // see PathSolver::get_signal_score
  };

  LossSearch(const LossProblem& problem, SearchSpec spec);
  ~LossSearch() override;

  // The rest need a finished search.

  // Applies options.relaxation: it may replace the solutions by their refits, and select again.
  void relax_solutions();

  const PathResult& get_path(Index path) const { return path_results_[path]; }
  const Solution& get_selected_solution(Index path) const {
    return path_results_[path].solutions[result_.selection.best_index];
  }
  std::vector<Solution> take_full_data_solutions() { return std::move(path_results_[0].solutions); }
  // The largest along the full-data path.
  double compute_max_kkt_error() const;
  const std::optional<ConvergenceFailure>& get_failure() const { return failure_; }
  const SolverStatistics& get_statistics() const { return statistics_; }
  bool is_relaxed() const { return is_relaxed_; }
  // Whether Relaxation::kAlways could not refit even the first point.
  bool has_relaxation_failed() const { return has_relaxation_failed_; }

 private:
  class LossPath;

  AlphaGrid make_grid() override;
  void release_paths() override;
  ConvergenceFailure describe_failure(Index index) const;
  SolverOptions get_solver_options(Index path) const;
  std::vector<std::vector<Solution>> compute_refits();
  SelectionResult select_refit(const std::vector<std::vector<Solution>>& paths, Index count) const;

  const LossProblem& problem_;
  SearchSpec spec_;
  std::vector<std::unique_ptr<LossPath>> running_paths_;
  std::vector<PathResult> path_results_;
  std::optional<ConvergenceFailure> failure_;
  SolverStatistics statistics_;
  bool is_relaxed_ = false;
  bool has_relaxation_failed_ = false;
};

}  // namespace fcr
