#pragma once

#include "linalg/secant_history.hpp"
#include "solver/breakpoint_walk.hpp"
#include "solver/hessian_approximation.hpp"

namespace fcr {

// The quasi-Newton model of the active-set Newton solver: a HessianApproximation over the free
// columns, corrected by L-BFGS. Vectors span the strong set, a list of columns that contains the
// free ones. A `slot` is a position in the strong set.
class QuasiNewtonModel {
 public:
  QuasiNewtonModel(SolverContext& context,
                   HessianApproximation::GetPenaltyCurvature get_penalty_curvature);

  const std::vector<int>& get_strong_set() const { return strong_set_; }
  // Returns -1 for a column that is not in the strong set.
  int get_slot(int column) const { return slots_[column]; }
  // Free columns that are not in `columns` become fixed.
  void set_strong_set(std::vector<int> columns);

  const HessianApproximation& get_hessian() const { return hessian_; }
  // By slot: whether the column is free.
  std::vector<bool> get_free_flags() const;
  void free_columns(Columns columns, VectorIn eta) { hessian_.append_columns(columns, eta); }
  // Fixes each free column for which should_fix(slot) is true.
  template <class Predicate>
  void fix_columns_if(const Predicate& should_fix) {
    const std::vector<int>& columns = hessian_.get_columns();
    for (Index position = std::ssize(columns) - 1; position >= 0; --position) {
      if (should_fix(slots_[columns[position]])) fix_column(position);
    }
  }

  // Minimizes the model from `coef`, where its gradient is `subgradient`, within `intervals`. Fixes
  // the columns that reach the end of their interval. Returns the new coefficients.
  Vector minimize_model(Vector coef, Vector subgradient, std::vector<Interval> intervals);

  // `gradient_change` includes the penalty's.
  void add_secant_pair(Vector step, Vector gradient_change);
  // Records a step that multiplied the KKT error by `contraction`.
  void record_step(double contraction) { hessian_.record_step(contraction); }
  void rebuild_hessian(VectorIn eta);

 private:
  std::vector<int> get_free_slots() const;
  void fix_column(Index position);
  void remove_from_secant_pairs(Index slot);

  const NewtonOptions& options_;
  HessianApproximation hessian_;
  SecantHistory<Vector> secants_;
  std::vector<int> strong_set_;
  std::vector<int> slots_;  // by column of the design
};

}  // namespace fcr
