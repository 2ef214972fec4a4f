#include "models/buckley_james/stopping_rule.hpp"

#include <algorithm>
#include <cmath>

#include "penalty/blocks.hpp"

namespace fcr::buckley_james {
namespace {

double count_informative_rows(const BarSolver& solver) {
  const WeightedResponse& response = solver.weighted_response;
  return response.total_weight * response.get_informative_fraction();
}

// Larger models are expensive to solve, and in practice never selected.
Index compute_useful_size(const BarSolver& solver) {
  const double n = solver.weighted_response.total_weight;
  const double rows_per_variable = solver.problem.options.stopping.rows_per_variable;
  const double size = std::min(n / std::log(n), count_informative_rows(solver) / rows_per_variable);
  return static_cast<Index>(std::min<double>(std::max(1.0, size), solver.get_size_limit()));
}

// For Criterion::kSize.
std::optional<Index> get_fixed_max_size(const BarSolver& solver, const ImputedFit& fit) {
  const BarOptions& options = solver.problem.options;
  std::vector<int> columns = get_selected_columns(fit);
  std::erase_if(columns, [&](int j) { return solver.penalties.factors[j] == 0; });
  const bool is_full = columns.size() == solver.penalties.penalized_columns.size();
  if (is_full || count_blocks(columns, options.groups) >= options.max_selected) return std::nullopt;
  return solver.get_size_limit();
}

Index compute_size_threshold(const BarSolver& solver, const PathPoint& best_point) {
  const BarOptions& options = solver.problem.options;
  const auto [multiple, offset] = uses_cross_validation(options.criterion)
                                      ? options.stopping.size_threshold_if_cross_validated
                                      : options.stopping.size_threshold;
  return std::min(compute_useful_size(solver),
                  multiple * solver.count_penalized_columns(best_point) + offset);
}

}  // namespace

const PathPoint& find_best_point(const std::vector<PathPoint>& points) {
  return *std::ranges::min_element(points, {}, &PathPoint::information_criterion);
}

std::optional<Index> get_full_data_max_size(BarSolver& solver, const std::vector<PathPoint>& points,
                                            const ImputedFit& fit) {
  const Index size = solver.count_penalized_columns(fit);
  if (solver.problem.options.criterion == Criterion::kSize) return get_fixed_max_size(solver, fit);

  const BarStoppingOptions& options = solver.problem.options.stopping;
  const PathPoint& best_point = find_best_point(points);
  const double min_lambda = points.back().alpha * solver.penalties.min_positive_factor;
  if (min_lambda < options.min_alpha * best_point.std_error * best_point.std_error)
    return std::nullopt;

  const Index size_limit = solver.get_size_limit();
  const double informative_rows = count_informative_rows(solver);
  const bool may_be_dense = std::ssize(solver.penalties.penalized_columns) <= informative_rows;
  const Index dense_size =
      std::min<double>(size_limit, options.dense_size_fraction * informative_rows);
  if (size < compute_size_threshold(solver, best_point)) {
    const Index sparse_size =
        std::min(size_limit, options.max_size_multiple * compute_useful_size(solver));
    return may_be_dense ? std::max(dense_size, sparse_size) : sparse_size;
  }

  if (!may_be_dense || solver.penalties.algorithm != BarAlgorithm::kCoordinate) return std::nullopt;
  const bool is_improving = points.back().information_criterion == best_point.information_criterion;
  if (is_improving || solver.get_screening().compute_signal_ratio(fit) > options.dense_signal_ratio)
    return dense_size;
  return std::nullopt;
}

Index get_fold_max_size(const BarSolver& solver) {
  const Index multiple = solver.problem.options.stopping.max_size_multiple_in_folds;
  return std::min(solver.get_size_limit(), multiple * compute_useful_size(solver));
}

}  // namespace fcr::buckley_james
