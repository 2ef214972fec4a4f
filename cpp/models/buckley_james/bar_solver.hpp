#pragma once

#include <map>

#include "models/buckley_james/deviance.hpp"
#include "models/buckley_james/screening.hpp"

namespace fcr::buckley_james {

// The solution at one alpha.
struct PathPoint : Coefficients {
  double alpha;
  double information_criterion;
  double std_error;
  bool converged;
};

enum class SolveStatus { kConverged, kNotConverged, kTooLarge };

// The state of the active-set iteration at one alpha, between two expansions.
struct ActiveSetState {
  double alpha;
  Index max_size;  // a model with more penalized columns gives SolveStatus::kTooLarge
  double tolerance;
  std::map<int, int> entry_counts = {};    // by a block's first column
  std::optional<bool> has_converged = {};  // on the current active set, once that has been solved
};

// Solves the BAR problem at any alpha, under the row weights of one path.
class BarSolver {
 public:
  // `frequencies` are row weights in units of one observation.
  BarSolver(const BarProblem& problem, VectorIn frequencies, VectorIn std_devs);

  // Fits the unpenalized columns alone.
  ImputedFit fit_null_model();
  ImputedFit make_imputed_fit(const Coefficients& model);

  // Rounds the coefficients to well within the path tolerance, if the censoring is two-sided.
  void round_warm_start(ImputedFit& fit);
  // Moves `fit` to the fixed point at `alpha`, to the path tolerance.
  SolveStatus solve_at_alpha(ImputedFit& fit, double alpha);
  // The same in steps, for a caller that supplies the passes over X between them. A step expands
  // the active set and solves on it, and the last one returns a status.
  ActiveSetState make_active_set_state(const ImputedFit& fit, double alpha, Index max_size) const;
  std::optional<SolveStatus> run_active_set_step(ImputedFit& fit, ActiveSetState& state);
  // Replaces `point` by the fixed point to options.tolerance. It starts from the refit of the
  // point's columns without the BAR term, so the result depends only on those columns and alpha.
  ImputedFit solve_to_full_tolerance(PathPoint& point);

  // The information criterion is that of the unpenalized refit of the selected columns.
  PathPoint make_path_point(const ImputedFit& fit, double alpha, SolveStatus status);
  // The information criterion without its penalty.
  double compute_deviance(const PathPoint& point) {
    return point.information_criterion - compute_effective_size_penalty(point);
  }

  Index count_penalized_columns(const Coefficients& model) const {
    return std::ssize(model.columns) - std::ssize(penalties.unpenalized_columns);
  }
  // The number of penalized columns that the rows can identify. It is negative if they cannot
  // identify the null model.
  Index get_size_limit() const { return size_limit_; }
  BuckleyJamesIteration& get_iteration() { return iteration_; }
  BarScreening& get_screening() { return screening_; }

  const BarProblem& problem;
  const WeightedResponse weighted_response;
  const BarColumnPenalties penalties;

 private:
  SolveStatus solve_on_support(ImputedFit& fit, double alpha, double tolerance);
  SolveStatus run_active_set_iteration(ImputedFit& fit, ActiveSetState state);
  std::optional<SolveStatus> expand_active_set(ImputedFit& fit, ActiveSetState& state);
  SolveStatus solve_by_reweighting(ImputedFit& fit, const ActiveSetState& state);
  double compute_effective_size_penalty(const Coefficients& model);

  BuckleyJamesIteration iteration_;
  BarScreening screening_;
  GaussianDeviance deviance_;
  std::map<std::vector<int>, double> criterion_cache_;  // by support
  Index size_limit_;
};

}  // namespace fcr::buckley_james
