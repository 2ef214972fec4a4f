#include "models/buckley_james/diagnostics.hpp"

#include <algorithm>
#include <cmath>

#include "models/buckley_james/homoscedasticity.hpp"
#include "prediction/step_index.hpp"

namespace fcr::buckley_james {
namespace {

// A bound is tied with an atom if they differ by at most this fraction of the atoms' range.
constexpr double kAtomTieTolerance = 1e-9;
// Each side of a row has the probability of at least this many observations, which keeps residuals
// finite.
constexpr double kMinTailObservationCount = 0.25;

// The interval of an exact row is the step of the survival function at its residual.
std::vector<IntervalSurvival> compute_interval_survival(const BuckleyJamesRefit& refit,
                                                        const ResidualDistribution& distribution) {
  const Vector& fitted = refit.get_fit().fitted;
  const Response& response = refit.get_response();
  const Vector& weights = refit.get_sample().weights;
  const StepIndex atoms(distribution.atoms);
  const double tolerance =
      kAtomTieTolerance * (distribution.atoms.maxCoeff() - distribution.atoms.minCoeff());
  const double min_probability =
      kMinTailObservationCount / refit.get_sample().observation_counts.sum();
  const auto get_survival = [&](double residual) {
    return distribution.survival[atoms.count_steps_up_to(residual)];
  };
  std::vector<IntervalSurvival> intervals(weights.size());
  for (Index i = 0; i < weights.size(); ++i) {
    if (weights[i] == 0) continue;
    const bool is_exact = response.lower[i] == response.upper[i];
    const double location = fitted[i] + distribution.intercept - response.center;
    const double lower = response.lower[i] - location + (is_exact ? -tolerance : tolerance);
    const double upper = response.upper[i] - location + tolerance;
    intervals[i] = {std::max(get_survival(lower), min_probability),
                    std::min(get_survival(upper), 1 - min_probability)};
  }
  return intervals;
}

// Both are defined through the cumulative hazard H = -log S of the row's error, which is standard
// exponential under the model.
struct RowResidual {
  double martingale;     // 1 - E[H | the row's interval]
  double half_deviance;  // the largest gain in its log likelihood from multiplying H by a factor
};

// The log likelihood log(a) - a H of the factor a is largest at a = 1 / H.
RowResidual compute_exact_residual(const IntervalSurvival& survival) {
  const double hazard = -std::log((survival.at_lower + survival.at_upper) / 2);
  return {1 - hazard, hazard - 1 - std::log(hazard)};
}

double compute_x_log_x(double x) { return x > 0 ? x * std::log(x) : 0; }

// The residuals of Farrington (2000). The likelihood exp(-a H_l) - exp(-a H_u) of the factor a is
// largest at a = log(H_u / H_l) / (H_u - H_l). Its supremum is 1 if the interval is unbounded.
RowResidual compute_censored_residual(const IntervalSurvival& survival) {
  double max_probability = 1;
  if (survival.at_lower < 1 && survival.at_upper > 0) {
    const double lower_hazard = -std::log(survival.at_lower);
    const double upper_hazard = -std::log(survival.at_upper);
    const double factor = std::log(upper_hazard / lower_hazard) / (upper_hazard - lower_hazard);
    max_probability = std::exp(-factor * lower_hazard) - std::exp(-factor * upper_hazard);
  }
  const double probability = survival.get_probability();
  return {(compute_x_log_x(survival.at_lower) - compute_x_log_x(survival.at_upper)) / probability,
          std::log(max_probability / probability)};
}

}  // namespace

Diagnostics compute_diagnostics(const BuckleyJamesRefit& refit, const SamplingUnits& units,
                                bool is_clustered) {
  const Response& response = refit.get_response();
  const auto weights = refit.get_sample().weights.head(refit.get_sample().row_count);
  const ResidualDistribution distribution = refit.estimate_residual_distribution();
  const std::vector<IntervalSurvival> intervals = compute_interval_survival(refit, distribution);

  Diagnostics result{
      distribution, Vector::Zero(weights.size()), Vector::Zero(weights.size()),
      compute_homoscedasticity_test(refit, distribution, intervals, units, is_clustered)};
  for (Index i = 0; i < weights.size(); ++i) {
    if (weights[i] == 0) continue;
    const bool is_exact = response.lower[i] == response.upper[i] || intervals[i].is_point();
    const auto [martingale, half_deviance] =
        is_exact ? compute_exact_residual(intervals[i]) : compute_censored_residual(intervals[i]);
    result.martingale_residuals[i] = martingale;
    result.deviance_residuals[i] =
        std::copysign(std::sqrt(2 * std::max(half_deviance, 0.0)), martingale);
  }
  return result;
}

}  // namespace fcr::buckley_james
