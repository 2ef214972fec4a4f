#include "solver/line_search.hpp"

namespace fcr {
namespace {

double compute_value_range(const Vector& values) { return values.maxCoeff() - values.minCoeff(); }

// Where the loss is flat, nothing else limits a step, and a huge eta would lose its precision.
double compute_max_eta_change(const Vector& eta, double direction_range,
                              const LineSearchOptions& options) {
  const bool is_short_step = options.max_length * direction_range <= options.max_eta_change;
  if (is_short_step) return options.max_eta_change;
  return std::max(options.max_eta_change,
                  options.max_relative_eta_change * compute_value_range(eta));
}

}  // namespace

// Along a step that changes eta over a range r, the curvature of the partial likelihood varies by a
// factor of at most exp(r). A final slope below -initial_slope / (1 + r) then proves a descent,
// even one that is too small to show in the objective's value.
double search_step_length(IncrementalGradient& loss, const LineSearchProblem& problem,
                          const LineSearchOptions& options) {
  const double initial_slope = problem.initial_slope;
  const double direction_range = compute_value_range(loss.get_eta_direction());
  const double eta_limit =
      compute_max_eta_change(loss.get_eta(), direction_range, options) / direction_range;
  const double max_length = std::min(problem.max_length, eta_limit);
  double length = std::min(1.0, eta_limit);
  for (int count = 0; count < options.max_evaluation_count; ++count) {
    check_cancelled();
    const double eta_change = length * direction_range;
    const double final_slope =
        initial_slope + length * problem.penalty_curvature + loss.evaluate_trial_point(length);
    if (std::isnan(final_slope) && eta_change < options.divergence_eta_change) return 0;
    // The root of the linear interpolant of the slope.
    const double secant_length = length * initial_slope / (initial_slope - final_slope);
    const double min_length = options.min_backtracking_factor * length;

    if (final_slope <= -options.descent_fraction * initial_slope / (1 + eta_change)) {
      const bool is_inexact = std::abs(final_slope) > -options.max_remaining_slope * initial_slope;
      const bool should_refine = count == 0 && max_length > 1 && is_inexact && secant_length > 0;
      if (!should_refine) return length;
      length = std::min(secant_length, max_length);
    } else if (secant_length > min_length) {
      length = std::min(secant_length, options.max_backtracking_factor * length);
    } else {
      length = min_length;
    }
  }
  return 0;
}

}  // namespace fcr
