#include "selection/loss_tuner.hpp"

#include "path/batched_gradient.hpp"

namespace fcr {
namespace {

std::vector<int> find_unconstrained_columns(const LossSearch& search, const Vector& factors) {
  const Solution& solution = search.get_selected_solution(0);
  Vector coef = Vector::Zero(factors.size());
  for (Index k = 0; k < solution.coef.values.size(); ++k)
    coef[solution.coef.columns[k]] = solution.coef.values[k];
  const bool has_zero_lambda = solution.lambda.l1 + solution.lambda.l2 == 0;
  const Penalty& penalty = *search.get_path(0).penalty;
  std::vector<int> columns;
  for (Index block = 0; block < penalty.get_blocks().get_count(); ++block) {
    for (const int j : penalty.get_blocks()[block]) {
      if (factors[j] > 0) {
        const bool is_outside_refit = search.is_relaxed() && coef[j] == 0;
        if (!has_zero_lambda || is_outside_refit) continue;
      }
      const ColumnPenalty column_penalty = penalty.get_column_penalty(block, j);
      if (column_penalty.lower < coef[j] && coef[j] < column_penalty.upper) columns.push_back(j);
    }
  }
  return columns;
}

}  // namespace

LossTuner::LossTuner(const FitContext& context, const LossFitInput& input, Matrix std_devs,
                     VectorIn means)
    : problem(context, input, std::move(std_devs), means), input_(input) {}

LossSearch* LossTuner::add_search(SearchSpec spec) {
  searches_.push_back(std::make_unique<LossSearch>(problem, std::move(spec)));
  return searches_.back().get();
}

TunedFit LossTuner::finish_fit(LossSearch& selected) const {
  TunedFit fit;
  fit.alphas = selected.get_result().alphas;
  fit.selection = selected.get_result().selection;
  fit.max_kkt_error = selected.compute_max_kkt_error();
  fit.converged = !selected.get_failure();
  fit.is_relaxed = selected.is_relaxed();
  fit.has_relaxation_failed = selected.has_relaxation_failed();
  fit.unconstrained_columns = find_unconstrained_columns(selected, problem.options.penalty.factors);
  fit.path = selected.take_full_data_solutions();
  for (const auto& search : searches_) {
    if (search->get_failure()) fit.failures.push_back(*search->get_failure());
    fit.statistics += search->get_statistics();
  }
  if (problem.has_shared_gram()) ++fit.statistics.rebuild_count;
  fit.outlier = find_outlier(problem.design, problem.folds.weights, problem.get_std_devs());
  if (input_.on_tuned) input_.on_tuned(fit);
  return fit;
}

void for_each_tuner_batch(const Design& design, std::span<const LossFitInput> inputs,
                          const TuningOptions& options,
                          const std::function<void(Index first, const LossTuners&)>& tune_batch) {
  const auto float32_design = design.make_float32_view();
  const FitContext context{
      design, *float32_design, options,
      std::make_shared<Blocks>(options.penalty.groups, options.penalty.factors)};
  for_each_batch(design, std::ssize(inputs), [&](Index first, Index count) {
    std::vector<const Folds*> folds;
    for (const LossFitInput& input : inputs.subspan(first, count)) folds.push_back(&input.folds);
    std::vector<Vector> means;
    std::vector<Matrix> std_devs = compute_path_std_devs(design, folds, options.criterion, &means);
    LossTuners tuners(count);
    parallel_for(count, [&](Index k) {
      tuners[k] =
          std::make_unique<LossTuner>(context, inputs[first + k], std::move(std_devs[k]), means[k]);
      means[k] = Vector();
    });
    tune_batch(first, tuners);
  });
}

}  // namespace fcr
