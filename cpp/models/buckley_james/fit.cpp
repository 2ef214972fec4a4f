#include "models/buckley_james/fit.hpp"

#include "models/buckley_james/search.hpp"
#include "path/batched_gradient.hpp"
#include "selection/stage.hpp"

namespace fcr::buckley_james {
namespace {

using BarSearches = std::vector<std::unique_ptr<BarSearch>>;

// Runs one search for each input.
BarSearches run_bar_stage(const Design& design, const Design& float32_design,
                          const BarOptions& options,
                          const std::vector<const BarFitInput*>& inputs) {
  std::vector<const Folds*> folds;
  for (const BarFitInput* input : inputs) folds.push_back(&input->folds);
  std::vector<Matrix> std_devs = compute_path_std_devs(design, folds, options.criterion);
  const char* label = uses_cross_validation(options.criterion) ? "Cross-validating" : "Fitting";
  BarSearches searches(inputs.size());
  run_stage(design, label, std::ssize(inputs), [&](Index fit) -> SearchList {
    searches[fit] = std::make_unique<BarSearch>(design, float32_design, options, *inputs[fit],
                                                std::move(std_devs[fit]));
    return {searches[fit].get()};
  });
  return searches;
}

Index get_selected_size(const BarSearch& search) {
  return search.get_model_size(search.get_result().selection.best_index);
}

// The extended BIC is reliable for strong effects and for pure noise, but misses many weak effects.
bool is_inconclusive(const BarSearch& search, Index column_count,
                     const AutoCriterionOptions& options) {
  if (search.get_result().alphas.size() <= 1) return false;
  if (const Index size = search.get_ebic_size(); size > 0) {
    return search.compute_criterion_gain() <
           options.conclusive_gain + options.conclusive_gain_per_variable * size;
  }
  const bool is_narrow = column_count <= options.narrow_column_count;
  return search.get_signal_score() >
         (is_narrow ? options.max_null_signal_if_narrow : options.max_null_signal);
}

// Of two cross-validated searches, returns the one whose selection beats every model of `plain` up
// to `ebic_size` variables, or null if neither does.
BarSearch* find_better_than_ebic(BarSearch& plain, BarSearch& with_ridge, Index ebic_size,
                                 const AutoCriterionOptions& options) {
  const SelectionResult& plain_selection = plain.get_result().selection;
  const SelectionResult& ridge_selection = with_ridge.get_result().selection;
  const Index point_count = plain_selection.mean.size();
  if (point_count == 0 || ridge_selection.mean.size() == 0) return nullptr;

  Index small_count = 1;
  while (small_count < point_count && plain.get_model_size(small_count) <= ebic_size) ++small_count;
  SelectionResult baseline = plain_selection;
  baseline.best_index = find_minimum_index(plain_selection.mean.head(small_count));

  if (plain_selection.get_best_value() < ridge_selection.get_best_value() &&
      is_significantly_better(plain_selection, baseline, options.min_improvement_without_ridge))
    return &plain;
  if (get_selected_size(with_ridge) > ebic_size &&
      ridge_selection.get_best_value() < baseline.get_best_value())
    return &with_ridge;
  return nullptr;
}

// The second stage of Criterion::kAuto. It cross-validates the inconclusive fits with and without a
// ridge, and replaces the results that it improves on.
void cross_validate_inconclusive(const Design& design, const Design& float32_design,
                                 const BarOptions& options, std::span<const BarFitInput> inputs,
                                 const BarSearches& ebic_searches,
                                 std::span<BarFitResult> results) {
  const AutoCriterionOptions& auto_options = options.auto_criterion;
  std::vector<Index> fit_indices;
  std::vector<const BarFitInput*> inconclusive_inputs;
  for (Index fit = 0; fit < std::ssize(inputs); ++fit) {
    if (inputs[fit].folds.get_count() == 0) continue;
    if (!is_inconclusive(*ebic_searches[fit], design.get_column_count(), auto_options)) continue;
    fit_indices.push_back(fit);
    inconclusive_inputs.push_back(&inputs[fit]);
  }
  if (fit_indices.empty()) return;

  BarOptions plain_options = options;
  plain_options.criterion = Criterion::kCv;
  BarOptions ridge_options = plain_options;
  if (options.ridge == 0 && !options.alphas) {
    const bool is_wide = design.get_column_count() > design.get_row_count();
    ridge_options.ridge =
        is_wide ? auto_options.candidate_ridge_if_wide : auto_options.candidate_ridge;
  }
  const auto plain = run_bar_stage(design, float32_design, plain_options, inconclusive_inputs);
  const auto with_ridge = run_bar_stage(design, float32_design, ridge_options, inconclusive_inputs);
  parallel_for(std::ssize(fit_indices), [&](Index k) {
    const Index fit = fit_indices[k];
    const Index ebic_size = get_selected_size(*ebic_searches[fit]);
    BarSearch* better = find_better_than_ebic(*plain[k], *with_ridge[k], ebic_size, auto_options);
    if (better) results[fit] = better->make_fit_result();
  });
}

void fit_bar_batch(const Design& design, const Design& float32_design, const BarOptions& options,
                   std::span<const BarFitInput> inputs, std::span<BarFitResult> results) {
  std::vector<const BarFitInput*> all_inputs;
  for (const BarFitInput& input : inputs) all_inputs.push_back(&input);
  const BarSearches searches = run_bar_stage(design, float32_design, options, all_inputs);
  parallel_for(std::ssize(inputs),
               [&](Index fit) { results[fit] = searches[fit]->make_fit_result(); });
  if (options.criterion == Criterion::kAuto)
    cross_validate_inconclusive(design, float32_design, options, inputs, searches, results);
}

}  // namespace

std::vector<BarFitResult> fit_bar(const Design& design, std::span<const BarFitInput> inputs,
                                  const BarOptions& options) {
  const auto float32_design = design.make_float32_view();
  std::vector<BarFitResult> results(inputs.size());
  for_each_batch(design, std::ssize(inputs), [&](Index first, Index count) {
    std::vector<BarFitInput> batch;
    for (const BarFitInput& input : inputs.subspan(first, count))
      batch.push_back(apply_design_effect(design, options, input));
    fit_bar_batch(design, *float32_design, options, batch,
                  std::span(results).subspan(first, count));
  });
  return results;
}

}  // namespace fcr::buckley_james
