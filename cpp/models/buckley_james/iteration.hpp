#pragma once

#include <algorithm>

#include "linalg/covariance_cache.hpp"
#include "models/buckley_james/weighted_response.hpp"
#include "penalty/broken_adaptive_ridge.hpp"

namespace fcr::buckley_james {

// Coefficients, with the imputation of the censored rows under them.
struct ImputedFit : Coefficients {
  Vector fitted;             // Z b, without the intercept
  Vector residuals;          // imputed and centered
  Vector negative_gradient;  // Z'W residuals, for the model's columns
  double intercept = 0;
  double scale = 0;       // the root mean square of `residuals`
  double step_scale = 1;  // the warm start of FixedPointAccelerator
};

// The model's columns in ascending order.
inline std::vector<int> get_selected_columns(const Coefficients& model) {
  std::vector<int> columns = model.columns;
  std::ranges::sort(columns);
  return columns;
}

// The Buckley-James iteration under one vector of row weights. It alternates between imputing the
// censored residuals and solving the BAR subproblem for the imputed response.
//
// Tolerances are in standard errors: 1 is a change of scale / sqrt(n) in the root mean square of
// the fitted values.
class BuckleyJamesIteration {
 public:
  // Fitted values and gradients come from `product_design`, which is `design` or its float32 view.
  BuckleyJamesIteration(const Design& design, const Design& product_design,
                        const WeightedResponse& response, int max_steps);

  // Discards the imputer's warm start, so that later results do not depend on earlier calls.
  void restart(const Design& product_design);
  ImputedFit make_imputed_fit(Coefficients model, double tolerance);
  // Recomputes everything in `fit` that depends on its coefficients.
  void impute_residuals(ImputedFit& fit, double tolerance);
  // Iterates on the columns of `fit`, and drops the penalized ones that reach zero. Returns whether
  // it converged within `max_steps` imputations.
  bool solve_fixed_point(ImputedFit& fit, const BarPenalty& penalty, double tolerance);
  // The BAR problem for a response that is not imputed again.
  BarSubproblem make_subproblem(Columns columns, const BarPenalty& penalty);

  double compute_std_error(const ImputedFit& fit) const {
    return fit.scale / std::sqrt(response_.total_weight);
  }
  const Imputer& get_imputer() const { return *imputer_; }
  // The number of imputations so far.
  int get_step_count() const { return step_count_; }

 private:
  enum class SupportStatus { kConverged, kNotConverged, kChanged };
  SupportStatus iterate_on_support(ImputedFit& fit, const BarPenalty& penalty, double tolerance,
                                   int first_step);

  const Design* product_design_;
  const WeightedResponse& response_;
  CovarianceCache covariances_;
  CovarianceCache information_;  // under information_weights
  std::unique_ptr<Imputer> imputer_;
  Vector weighted_residuals_;
  int max_steps_;
  int step_count_ = 0;
};

}  // namespace fcr::buckley_james
