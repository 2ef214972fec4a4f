#pragma once

#include "data_checks/outliers.hpp"
#include "models/buckley_james/identifiability.hpp"
#include "models/buckley_james/problem.hpp"
#include "models/buckley_james/residual_distribution.hpp"

namespace fcr::buckley_james {

struct BarFitResult {
  Vector alphas;  // empty if the rows cannot identify even the first model
  std::vector<Coefficients> path;
  SelectionResult selection;
  int step_count = 0;  // imputations on the full data
  // Criterion::kAuto decides these two.
  double ridge = 0;
  bool uses_cross_validation = false;
  std::optional<Outlier> outlier;

  // Of the selected model.
  ResidualDistribution residual_distribution;
  Vector imputed_response;
  NonIdentifiable non_identifiable;
  bool converged = false;
};

// Fits and tunes Buckley-James BAR for each input. No result depends on the other inputs.
std::vector<BarFitResult> fit_bar(const Design& design, std::span<const BarFitInput> inputs,
                                  const BarOptions& options);

}  // namespace fcr::buckley_james
