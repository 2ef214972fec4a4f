#include "selection/loss_search.hpp"

#include <algorithm>

#include "path/path_solver.hpp"
#include "path/relaxation.hpp"

namespace fcr {

// A PathSolver that scores its solutions as they are certified.
class LossSearch::LossPath final : public TunablePath {
 public:
  LossPath(const LossSearch& search, Index path)
      : solver(search.problem_.make_objective(path, search.path_results_[path].penalty),
               search.get_solver_options(path)),
        search_(search),
        path_(path) {}

  bool set_target_count(Index count) override { return solver.set_target_count(count); }
  std::span<const PointScore> get_scores() const override { return scores_; }
  bool has_failed() const override { return solver.has_failed(); }
  Index get_reachable_count() const override { return solver.get_reachable_count(); }
  GradientRequest solve_next_segment() override { return solver.solve_next_segment(); }

  void check_kkt(const GradientResult& result) override {
    solver.check_kkt(result);
    for (const Solution& solution : std::span(solver.get_solutions()).subspan(scores_.size()))
      scores_.push_back(search_.problem_.score_solution(solution, path_, search_.criterion_));
  }

  PathSolver solver;

 private:
  const LossSearch& search_;
  Index path_;
  std::vector<PointScore> scores_;
};

LossSearch::LossSearch(const LossProblem& problem, SearchSpec spec)
    : LambdaSearch(problem.make_criterion(spec.criterion), problem.options.early_stopping),
      problem_(problem),
      spec_(std::move(spec)),
      running_paths_(problem.get_path_count()),
      path_results_(problem.get_path_count()) {
  parallel_for(problem.get_path_count(), [&](Index path) {
    path_results_[path].penalty = spec_.make_penalty(path);
    running_paths_[path] = std::make_unique<LossPath>(*this, path);
  });
  for (const auto& path : running_paths_) add_path(*path);
}

LossSearch::~LossSearch() = default;

SolverOptions LossSearch::get_solver_options(Index path) const {
  SolverOptions options = problem_.options.solver;
  if (path == 0) return options;
  const double fold_tol =
      std::min(spec_.fold_tol_multiple * options.tol, problem_.options.max_fold_tol);
  options.tol = std::max(options.tol, fold_tol);
  return options;
}

AlphaGrid LossSearch::make_grid() {
  const double lambda_max = running_paths_[0]->solver.get_lambda_max();
  AlphaGrid grid = spec_.make_grid(lambda_max);
  for (Index path = 0; path < std::ssize(running_paths_); ++path) {
    PathSolver& solver = running_paths_[path]->solver;
    std::vector<Lambda> lambdas;
    for (double alpha : grid.alphas) {
      if (spec_.should_rescale_fold_alphas && path > 0 && alpha > 0)
        alpha = alpha / lambda_max * solver.get_lambda_max();
      lambdas.push_back(spec_.make_lambda(alpha));
    }
    solver.set_lambdas(std::move(lambdas));
  }
  return grid;
}

void LossSearch::release_paths() {
  if (result_.failed_index) failure_ = describe_failure(*result_.failed_index);
  for (std::size_t path = 0; path < running_paths_.size(); ++path) {
    const PathSolver& solver = running_paths_[path]->solver;
    const auto first = solver.get_solutions().begin();
    path_results_[path].solutions.assign(first, first + result_.alphas.size());
    path_results_[path].top_ranked_blocks = solver.get_top_ranked_blocks();
    path_results_[path].signal_score = solver.get_signal_score();
    statistics_ += solver.get_statistics();
  }
  running_paths_.clear();
}

ConvergenceFailure LossSearch::describe_failure(Index index) const {
  ConvergenceFailure failure{.stage_name = spec_.stage_name,
                             .alpha = get_grid().alphas[index],
                             .last_alpha = result_.alphas[result_.alphas.size() - 1]};
  for (const auto& path : running_paths_) {
    const std::vector<Solution>& solutions = path->solver.get_solutions();
    if (!path->has_failed() || std::ssize(solutions) != index + 1) continue;
    failure.kkt_error = max_with_nan(failure.kkt_error, solutions[index].kkt_error);
    failure.iteration_count = std::max(failure.iteration_count, solutions[index].iteration_count);
  }
  return failure;
}

double LossSearch::compute_max_kkt_error() const {
  double max_error = 0;
  for (const Solution& solution : path_results_[0].solutions)
    max_error = max_with_nan(max_error, solution.kkt_error);
  return max_error;
}

void LossSearch::relax_solutions() {
  const Relaxation relaxation = problem_.options.relaxation;
  const bool has_l1_term = path_results_[0].solutions[0].lambda.l1 != 0;
  if (relaxation == Relaxation::kNever || !has_l1_term) return;

  std::vector<std::vector<Solution>> refits = compute_refits();
  Index count = result_.alphas.size();
  for (const auto& solutions : refits) count = std::min(count, std::ssize(solutions));
  if (count == 0) {
    has_relaxation_failed_ = relaxation == Relaxation::kAlways;
    return;
  }
  SelectionResult selection = select_refit(refits, count);
  const bool is_better = selection.get_best_value() < result_.selection.get_best_value();
  if (relaxation == Relaxation::kIfBetter && !is_better) return;

  for (std::size_t path = 0; path < refits.size(); ++path) {
    refits[path].resize(count);
    path_results_[path].solutions = std::move(refits[path]);
  }
  result_.alphas.conservativeResize(count);
  result_.selection = std::move(selection);
  is_relaxed_ = true;
}

// By path. Each ends before its first point that cannot be refitted.
std::vector<std::vector<Solution>> LossSearch::compute_refits() {
  const bool is_optional = problem_.options.relaxation == Relaxation::kIfBetter;
  const RelaxationOptions& limits = problem_.options.relaxation_limits;
  Index count = result_.alphas.size();
  if (is_optional)
    count = std::min(count, result_.selection.best_index + 1 + limits.points_past_best);

  std::vector<std::vector<Solution>> refits(path_results_.size());
  std::vector<SolverStatistics> statistics(path_results_.size());
  parallel_for(std::ssize(refits), [&](Index path) {
    SolverOptions options = get_solver_options(path);
    if (is_optional) options.max_iter = std::min(options.max_iter, limits.max_iter);
    const PathResult& result = path_results_[path];
    refits[path] = compute_relaxed_path(problem_.make_objective(path, result.penalty),
                                        std::span(result.solutions).first(count),
                                        problem_.count_events(path), options, statistics[path]);
  });
  for (const SolverStatistics& path_statistics : statistics) statistics_ += path_statistics;
  return refits;
}

SelectionResult LossSearch::select_refit(const std::vector<std::vector<Solution>>& paths,
                                         Index count) const {
  std::vector<std::vector<PointScore>> scores(paths.size());
  for (Index path = 0; path < std::ssize(paths); ++path) {
    for (const Solution& solution : paths[path])
      scores[path].push_back(problem_.score_solution(solution, path, criterion_));
  }
  return criterion_.select_point({scores.begin(), scores.end()}, count);
}

}  // namespace fcr
