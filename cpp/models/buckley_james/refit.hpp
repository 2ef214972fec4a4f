#pragma once

#include "models/buckley_james/identifiability.hpp"
#include "models/buckley_james/refit_sample.hpp"
#include "models/buckley_james/residual_distribution.hpp"

namespace fcr::buckley_james {

// The unpenalised Buckley-James fit of selected columns.
class BuckleyJamesRefit {
 public:
  // `columns` must be in ascending order. `observation_counts` are the frequency weights, or else 1
  // for each row of positive weight.
  BuckleyJamesRefit(std::shared_ptr<const Design> design, VectorIn lower, VectorIn upper,
                    VectorIn weights, VectorIn observation_counts, std::vector<int> columns,
                    double tolerance, int max_steps);

  // In the units of X, and in the order of the columns.
  Vector get_coefficients() const { return coefficient_map_ * fit_.values; }
  // The matrix that converts the coefficients of the sample's columns to those.
  const Matrix& get_coefficient_map() const { return coefficient_map_; }
  ResidualDistribution estimate_residual_distribution() const;
  // No column is divergent, because of the sample's pseudo-observations.
  const NonIdentifiable& get_non_identifiable() const { return non_identifiable_; }
  // The fit to the sample, and the NPMLE of its residuals.
  const ImputedFit& get_fit() const { return fit_; }
  const Distribution& get_distribution() const { return distribution_; }
  bool has_converged() const { return has_converged_; }

  const Design& get_design() const { return *design_; }
  Columns get_columns() const { return columns_; }
  const RefitSample& get_sample() const { return sample_; }
  // Of the sample.
  const Response& get_response() const { return response_; }

 private:
  std::shared_ptr<const Design> design_;
  std::vector<int> columns_;
  DuplicateColumns duplicates_;
  std::vector<int> distinct_columns_;     // without redundant duplicates
  std::vector<int> independent_columns_;  // also without aliased columns; those of the sample
  RefitSample sample_;
  Response response_;
  Matrix coefficient_map_;

  ImputedFit fit_;
  Distribution distribution_;
  bool has_converged_;
  NonIdentifiable non_identifiable_;
};

}  // namespace fcr::buckley_james
