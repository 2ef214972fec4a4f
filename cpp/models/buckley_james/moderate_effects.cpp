#include "models/buckley_james/moderate_effects.hpp"

#include <algorithm>
#include <cmath>

namespace fcr::buckley_james {
namespace {

// The critical value of the likelihood ratio statistic for j = `block_count` added blocks with d =
// `column_count` columns. The extended BIC's term for the number of such sets, 2 log(p^j / j!), is
// a Bonferroni correction. A chi-squared quantile's square root grows as that of its degrees of
// freedom, which gives the correction for groups.
double compute_critical_gain(double block_count, double column_count, double candidate_count,
                             const AutoCriterionOptions& options) {
  const double log_set_count =
      compute_size_penalty(Criterion::kEbic, block_count, /*sample_size=*/1, candidate_count) / 2;
  const double singleton_gain = 2 * (log_set_count - std::log(options.extension_level));
  return std::pow(std::sqrt(singleton_gain) + std::sqrt(column_count) - std::sqrt(block_count), 2);
}

}  // namespace

Index find_significant_extension(BarSolver& solver, const std::vector<PathPoint>& points,
                                 Index selected_index) {
  const BarOptions& options = solver.problem.options;
  const WeightedResponse& response = solver.weighted_response;
  const double informative_weight = response.total_weight * response.get_informative_fraction();
  const double candidate_count = count_blocks(solver.penalties.penalized_columns, options.groups);
  const std::vector<int> selected_columns = get_selected_columns(points[selected_index]);
  const double selected_deviance = solver.compute_deviance(points[selected_index]);

  Index best_index = selected_index;
  double best_ratio = 1;
  for (Index index = selected_index + 1; index < std::ssize(points); ++index) {
    const PathPoint& point = points[index];
    if (point.columns.size() <= selected_columns.size()) continue;
    std::vector<int> added_columns;
    std::ranges::set_difference(get_selected_columns(point), selected_columns,
                                std::back_inserter(added_columns));
    const double critical_gain =
        compute_small_sample_factor(informative_weight, point.columns.size() + 2) *
        compute_critical_gain(count_blocks(added_columns, options.groups), added_columns.size(),
                              candidate_count, options.auto_criterion);
    const double ratio = (selected_deviance - solver.compute_deviance(point)) / critical_gain;
    // Of equal supports, that of the smallest alpha is shrunk the least.
    if (ratio >= best_ratio) {
      best_ratio = ratio;
      best_index = index;
    }
  }
  return best_index;
}

}  // namespace fcr::buckley_james
