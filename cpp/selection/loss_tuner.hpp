#pragma once

#include "data_checks/outliers.hpp"
#include "selection/loss_search.hpp"

namespace fcr {

// The outcome of tuning one fit.
struct TunedFit {
  // Of the selected search.
  Vector alphas;
  std::vector<Solution> path;  // on the full data
  SelectionResult selection;
  double max_kkt_error = 0;  // along that path, and any that it depends on
  bool converged = true;     // whether that search ended without a convergence failure
  bool is_relaxed = false;
  bool has_relaxation_failed = false;
  // The columns that neither the penalty nor a bound constrains at the selected solution.
  std::vector<int> unconstrained_columns;

  // Of all the searches.
  std::vector<ConvergenceFailure> failures;
  SolverStatistics statistics;
  std::optional<Outlier> outlier;

  const Solution& get_selected_solution() const { return path[selection.best_index]; }
};

// The problem and the searches of one fit, across an estimator's stages.
class LossTuner {
 public:
  LossTuner(const FitContext& context, const LossFitInput& input, Matrix std_devs, VectorIn means);

  // Pass the result to run_stage.
  LossSearch* add_search(SearchSpec spec);
  // Moves the path out of the search that the estimator selected, and calls input.on_tuned.
  TunedFit finish_fit(LossSearch& selected) const;

  const LossProblem problem;

 private:
  const LossFitInput& input_;
  std::vector<std::unique_ptr<LossSearch>> searches_;
};

using LossTuners = std::vector<std::unique_ptr<LossTuner>>;

// Splits `inputs` into batches that gain from sharing passes over X, and calls tune_batch for each,
// possibly in parallel. tuners[k] is for inputs[first + k].
void for_each_tuner_batch(const Design& design, std::span<const LossFitInput> inputs,
                          const TuningOptions& options,
                          const std::function<void(Index first, const LossTuners&)>& tune_batch);

}  // namespace fcr
