#include "penalty/broken_adaptive_ridge.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/job.hpp"

namespace fcr {
namespace {

// The caller's outer iteration continues from an unconverged result.
constexpr int kMaxBarIterations = 1000;

// With the other blocks fixed, let u be a block's estimate without the BAR term. Its fixed points
// are 0 and s u, where s^2 - s + lambda / |u|^2 = 0. Returns the larger root, which is the stable
// one, or 0 if there is none.
double compute_bar_shrinkage(double squared_norm, double lambda) {
  if (!(squared_norm > 4 * lambda)) return 0;
  return (1 + std::sqrt(1 - 4 * lambda / squared_norm)) / 2;
}

// The approximate cost of one reweighted ridge solve, in coordinate sweeps.
Index estimate_ridge_solve_cost(Index column_count) { return 10 + column_count / 4; }

}  // namespace

struct BarSubproblem::SweepState {
  Vector coef;
  Vector negative_gradient;       // t - G b
  double max_squared_change = 0;  // of the fitted values, over the steps of this sweep
  bool has_support_changed = true;
};

struct BarSubproblem::GroupEstimate {
  Vector values;
  double squared_norm;
};

BarSubproblem::BarSubproblem(Matrix gram, Columns columns, const BarPenalty& penalty)
    : gram_(std::move(gram)),
      lambdas_(columns.size()),
      ridges_(columns.size()),
      algorithm_(penalty.algorithm),
      blocks_(columns.size()) {
  for (Index index = 0; index < lambdas_.size(); ++index) {
    lambdas_[index] = penalty.get_lambda(columns[index]);
    ridges_[index] = penalty.get_ridge(columns[index]);
    const BarGroup* group = penalty.get_group(columns[index]);
    if (!group || lambdas_[index] == 0 || blocks_[index].group) continue;
    Block block{{}, group};
    for (const int j : group->columns)
      block.indices.push_back(std::ranges::find(columns, j) - columns.begin());
    for (const int member : block.indices) blocks_[member] = block;
  }
}

bool BarSubproblem::is_selected(const Vector& coef, Index index) const {
  return lambdas_[index] == 0 || coef[index] != 0 ||
         std::ranges::any_of(blocks_[index].indices, [&](int k) { return coef[k] != 0; });
}

Vector BarSubproblem::solve(const Vector& target, Vector coef, double tolerance) {
  if (!(lambdas_.array() > 0).any()) {
    if (!ridge_factor_) ridge_factor_ = factorize_ridge_system();
    return ridge_factor_->solve(target);
  }
  if (algorithm_ == BarAlgorithm::kCoordinate)
    return solve_by_coordinate_descent(target, std::move(coef), tolerance);
  return solve_by_reweighting(target, std::move(coef), tolerance);
}

double BarSubproblem::compute_ridge_df_reduction() const {
  const Cholesky<double> factor = factorize_ridge_system();
  double trace = 0;
  for (Index index = 0; index < ridges_.size(); ++index) {
    check_cancelled();
    trace += ridges_[index] * factor.solve(Vector::Unit(ridges_.size(), index))[index];
  }
  return trace;
}

// |b_B|^2 for the block B that contains column `index`.
double BarSubproblem::compute_squared_norm(const Vector& coef, Index index) const {
  const Block& block = blocks_[index];
  if (!block.group) return coef[index] * coef[index] * (gram_(index, index) + ridges_[index]);
  const Vector values = gather_values(coef, block.indices);
  return values.dot(block.group->metric * values);
}

Cholesky<double> BarSubproblem::factorize_ridge_system() const {
  return Cholesky<double>(gram_ + Matrix(ridges_.asDiagonal()));
}

Vector BarSubproblem::solve_by_reweighting(const Vector& target, Vector coef,
                                           double tolerance) const {
  const Eigen::ArrayXd std_devs = gram_.diagonal().array().sqrt();
  const double gradient_bound = (target.array().abs() / std_devs).maxCoeff();
  for (int iteration = 0; iteration < kMaxBarIterations; ++iteration) {
    check_cancelled();
    const Vector solution = solve_reweighted_ridge(target, coef);
    Vector next = solution;
    bool has_unstable_block = false;
    for (Index index = 0; index < next.size(); ++index) {
      const double squared_norm = compute_squared_norm(solution, index);
      if (is_vanishing_block(std::sqrt(squared_norm), gradient_bound, lambdas_[index]))
        next[index] = 0;
      // A stable fixed point has |b_B|^2 >= lambda, so a smaller block is still converging to 0.
      if (next[index] != 0 && squared_norm < lambdas_[index]) has_unstable_block = true;
    }
    const double max_change = ((next - coef).array() * std_devs).abs().maxCoeff();
    coef = std::move(next);
    if (!(max_change > tolerance) && !has_unstable_block) break;
  }
  return coef;
}

// One step of the defining iteration: solves (G + R + W) b = t on the selected columns, where W is
// block diagonal with blocks lambda_B N_B / |coef_B|^2.
Vector BarSubproblem::solve_reweighted_ridge(const Vector& target, const Vector& coef) const {
  std::vector<int> selected;
  std::vector<int> system_rows(coef.size());
  for (int index = 0; index < coef.size(); ++index) {
    system_rows[index] = std::ssize(selected);
    if (is_selected(coef, index)) selected.push_back(index);
  }
  const Index count = std::ssize(selected);
  Matrix system = Matrix::NullaryExpr(
      count, count, [&](Index i, Index j) { return gram_(selected[i], selected[j]); });
  for (const int index : selected) {
    const auto& [indices, group] = blocks_[index];
    double diagonal_term = ridges_[index];
    if (!group && lambdas_[index] > 0)
      diagonal_term += lambdas_[index] / (coef[index] * coef[index]);
    system(system_rows[index], system_rows[index]) += diagonal_term;
    if (!group || indices[0] != index) continue;
    const double weight = lambdas_[index] / compute_squared_norm(coef, index);
    for (Index j = 0; j < std::ssize(indices); ++j) {
      for (Index i = 0; i < std::ssize(indices); ++i)
        system(system_rows[indices[i]], system_rows[indices[j]]) += weight * group->metric(i, j);
    }
  }
  const Vector solution = Cholesky<double>(system).solve(gather_values(target, selected));
  Vector next = Vector::Zero(coef.size());
  for (Index i = 0; i < count; ++i) next[selected[i]] = solution[i];
  return next;
}

// Moves each block in turn to its fixed point, with the other blocks held constant.
Vector BarSubproblem::solve_by_coordinate_descent(const Vector& target, Vector coef,
                                                  double tolerance) const {
  Vector negative_gradient = target - gram_ * coef;
  SweepState state{std::move(coef), std::move(negative_gradient)};
  const Index ridge_solve_period = estimate_ridge_solve_cost(lambdas_.size());
  std::vector<int> order;
  for (int sweep = 1; sweep <= kMaxBarIterations; ++sweep) {
    if (state.has_support_changed) order = compute_sweep_order(state);
    state.has_support_changed = false;
    state.max_squared_change = 0;
    for (const int index : order) update_block(state, index);
    if (!(state.max_squared_change > tolerance * tolerance)) break;
    // Sweeps converge slowly on correlated columns, which a ridge solve updates jointly.
    if (sweep % ridge_solve_period == 0 && !state.has_support_changed) {
      state.coef = solve_reweighted_ridge(target, state.coef);
      state.negative_gradient = target - gram_ * state.coef;
    }
    check_cancelled();
  }
  return std::move(state.coef);
}

// Returns the first index of each block: selected blocks first, and within each class by descending
// |u|^2 / lambda. The fixed point depends on this order, so the order of the columns must not.
std::vector<int> BarSubproblem::compute_sweep_order(const SweepState& state) const {
  struct SortKey {
    bool is_unselected;
    double negative_score;
    int index;
    auto operator<=>(const SortKey&) const = default;
  };
  std::vector<SortKey> keys;
  keys.reserve(blocks_.size());
  for (int index = 0; index < lambdas_.size(); ++index) {
    const auto& [indices, group] = blocks_[index];
    if (group && indices[0] != index) continue;
    const double variance = gram_(index, index);
    const double linear_term = state.negative_gradient[index] + variance * state.coef[index];
    const double squared_norm = group ? compute_group_estimate(state, index).squared_norm
                                      : linear_term * linear_term / variance;
    const bool has_score = lambdas_[index] > 0 && !std::isnan(squared_norm);
    const double score = has_score ? squared_norm / lambdas_[index] : kInfinity;
    keys.push_back({!is_selected(state.coef, index), -score, index});
  }
  std::ranges::sort(keys, std::less());
  std::vector<int> order(keys.size());
  std::ranges::transform(keys, order.begin(), &SortKey::index);
  return order;
}

// u = b_B + N^-1 (t - G b - R b)_B, for the group that contains column `index`. The metric N
// majorizes the group's block of G + R, and using it instead leaves the fixed points unchanged.
BarSubproblem::GroupEstimate BarSubproblem::compute_group_estimate(const SweepState& state,
                                                                   int index) const {
  const auto& [indices, group] = blocks_[index];
  const Vector values = gather_values(state.coef, indices);
  const Vector linear_term = gather_values(state.negative_gradient, indices) -
                             gather_values(ridges_, indices).cwiseProduct(values) +
                             group->metric * values;
  Vector estimate = group->metric_factor.solve(linear_term);
  const double squared_norm = estimate.dot(linear_term);
  return {std::move(estimate), squared_norm};
}

void BarSubproblem::set_coefficient(SweepState& state, int index, double value) const {
  const double change = value - state.coef[index];
  if (change == 0) return;
  if (value == 0 || state.coef[index] == 0) state.has_support_changed = true;
  state.negative_gradient -= change * gram_.col(index);
  state.coef[index] = value;
  state.max_squared_change =
      std::max(state.max_squared_change, change * change * gram_(index, index));
}

void BarSubproblem::update_block(SweepState& state, int index) const {
  const Block& block = blocks_[index];
  if (block.group) {
    const GroupEstimate estimate = compute_group_estimate(state, index);
    const double shrinkage = compute_bar_shrinkage(estimate.squared_norm, lambdas_[index]);
    for (Index k = 0; k < estimate.values.size(); ++k)
      set_coefficient(state, block.indices[k], shrinkage * estimate.values[k]);
    return;
  }
  const double variance = gram_(index, index);
  const double linear_term = state.negative_gradient[index] + variance * state.coef[index];
  const double estimate = linear_term / (variance + ridges_[index]);
  const double shrinkage = compute_bar_shrinkage(linear_term * estimate, lambdas_[index]);
  set_coefficient(state, index, shrinkage > 0 ? shrinkage * estimate : 0);
}

}  // namespace fcr
