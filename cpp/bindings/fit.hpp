#pragma once

#include "data_checks/outliers.hpp"
#include "design/design.hpp"
#include "linalg/aliasing.hpp"
#include "selection/criteria.hpp"

namespace fcr {

// What Python receives from every model's fit. Coefficients are in the units of X.
struct FitResult {
  // Appends a row to the path. A coefficient at one of its bounds, if there are any, becomes
  // exactly that bound.
  void add_path_point(const Design& design, const Coefficients& coef, const Vector& lower = {},
                      const Vector& upper = {});

  Vector alphas;
  SelectionResult selection;

  // The path, alphas by columns, in CSR format.
  std::vector<double> values;
  std::vector<int> columns;
  std::vector<int> row_starts = {0};

  Index iteration_count = 0;
  bool converged = false;
  std::optional<Outlier> outlier;
  NonIdentifiable non_identifiable;
};

}  // namespace fcr
