#include "models/buckley_james/deviance.hpp"

#include <algorithm>
#include <cmath>

#include "models/buckley_james/log_normal_cdf.hpp"
#include "runtime/job.hpp"

namespace fcr::buckley_james {
namespace {

// An interval's probability is at least this fraction of the larger of its two tail probabilities.
constexpr double kMinIntervalFraction = 1e-15;

// Newton's method for the shift and precision.
constexpr int kMaxDevianceIterations = 50;
constexpr double kMinLineSearchLength = 1e-6;
constexpr double kMaxRelativePrecisionDecrease = 0.9;
constexpr double kLogLikelihoodTolerance = 0.01;

const LogNormalCdfTable kLogNormalCdfTable;

}  // namespace

// The mean log likelihood, with its gradient and Hessian in (shift, precision).
struct GaussianDeviance::Expansion {
  Parameters parameters;
  double value = 0;
  double shift_gradient = 0;
  double precision_gradient = 0;
  double shift_hessian = 0;
  double mixed_hessian = 0;
  double precision_hessian = 0;

  double standardize_residual(double residual) const {
    return parameters.precision * residual - parameters.shift;
  }

  // The chain rule, for a term with this slope and curvature in the standardized `residual`.
  void add_derivatives(double residual, double slope, double curvature) {
    shift_gradient -= slope;
    precision_gradient += slope * residual;
    shift_hessian += curvature;
    mixed_hessian -= curvature * residual;
    precision_hessian += curvature * residual * residual;
  }

  // The arguments are the sums of w, w e and w e^2 over rows with weight w and residual e.
  void add_exact_rows(double weight_sum, double residual_sum, double squared_residual_sum) {
    const auto [shift, precision] = parameters;
    const double z_sum = precision * residual_sum - shift * weight_sum;
    const double z_residual_sum = precision * squared_residual_sum - shift * residual_sum;
    value += weight_sum * std::log(precision) - (precision * z_residual_sum - shift * z_sum) / 2;
    shift_gradient += z_sum;
    precision_gradient += weight_sum / precision - z_residual_sum;
    shift_hessian -= weight_sum;
    mixed_hessian += residual_sum;
    precision_hessian -= weight_sum / (precision * precision) + squared_residual_sum;
  }

  // Adds weight * log Phi(sign * z). The sign is 1 for an upper bound and -1 for a lower bound.
  void add_one_sided_row(double weight, double bound, double sign) {
    const LogNormalCdf tail = kLogNormalCdfTable.evaluate_at(sign * standardize_residual(bound));
    value += weight * tail.value;
    add_derivatives(bound, sign * weight * tail.slope, weight * tail.curvature);
  }

  // Adds weight * log(Phi(inner) - Phi(outer)). An interval above the mean is reflected, so that
  // the difference is never between two values close to 1.
  void add_interval_row(double weight, double lower, double upper) {
    const double sign =
        std::copysign(1.0, 2 * parameters.shift - parameters.precision * (lower + upper));
    const double midpoint = (lower + upper) / 2;
    const double half_width = sign * (upper - lower) / 2;
    const double inner_bound = midpoint + half_width;
    const double outer_bound = midpoint - half_width;
    const auto inner = kLogNormalCdfTable.evaluate_at(sign * standardize_residual(inner_bound));
    const auto outer = kLogNormalCdfTable.evaluate_at(sign * standardize_residual(outer_bound));

    // With r = Phi(outer) / Phi(inner), the term is log Phi(inner) + log(1 - r).
    const double ratio = std::exp(outer.value - inner.value);
    const double complement = std::max(1 - ratio, kMinIntervalFraction);
    const double odds = ratio / complement;
    value += weight * (inner.value + std::log(complement));
    add_derivatives(inner_bound, sign * weight * (1 + odds) * inner.slope,
                    weight * (1 + odds) * inner.curvature);
    add_derivatives(outer_bound, -sign * weight * odds * outer.slope,
                    -weight * odds * outer.curvature);

    // The Hessian also has the rank-one term -odds (1 + odds) d d', for d the gradient of log r.
    const double shift_slope = inner.slope - outer.slope;
    const double precision_slope = inner.slope * inner_bound - outer.slope * outer_bound;
    const double factor = weight * odds * (1 + odds);
    shift_hessian -= factor * shift_slope * shift_slope;
    mixed_hessian += factor * shift_slope * precision_slope;
    precision_hessian -= factor * precision_slope * precision_slope;
  }

  // The precision's step is clipped to keep it in (0, max_precision], and the shift's step is
  // optimal given that.
  Parameters compute_newton_step(double max_precision) const {
    const double determinant = shift_hessian * precision_hessian - mixed_hessian * mixed_hessian;
    double precision_step = 0;
    if (determinant > 0) {
      precision_step = std::clamp(
          (mixed_hessian * shift_gradient - shift_hessian * precision_gradient) / determinant,
          -kMaxRelativePrecisionDecrease * parameters.precision,
          max_precision - parameters.precision);
    }
    return {-(shift_gradient + mixed_hessian * precision_step) / shift_hessian, precision_step};
  }

