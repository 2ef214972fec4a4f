#pragma once

#include "models/buckley_james/iteration.hpp"

namespace fcr::buckley_james {

// Minus twice the Gaussian log likelihood of a fit's censored residuals, up to a constant. It
// scores models because imputed residuals understate the variance of the censored rows.
//
// A residual e is standardized as z = precision * e - shift, in which parameters the log likelihood
// is concave. An exact row contributes log(precision) - z^2 / 2, and a censored row contributes
// log(Phi(z_upper) - Phi(z_lower)).
class GaussianDeviance {
 public:
  explicit GaussianDeviance(const WeightedResponse& response);

  // The minimum over shift and precision, by Newton's method from the previous call's optimum.
  double compute_profiled(const ImputedFit& fit);
  // The value at the shift and precision of the last call to training.compute_profiled.
  double compute_held_out(const ImputedFit& fit, const GaussianDeviance& training);

 private:
  struct Parameters {
    double shift = 0;
    double precision = 1;
  };
  struct Expansion;

  void update_exact_moments(const ImputedFit& fit);
  Expansion compute_expansion(const ImputedFit& fit, Parameters parameters) const;
  double maximize_log_likelihood(const ImputedFit& fit);
  bool run_line_search(const ImputedFit& fit, Parameters step, Expansion& expansion);

  const WeightedResponse& response_;
  std::vector<int> right_censored_rows_;
  std::vector<int> left_censored_rows_;
  std::vector<int> interval_censored_rows_;

  // The exact rows enter only through the weighted moments of their residuals.
  Vector exact_weights_;  // 0 on censored rows
  Vector exact_values_;
  double exact_weight_sum_;
  double exact_residual_sum_ = 0;
  double exact_squared_residual_sum_ = 0;

  Parameters parameters_;
  double previous_scale_ = 1;    // of the fit that parameters_ were optimized for
  bool has_warm_start_ = false;  // whether that optimization converged
};

}  // namespace fcr::buckley_james
