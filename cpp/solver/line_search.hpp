#pragma once

#include "solver/incremental_gradient.hpp"
#include "solver/options.hpp"

namespace fcr {

// The objective along a direction, as a function of the step length.
struct LineSearchProblem {
  double initial_slope = 0;      // of the loss plus the penalty; negative
  double penalty_curvature = 0;  // the penalty is quadratic up to max_length
  double max_length = 1;         // at least 1; a length above 1 is tried only to refine
};

// Returns a length that decreases the objective along loss.get_eta_direction(), and leaves the
// trial point of `loss` there. Returns 0 if it finds none.
double search_step_length(IncrementalGradient& loss, const LineSearchProblem& problem,
                          const LineSearchOptions& options);

}  // namespace fcr
