#include "solver/quasi_newton_model.hpp"

namespace fcr {

QuasiNewtonModel::QuasiNewtonModel(SolverContext& context,
                                   HessianApproximation::GetPenaltyCurvature get_penalty_curvature)
    : options_(context.options.newton),
      hessian_(context, std::move(get_penalty_curvature)),
      secants_(options_.secant_count),
      slots_(context.objective.design.get_column_count(), -1) {}

void QuasiNewtonModel::set_strong_set(std::vector<int> columns) {
  std::vector<int> old_slots;
  std::vector<bool> is_retained(strong_set_.size());
  for (const int j : columns) {
    old_slots.push_back(slots_[j]);
    if (slots_[j] >= 0) is_retained[slots_[j]] = true;
  }
  fix_columns_if([&](int slot) { return !is_retained[slot]; });

  const auto remap_vector = [&](const Vector& values) -> Vector {
    return Vector::NullaryExpr(std::ssize(old_slots), [&](Index slot) {
      return old_slots[slot] < 0 ? 0 : values[old_slots[slot]];
    });
  };
  for (auto& pair : secants_.get_pairs()) {
    pair.step = remap_vector(pair.step);
    pair.gradient_change = remap_vector(pair.gradient_change);
  }
  for (const int j : strong_set_) slots_[j] = -1;
  strong_set_ = std::move(columns);
  for (int slot = 0; slot < std::ssize(strong_set_); ++slot) slots_[strong_set_[slot]] = slot;
}

// In the order of the Hessian's columns.
std::vector<int> QuasiNewtonModel::get_free_slots() const {
  std::vector<int> slots = hessian_.get_columns();
  for (int& entry : slots) entry = slots_[entry];
  return slots;
}

std::vector<bool> QuasiNewtonModel::get_free_flags() const {
  std::vector<bool> is_free(strong_set_.size());
  for (const int j : hessian_.get_columns()) is_free[slots_[j]] = true;
  return is_free;
}

void QuasiNewtonModel::fix_column(Index position) {
  remove_from_secant_pairs(slots_[hessian_.get_columns()[position]]);
  hessian_.remove_column(position);
}

// Zeroes a fixed coordinate in each step, so that the corrections don't move it. A pair whose step
// depended much on that coordinate no longer satisfies the secant equation, and is discarded.
void QuasiNewtonModel::remove_from_secant_pairs(Index slot) {
  auto& pairs = secants_.get_pairs();
  for (auto pair = pairs.begin(); pair != pairs.end();) {
    const double component = std::exchange(pair->step[slot], 0);
    bool is_valid = true;
    if (component != 0) {
      pair->curvature -= component * pair->gradient_change[slot];
      is_valid = pair->curvature > 0 && component * component < options_.max_fixed_step_fraction *
                                                                    pair->step.squaredNorm();
    }
    pair = is_valid ? pair + 1 : pairs.erase(pair);
  }
}

Vector QuasiNewtonModel::minimize_model(Vector coef, Vector subgradient,
                                        std::vector<Interval> intervals) {
  BreakpointWalk walk(std::move(coef), std::move(subgradient), std::move(intervals),
                      get_free_slots());
  const std::vector<int>& free_slots = walk.get_free_indices();
  const auto apply_inverse_hessian = [&](Vector& v) {
    const Vector solution = hessian_.apply_inverse(gather_values(v, free_slots));
    v.setZero();
    for (Index k = 0; k < solution.size(); ++k) v[free_slots[k]] = solution[k];
  };
  Vector direction;
  for (int count = 0; !free_slots.empty(); ++count) {
    check_cancelled();
    direction = -walk.get_gradient();
    secants_.apply_inverse(direction, apply_inverse_hessian);
    double length = walk.compute_max_length(direction);
    // A long walk passes increasingly many breakpoints at once. The result is sure to be a descent
    // direction only for a diagonal model.
    if (hessian_.is_diagonal() && count >= options_.single_breakpoint_count) {
      length = std::min(1.0, length * (count - options_.single_breakpoint_count + 2));
    }
    walk.advance_point(direction, length, [&](Index position) { fix_column(position); });
    if (length == 1) break;
  }
  return walk.get_point();
}

void QuasiNewtonModel::add_secant_pair(Vector step, Vector gradient_change) {
  const double curvature = step.dot(gradient_change);
  hessian_.update_diagonal_scale(gather_values(gradient_change, get_free_slots()), curvature);
  // The coordinates that reached a breakpoint in this step are fixed already.
  const std::vector<bool> is_free = get_free_flags();
  std::vector<Index> fixed_slots;
  for (Index slot = 0; slot < step.size(); ++slot) {
    if (step[slot] != 0 && !is_free[slot]) fixed_slots.push_back(slot);
  }
  if (curvature > 0) secants_.add_pair({std::move(step), std::move(gradient_change), curvature});
  for (const Index slot : fixed_slots) remove_from_secant_pairs(slot);
}

void QuasiNewtonModel::rebuild_hessian(VectorIn eta) {
  hessian_.rebuild_model(eta);
  secants_.get_pairs().clear();
}

}  // namespace fcr
