#pragma once

#include "solver/context.hpp"
#include "solver/hessian_model.hpp"
#include "solver/hessian_refresh_policy.hpp"

namespace fcr {

// The Hessian of the objective among the free coefficients of the active-set Newton solver. It is
// exact at an earlier point, or only a diagonal; the cost model chooses the representation.
class HessianApproximation {
 public:
  // Returns the penalty's curvature for each of some columns.
  using GetPenaltyCurvature = std::function<Vector(Columns)>;

  HessianApproximation(SolverContext& context, GetPenaltyCurvature get_penalty_curvature)
      : context_(context),
        get_penalty_curvature_(std::move(get_penalty_curvature)),
        refresh_policy_(context.options.newton.refresh) {}

  const std::vector<int>& get_columns() const { return columns_; }
  // `eta` is the current point, at which any rebuild takes place.
  void append_columns(Columns columns, VectorIn eta);
  void remove_column(Index position);
  // v is in the order of get_columns().
  Vector apply_inverse(VectorIn v) const;

  bool is_diagonal() const { return form_ == Form::kDiagonal; }
  // Whether it is a full matrix, and every step since it was built has converged fast.
  bool is_current() const { return !is_diagonal() && !refresh_policy_.has_excess_cost(); }

  // Rescales a diagonal from a step s: `gradient_change` is y, and `curvature` is s'y.
  void update_diagonal_scale(const Vector& gradient_change, double curvature);
  // Records a step that multiplied the KKT error by `contraction`.
  void record_step(double contraction) {
    refresh_policy_.record_iteration(contraction, estimate_step_cost());
  }
  bool should_rebuild() const;
  void rebuild_model(VectorIn eta) { build_model(select_form(), eta); }

 private:
  enum class Form { kDiagonal, kCholesky, kWoodbury };

  Form select_form() const;
  double estimate_step_cost() const;
  double estimate_update_cost(Form form, Index old_count) const;
  void build_model(Form form, VectorIn eta);
  void extend_model(Index old_count, VectorIn eta);

  SolverContext& context_;
  GetPenaltyCurvature get_penalty_curvature_;
  HessianRefreshPolicy refresh_policy_;

  std::vector<int> columns_;
  Form form_ = Form::kDiagonal;
  std::unique_ptr<HessianModel> model_;
  Vector row_weights_;  // of a diagonal model
  double diagonal_scale_ = 1;
};

}  // namespace fcr
