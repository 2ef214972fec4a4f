#include "models/buckley_james/bar_solver.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "models/buckley_james/ridge_start.hpp"

namespace fcr::buckley_james {
namespace {

Coefficients make_zero_coefficients(Columns columns) {
  return {{columns.begin(), columns.end()}, Vector::Zero(std::ssize(columns))};
}

SolveStatus to_solve_status(bool has_converged) {
  return has_converged ? SolveStatus::kConverged : SolveStatus::kNotConverged;
}

// Turnbull's imputation has large discontinuities, so float32 rounding, and hence the order of the
// rows, could change the path. Its cost also dominates that of float64 products.
const Design& select_product_design(const BarProblem& problem, const WeightedResponse& response) {
  const bool is_one_sided = find_censored_side(response.intervals) != 0;
  return is_one_sided ? problem.float32_design : problem.design;
}

void append_zero_block(ImputedFit& fit, const BarScreening::CandidateBlock& block) {
  const Index block_size = std::ssize(block.columns);
  fit.columns.insert(fit.columns.end(), block.columns.begin(), block.columns.end());
  fit.values.conservativeResize(std::ssize(fit.columns));
  fit.values.tail(block_size).setZero();
  fit.negative_gradient.conservativeResize(std::ssize(fit.columns));
  fit.negative_gradient.tail(block_size) = block.negative_gradient;
}

}  // namespace

BarSolver::BarSolver(const BarProblem& problem, VectorIn frequencies, VectorIn std_devs)
    : problem(problem),
      weighted_response(problem.response, frequencies),
      penalties(problem, weighted_response, std_devs),
      iteration_(problem.design, select_product_design(problem, weighted_response),
                 weighted_response, problem.options.max_steps),
      screening_(problem, weighted_response, penalties),
      deviance_(weighted_response) {
  const Index row_count = (frequencies.array() > 0).count();
  const Index residual_df = row_count - 1 - std::ssize(penalties.unpenalized_columns);
  size_limit_ = std::min(residual_df, problem.size_penalties.size() - 1);
}

ImputedFit BarSolver::fit_null_model() {
  ImputedFit fit = make_imputed_fit(make_zero_coefficients(penalties.unpenalized_columns));
  iteration_.solve_fixed_point(fit, BarPenalty{}, problem.options.active_set.path_tolerance);
  return fit;
}

ImputedFit BarSolver::make_imputed_fit(const Coefficients& model) {
  return iteration_.make_imputed_fit(model, problem.options.active_set.path_tolerance);
}

// Secant steps across the large discontinuities of Turnbull's imputation amplify rounding error.
// Along a path of warm starts it would grow to the path tolerance, so that the order of the rows or
// columns could change the supports. The spacing is a power of 2 times a constant of the data, so
// that it has no such error itself.
void BarSolver::round_warm_start(ImputedFit& fit) {
  constexpr double kMaxSpacingInStdErrors = 0.1;
  if (fit.columns.empty() || find_censored_side(weighted_response.intervals) != 0) return;
  const double unit = problem.response.std_dev;
  const double max_spacing = kMaxSpacingInStdErrors * iteration_.compute_std_error(fit);
  if (!(unit > 0 && max_spacing > 0)) return;
  const double spacing = std::ldexp(unit, std::ilogb(max_spacing / unit));
  iteration_.restart(problem.design);
  fit = make_imputed_fit({fit.columns, (fit.values / spacing).array().round() * spacing});
}

SolveStatus BarSolver::solve_at_alpha(ImputedFit& fit, double alpha) {
  round_warm_start(fit);
  return run_active_set_iteration(fit, make_active_set_state(fit, alpha, size_limit_));
}

ActiveSetState BarSolver::make_active_set_state(const ImputedFit& fit, double alpha,
                                                Index max_size) const {
  const BarActiveSetOptions& options = problem.options.active_set;
  const double entry_threshold = 2 * std::sqrt(alpha) / iteration_.compute_std_error(fit);
  const double tolerance =
      std::max(options.path_tolerance, options.path_tolerance_per_threshold * entry_threshold);
  return {alpha, max_size, tolerance};
}

std::optional<SolveStatus> BarSolver::run_active_set_step(ImputedFit& fit, ActiveSetState& state) {
  if (state.alpha == 0) {
    if (std::ssize(penalties.penalized_columns) > state.max_size) return SolveStatus::kTooLarge;
    fit = make_imputed_fit(make_zero_coefficients(penalties.get_usable_columns()));
    return solve_on_support(fit, 0, state.tolerance);
  }
  if (penalties.algorithm == BarAlgorithm::kCoordinate) return expand_active_set(fit, state);
  return solve_by_reweighting(fit, state);
}

ImputedFit BarSolver::solve_to_full_tolerance(PathPoint& point) {
  constexpr double kStartTolerance = 1;
  const double alpha = point.alpha;
  const double tolerance = problem.options.tolerance;
  iteration_.restart(problem.design);
  ImputedFit fit = make_imputed_fit(make_zero_coefficients(get_selected_columns(point)));
  if (alpha > 0) solve_on_support(fit, 0, kStartTolerance);
  const bool can_expand = alpha > 0 && penalties.algorithm == BarAlgorithm::kCoordinate;
  const SolveStatus status = can_expand
                                 ? run_active_set_iteration(fit, {alpha, size_limit_, tolerance})
                                 : solve_on_support(fit, alpha, tolerance);
  point = make_path_point(fit, alpha, status);
  return fit;
}

PathPoint BarSolver::make_path_point(const ImputedFit& fit, double alpha, SolveStatus status) {
  const auto [entry, is_new] = criterion_cache_.try_emplace(get_selected_columns(fit), kInfinity);
  if (is_new && count_penalized_columns(fit) <= size_limit_) {
    ImputedFit refit = fit;
    iteration_.solve_fixed_point(refit, BarPenalty{}, problem.options.active_set.path_tolerance);
    entry->second = deviance_.compute_profiled(refit) + compute_effective_size_penalty(fit);
  }
  return {fit, alpha, entry->second, iteration_.compute_std_error(fit),
          status == SolveStatus::kConverged};
}

SolveStatus BarSolver::solve_on_support(ImputedFit& fit, double alpha, double tolerance) {
  return to_solve_status(
      iteration_.solve_fixed_point(fit, penalties.make_penalty(alpha), tolerance));
}

SolveStatus BarSolver::run_active_set_iteration(ImputedFit& fit, ActiveSetState state) {
  while (true) {
    if (const auto status = run_active_set_step(fit, state)) return *status;
  }
}

std::optional<SolveStatus> BarSolver::expand_active_set(ImputedFit& fit, ActiveSetState& state) {
  const BarActiveSetOptions& options = problem.options.active_set;
  const std::size_t initial_size = fit.columns.size();
  const std::size_t max_count = options.base_candidate_count + initial_size;
  bool is_cycling = false;
  for (const auto& block : screening_.find_candidates(fit, state.alpha, max_count)) {
    const int entry_count = ++state.entry_counts[block.columns[0]];
    if (entry_count <= options.max_entries_per_block) {
      append_zero_block(fit, block);
      continue;
    }
    // The block stays out. That is still a solution if it is within tolerance of its threshold.
    const double violation =
        block.negative_gradient.norm() * (1 - std::sqrt(state.alpha / block.critical_alpha));
    if (violation > state.tolerance * iteration_.compute_std_error(fit)) is_cycling = true;
  }
  if (state.has_converged.has_value() && fit.columns.size() == initial_size)
    return to_solve_status(*state.has_converged && !is_cycling);
  state.has_converged =
      solve_on_support(fit, state.alpha, state.tolerance) == SolveStatus::kConverged;
  if (count_penalized_columns(fit) > state.max_size) return SolveStatus::kTooLarge;
  return std::nullopt;
}

// Each iteration restarts from the ridge estimate on the latest imputation, until a support recurs.
SolveStatus BarSolver::solve_by_reweighting(ImputedFit& fit, const ActiveSetState& state) {
  std::set<std::vector<int>> visited_supports{get_selected_columns(fit)};
  std::optional<SolveStatus> status;
  while (visited_supports.size() <= problem.options.active_set.max_reweighted_supports) {
    const Coefficients model =
        solve_from_ridge_start(problem, weighted_response, penalties, iteration_, fit, state.alpha);
    if (count_penalized_columns(model) > state.max_size) return SolveStatus::kTooLarge;
    const bool is_new = visited_supports.insert(get_selected_columns(model)).second;
    if (is_new || !status) {
      fit = make_imputed_fit(model);
      status = solve_on_support(fit, state.alpha, state.tolerance);
    }
    if (!is_new) return *status;
  }
  return SolveStatus::kNotConverged;
}

// Under a ridge, the size is the effective degrees of freedom, between whose integer values the
// penalty is interpolated. Counting columns would penalize the correlated sets that a ridge keeps.
double BarSolver::compute_effective_size_penalty(const Coefficients& model) {
  const Vector& size_penalties = problem.size_penalties;
  const Index size = count_penalized_columns(model);
  if (problem.options.ridge == 0 || size == 0) return size_penalties[size];
  const double df_reduction = iteration_.make_subproblem(model.columns, penalties.make_penalty(0))
                                  .compute_ridge_df_reduction();
  const double df = std::clamp<double>(size - df_reduction, 0, size);
  const Index ceiling = std::max<Index>(static_cast<Index>(std::ceil(df)), 1);
  return std::lerp(size_penalties[ceiling], size_penalties[ceiling - 1], ceiling - df);
}

}  // namespace fcr::buckley_james
