#include "solver/hessian_approximation.hpp"

namespace fcr {

HessianApproximation::Form HessianApproximation::select_form() const {
  if (std::ssize(columns_) <= context_.costs.get_max_cholesky_size()) return Form::kCholesky;
  return context_.costs.is_woodbury_allowed() ? Form::kWoodbury : Form::kDiagonal;
}

double HessianApproximation::estimate_step_cost() const {
  const CostModel& costs = context_.costs;
  const double size = columns_.size();
  double cost = costs.estimate_newton_step_cost(size);
  if (form_ == Form::kCholesky) cost += costs.estimate_cholesky_solve_cost(size);
  if (form_ == Form::kWoodbury) cost += costs.estimate_woodbury_solve_cost(size);
  return cost;
}

// The cost of extending a model of this form from old_count columns to all of columns_.
double HessianApproximation::estimate_update_cost(Form form, Index old_count) const {
  const double size = columns_.size();
  if (form == Form::kDiagonal) return refresh_policy_.get_diagonal_cost(estimate_step_cost());
  if (form == Form::kWoodbury) return context_.costs.estimate_woodbury_update_cost(old_count, size);
  return context_.costs.estimate_cholesky_update_cost(old_count, size);
}

void HessianApproximation::append_columns(Columns columns, VectorIn eta) {
  const Index old_count = std::ssize(columns_);
  columns_.insert(columns_.end(), columns.begin(), columns.end());
  // Until the next rebuild, only a Cholesky factor changes its form, when it grows too large.
  const Form form = old_count > 0 && form_ != Form::kCholesky ? form_ : select_form();
  const bool is_extension = old_count > 0 && form == form_;
  if (is_extension && is_diagonal()) return extend_model(old_count, eta);

  const bool is_affordable = refresh_policy_.is_update_affordable(
      estimate_update_cost(form, is_extension ? old_count : 0), estimate_step_cost());
  if (!is_affordable) {
    if (!is_diagonal()) refresh_policy_.increase_update_budget();
    build_model(Form::kDiagonal, eta);
  } else if (is_extension) {
    extend_model(old_count, eta);
  } else {
    build_model(form, eta);
  }
}

void HessianApproximation::remove_column(Index position) {
  model_->remove_column(columns_, position);
  columns_.erase(columns_.begin() + position);
}

Vector HessianApproximation::apply_inverse(VectorIn v) const {
  return model_->apply_inverse(columns_, v) * (is_diagonal() ? diagonal_scale_ : 1);
}

// The scale is s'y / y'D^-1 y. Among correlated columns, an unscaled diagonal D gives steps that
// are far too long, and that stop at breakpoints which the Newton step would not reach.
void HessianApproximation::update_diagonal_scale(const Vector& gradient_change, double curvature) {
  if (!is_diagonal()) return;
  const double scale =
      curvature / gradient_change.dot(model_->apply_inverse(columns_, gradient_change));
  if (scale > 0) diagonal_scale_ = std::min(scale, context_.options.newton.max_diagonal_scale);
}

bool HessianApproximation::should_rebuild() const {
  return refresh_policy_.should_rebuild(estimate_update_cost(select_form(), 0));
}

void HessianApproximation::build_model(Form form, VectorIn eta) {
  const Design& design = context_.objective.float32_design;
  const Loss& loss = context_.objective.loss;
  model_.reset();  // frees the matrix before its replacement is allocated
  form_ = form;
  switch (form) {
    case Form::kDiagonal:
      model_ = make_diagonal_model(design, row_weights_);
      break;
    case Form::kCholesky:
      model_ = make_cholesky_model(design, loss.make_hessian_f32(eta));
      break;
    case Form::kWoodbury:
      model_ = make_woodbury_model(design, loss.make_hessian(eta));
      break;
  }
  if (!is_diagonal()) ++context_.statistics.rebuild_count;
  refresh_policy_.record_rebuild();
  extend_model(0, eta);
}

void HessianApproximation::extend_model(Index old_count, VectorIn eta) {
  if (is_diagonal()) row_weights_ = context_.objective.loss.compute_hessian_diagonal(eta);
  model_->append_columns(columns_, get_penalty_curvature_(Columns(columns_).subspan(old_count)));
}

}  // namespace fcr
