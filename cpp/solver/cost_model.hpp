#pragma once

#include <algorithm>

#include "design/design.hpp"
#include "solver/options.hpp"

namespace fcr {

// Estimates the time of the solvers' operations, where k is a column count. No clock is read, so a
// fit takes the same steps on every run.
class CostModel {
 public:
  CostModel(const Design& design, const CostModelOptions& options)
      : options_(options),
        row_count_(design.get_row_count()),
        is_sparse_(design.get_column_cost() < row_count_),
        product_cost_(design.get_column_cost() *
                      (is_sparse_ ? options.sparse_value : options.dense_value)),
        lane_product_cost_(design.get_column_cost() * (is_sparse_ ? options.sparse_value_in_lanes
                                                                  : options.dense_value_in_lanes)) {
  }

  // Beyond this column count, a Cholesky factor is too large or slower than the alternatives.
  Index get_max_cholesky_size() const {
    return std::clamp<Index>(2 * row_count_, options_.min_column_limit, options_.max_column_limit);
  }
  // Coordinate descent has only a diagonal as its alternative, so its limit is higher.
  Index get_max_gram_size() const {
    return std::min(4 * get_max_cholesky_size(), options_.max_column_limit);
  }
  bool is_woodbury_allowed() const { return row_count_ <= options_.max_woodbury_rows; }
  // Whether the product with a column costs less than that column's overhead in an outer iteration.
  bool has_short_columns() const {
    return is_sparse_ && lane_product_cost_ < options_.column_in_lanes;
  }

  // The proximal Newton solver, in all lanes.

  // An outer iteration, without its sweeps.
  double estimate_iteration_cost(double active_count, double working_count) const {
    return lane_product_cost_ * (active_count + working_count) + options_.row * row_count_ +
           options_.column_in_lanes * active_count + options_.iteration;
  }
  // The number of active columns that doubles the cost of an outer iteration with none.
  Index get_loss_cost_in_columns() const {
    const double fixed_cost = estimate_iteration_cost(0, 0);
    return fixed_cost / (estimate_iteration_cost(1, 1) - fixed_cost);
  }
  double estimate_sweep_cost(double k, bool has_gram) const {
    const double coupling_cost = has_gram ? options_.dense_value_in_lanes * k : 0;
    return k * (coupling_cost + options_.coordinate);
  }
  // In one lane.
  double estimate_subspace_newton_cost(double k) const {
    return k * k * (options_.subspace_quadratic + k * options_.subspace_cubic) + options_.iteration;
  }
  // Extending a Gram matrix from old_count to k columns.
  double estimate_gram_cost(double old_count, double k) const {
    const double group_count = round_up(k - old_count, kLanes<float>) / kLanes<float>;
    return group_count *
           (options_.row * row_count_ + lane_product_cost_ * ((k + old_count) / 2 + kLanes<float>));
  }

  // The active-set Newton solver.

  // A step, without its linear solve.
  double estimate_newton_step_cost(double k) const {
    return 2 * product_cost_ * k + options_.row * row_count_ + options_.column * k +
           options_.iteration;
  }
  double estimate_cholesky_solve_cost(double k) const { return options_.dense_value * k * k; }
  double estimate_woodbury_solve_cost(double k) const {
    return 2 * product_cost_ * k + options_.dense_value * row_count_ * row_count_;
  }
  // Extending a model from old_count to k columns.
  double estimate_cholesky_update_cost(double old_count, double k) const {
    return estimate_gram_cost(old_count, k) +
           (k - old_count) * (k + old_count) * k * options_.cholesky_cubic;
  }
  double estimate_woodbury_update_cost(double old_count, double k) const {
    return (k - old_count) * options_.dense_value * row_count_ * row_count_;
  }

 private:
  CostModelOptions options_;
  double row_count_;
  bool is_sparse_;
  double product_cost_;       // of one column with one vector
  double lane_product_cost_;  // of one column with all lanes
};

}  // namespace fcr