  // The increase in `value` under the quadratic model.
  double predict_gain(Parameters step) const {
    const auto [shift, precision] = step;
    return shift_gradient * shift + precision_gradient * precision +
           mixed_hessian * shift * precision +
           (shift_hessian * shift * shift + precision_hessian * precision * precision) / 2;
  }
};

GaussianDeviance::GaussianDeviance(const WeightedResponse& response)
    : response_(response),
      exact_weights_(Vector::Zero(response.normalized_weights.size())),
      exact_values_(exact_weights_) {
  const auto& [lower, upper, weights, tie_tolerance] = response.intervals;
  for (int i = 0; i < weights.size(); ++i) {
    if (weights[i] == 0) continue;
    const bool has_lower_bound = lower[i] > -kInfinity;
    const bool has_upper_bound = upper[i] < kInfinity;
    if (upper[i] - lower[i] <= response.min_scale) {
      // An interval this narrow has the likelihood of its midpoint, times a constant.
      exact_weights_[i] = weights[i];
      exact_values_[i] = (lower[i] + upper[i]) / 2;
    } else if (has_lower_bound && has_upper_bound) {
      interval_censored_rows_.push_back(i);
    } else if (has_lower_bound) {
      right_censored_rows_.push_back(i);
    } else if (has_upper_bound) {
      left_censored_rows_.push_back(i);
    }
  }
  exact_weight_sum_ = exact_weights_.sum();
}

double GaussianDeviance::compute_profiled(const ImputedFit& fit) {
  update_exact_moments(fit);
  // The previous optimum carries over with its precision relative to the fit's scale.
  const double relative_precision = has_warm_start_ ? parameters_.precision * previous_scale_ : 1;
  parameters_.precision = std::min(relative_precision / fit.scale, 1 / response_.min_scale);
  if (!has_warm_start_) parameters_.shift = 0;
  previous_scale_ = fit.scale;
  return -2 * response_.total_weight * maximize_log_likelihood(fit);
}

double GaussianDeviance::compute_held_out(const ImputedFit& fit, const GaussianDeviance& training) {
  update_exact_moments(fit);
  return -2 * response_.total_weight * compute_expansion(fit, training.parameters_).value;
}

void GaussianDeviance::update_exact_moments(const ImputedFit& fit) {
  const auto residuals = (exact_values_ - fit.fitted).array() - fit.intercept;
  exact_residual_sum_ = (exact_weights_.array() * residuals).sum();
  exact_squared_residual_sum_ = (exact_weights_.array() * residuals.square()).sum();
}

GaussianDeviance::Expansion GaussianDeviance::compute_expansion(const ImputedFit& fit,
                                                                Parameters parameters) const {
  check_cancelled();
  const auto& [lower, upper, weights, tie_tolerance] = response_.intervals;
  const auto compute_residual = [&](const Vector& bounds, int i) {
    return bounds[i] - fit.fitted[i] - fit.intercept;
  };
  Expansion expansion{parameters};
  expansion.add_exact_rows(exact_weight_sum_, exact_residual_sum_, exact_squared_residual_sum_);
  for (const int i : right_censored_rows_)
    expansion.add_one_sided_row(weights[i], compute_residual(lower, i), -1);
  for (const int i : left_censored_rows_)
    expansion.add_one_sided_row(weights[i], compute_residual(upper, i), 1);
  for (const int i : interval_censored_rows_)
    expansion.add_interval_row(weights[i], compute_residual(lower, i), compute_residual(upper, i));
  return expansion;
}

// Moves parameters_ to the optimum, and returns the mean log likelihood there.
double GaussianDeviance::maximize_log_likelihood(const ImputedFit& fit) {
  has_warm_start_ = false;
  Expansion expansion = compute_expansion(fit, parameters_);
  for (int iteration = 0; iteration < kMaxDevianceIterations; ++iteration) {
    const Parameters step = expansion.compute_newton_step(1 / response_.min_scale);
    const double gain = expansion.predict_gain(step);
    if (!(gain > 0)) break;
    // The quadratic model's error is of order gain^(3/2), so a small step needs no evaluation.
    const double model_error = response_.total_weight * gain * std::sqrt(gain);
    if (model_error < kLogLikelihoodTolerance && gain < kLogLikelihoodTolerance) {
      parameters_.shift += step.shift;
      parameters_.precision += step.precision;
      has_warm_start_ = true;
      return expansion.value + gain;
    }
    if (!run_line_search(fit, step, expansion)) break;
  }
  return expansion.value;
}

// Halves `step` until the likelihood increases, then updates parameters_ and `expansion`. Returns
// false if it never does.
bool GaussianDeviance::run_line_search(const ImputedFit& fit, Parameters step,
                                       Expansion& expansion) {
  for (double length = 1; length > kMinLineSearchLength; length /= 2) {
    const Expansion trial = compute_expansion(
        fit,
        {parameters_.shift + length * step.shift, parameters_.precision + length * step.precision});
    if (trial.value > expansion.value) {
      parameters_ = trial.parameters;
      expansion = trial;
      return true;
    }
  }
  return false;
}

}  // namespace fcr::buckley_james
