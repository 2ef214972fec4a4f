#pragma once

#include "models/buckley_james/problem.hpp"

namespace fcr::buckley_james {

// The penalty on each column of the design, under one vector of row weights.
struct BarColumnPenalties {
  BarColumnPenalties(const BarProblem& problem, const WeightedResponse& response,
                     VectorIn column_std_devs);

  BarPenalty make_penalty(double alpha) const;
  // Null for a column that forms a block alone.
  const BarGroup* get_group(int column) const {
    return column_groups.empty() ? nullptr : column_groups[column];
  }
  // The unpenalized columns, then the penalized ones.
  std::vector<int> get_usable_columns() const;

  Vector std_devs;
  // Infinite for an excluded column: one that is constant, a redundant duplicate, or aliased within
  // its group. Each column of a group has the sum of the group's factors.
  Vector factors;
  Vector ridge_factors;
  Vector ridges;  // options.ridge * ridge_factors
  std::vector<int> unpenalized_columns;
  std::vector<int> penalized_columns;
  double min_positive_factor = kInfinity;
  std::vector<std::unique_ptr<BarGroup>> groups;
  std::vector<const BarGroup*> column_groups;  // empty if there are no groups
  BarAlgorithm algorithm;

 private:
  void add_group(const Design& design, const WeightedResponse& response, std::vector<int> columns);
};

}  // namespace fcr::buckley_james
