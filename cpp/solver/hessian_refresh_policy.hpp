#pragma once

#include <algorithm>
#include <cmath>

#include "solver/options.hpp"

namespace fcr {

// Decides when a cached Hessian is extended and when it is rebuilt. A rebuild is due once slow
// convergence has cost as much as the rebuild would (a break-even rule).
class HessianRefreshPolicy {
 public:
  explicit HessianRefreshPolicy(const HessianRefreshOptions& options)
      : options_(options), update_budget_(options.initial_update_budget) {}

  // Whether to add columns to a full matrix at `update_cost`, rather than use a diagonal.
  bool is_update_affordable(double update_cost, double iteration_cost) const {
    return update_cost < update_budget_ * iteration_cost;
  }
  void increase_update_budget() { update_budget_ *= options_.budget_growth_factor; }

  // Records an iteration that multiplied the KKT error by `contraction`. With a current Hessian,
  // that progress would have taken log(contraction) / log(ideal_contraction) iterations.
  void record_iteration(double contraction, double iteration_cost) {
    const double progress = std::log(contraction) / std::log(options_.ideal_contraction);
    excess_cost_ += (1 - std::clamp(progress, 0.0, 1.0)) * iteration_cost;
  }
  void record_rebuild() { excess_cost_ = 0; }

  bool has_excess_cost() const { return excess_cost_ != 0; }
  bool should_rebuild(double rebuild_cost) const { return excess_cost_ > rebuild_cost; }
  // The nominal rebuild cost of a diagonal that has no better successor.
  double get_diagonal_cost(double iteration_cost) const {
    return options_.diagonal_refresh_cost * iteration_cost;
  }

 private:
  HessianRefreshOptions options_;
  double update_budget_;
  double excess_cost_ = 0;  // since the last rebuild
};

}  // namespace fcr
