#pragma once

// The parameters of the path solver. Estimators set only SolverOptions::tol, max_iter and
// accelerate. The others affect the amount of work, not the accuracy: a solution is reported as
// converged only if it passes the float64 KKT check.

#include "types.hpp"

namespace fcr {

// Step control of the proximal Newton solver. Lengths are Euclidean norms of a step in b.
struct TrustRegionOptions {
  double initial_radius = 4;
  // The next radius, as a multiple of the length of a step that was accepted, was rejected, or
  // overflowed the loss. An accepted step never reduces the radius.
  double growth_factor = 2.5;
  double shrink_factor = 0.5;
  double overflow_shrink_factor = 0.1;
  // The assumed range of a step's change in eta, per unit of length.
  double eta_range_per_length = 4;
};

// The switch from float32 to float64 gradients. Violations are on the standardized scale.
struct PrecisionOptions {
  // Solvers iterate to this fraction of tol, so that float32 rounding doesn't fail the certificate.
  double target_tol_fraction = 0.9;
  // An iteration uses float64 if it is predicted to reach this multiple of tol, or a violation that
  // float32 can't resolve.
  double final_error_ratio = 1;
  double float32_resolution = 5e-8;
  // Below this multiple of the resolution, gradients of different precisions are not compared.
  double noise_multiple = 10;
  // Below this violation, a run of iterations without progress is attributed to rounding.
  double stall_violation = 1e-4;
  // The longest such run in float32. With a diagonal model, errors often rise for other reasons.
  int max_stalls_with_gram = 1;
  int max_stalls_with_diagonal = 25;
};

// When a cached Hessian is extended or rebuilt. Costs are in multiples of one iteration's.
struct HessianRefreshOptions {
  // New columns are added to a full matrix if that costs less than this; otherwise it is replaced
  // by a diagonal.
  double initial_update_budget;
  // The cost that is charged for refreshing a diagonal which has no better successor.
  double diagonal_refresh_cost;
  // Multiplies the budget at a change of form, so that the form can't alternate indefinitely.
  double budget_growth_factor = 4;
  // The factor by which an iteration with a current Hessian is assumed to reduce the KKT error.
  double ideal_contraction = 0.05;
};

// The outer iterations of the proximal Newton solver.
struct ProximalNewtonOptions {
  // An iteration activates at most this many KKT violators, or as many blocks as are active.
  Index activation_count = 64;
  // The screening ratio below which a block is not activated in a segment's first iteration, and
  // that below which a zero block of the previous segment does not stay active.
  float min_initial_screening_ratio = 0.95f;
  double min_retained_screening_ratio = 0.9;
  // The solver stops after this many iterations in which the first unconverged lane neither reaches
  // a new minimum of its KKT error nor lowers its objective by min_objective_decrease.
  int max_stalled_iterations = 30;
  double min_objective_decrease = 1e-18;
  // The Hessian is not rebuilt while all errors are falling and within this multiple of tol.
  double min_rebuild_error_ratio = 10;
  HessianRefreshOptions refresh = {.initial_update_budget = 8, .diagonal_refresh_cost = 20};
};

// Each lane's BFGS corrections to the shared Hessian.
struct BfgsOptions {
  std::size_t secant_count = 4;
  // For a diagonal model of short sparse columns, where corrections dominate the cost.
  std::size_t short_column_secant_count = 2;
  // Powell's damping: a secant pair lowers the curvature along its step to no less than this ratio.
  float min_curvature_ratio = 0.05f;
  // The range of a lane's scale factor. A diagonal ignores correlation, so it needs a wider one.
  float min_gram_scale = 0.5f;
  float max_gram_scale = 2;
  float min_diagonal_scale = 0.01f;
  float max_diagonal_scale = 1e4f;
};

// The accuracy and the number of coordinate descent sweeps in one outer iteration.
struct SweepOptions {
  // The subproblem is solved to a fraction of the current KKT error: contraction_fraction times the
  // last contraction, within [min_error_fraction, max_error_fraction].
  double contraction_fraction = 0.1;
  double min_error_fraction = 0.003;
  double max_error_fraction = 0.05;
  // Errors below this fraction of tol are ignored, in sweeps and in the activation of blocks.
  double tol_fraction = 0.2;
  // The sweep limit is base_limit, plus as much for every iterations_per_increase outer iterations
  // if there is a Gram matrix, up to max_limit. More are allowed while they cost less than
  // cost_budget gradient evaluations.
  int base_limit = 30;
  int iterations_per_increase = 4;
  int max_limit = 1000;
  double cost_budget = 4;
  // The limit for a diagonal model of short sparse columns.
  int short_column_limit = 4;
};

// Newton steps on the quadratic subproblem between sweeps, for penalties with groups.
struct SubspaceNewtonOptions {
  int max_column_count = 400;
  // The number of sweeps between steps is min_sweep_interval, plus the number that costs as much as
  // a step in every lane, over cost_discount: few lanes need a step, and groups slow the sweeps.
  int min_sweep_interval = 8;
  int cost_discount = 6;
  // The sweep limit is raised to allow this many steps.
  int min_step_count = 2;
  // The relative increase of the diagonal, which covers the rounding error of a float32 Hessian.
  double damping = 2e-6;
  int max_breakpoint_count = 12;
  int max_halving_count = 5;
};

// The line search of the active-set Newton solver. A length of 1 is the full Newton step.
struct LineSearchOptions {
  double max_length = 4;
  // The range of a step's change in eta is at most max_eta_change, or this fraction of the range of
  // eta if that is larger.
  double max_eta_change = 20;
  double max_relative_eta_change = 0.25;
  // An overflow within this change of eta means that a coefficient diverges.
  double divergence_eta_change = 100;
  // The fraction of the largest final slope that proves a descent which is accepted.
  double descent_fraction = 0.9;
  // An accepted length is refined once if more than this fraction of the initial slope remains.
  double max_remaining_slope = 0.25;
  // A rejected length is multiplied by a factor in this range.
  double min_backtracking_factor = 0.1;
  double max_backtracking_factor = 0.9;
  int max_evaluation_count = 60;
};

// The active-set Newton solver.
struct NewtonOptions {
  std::size_t secant_count = 10;
  // Fixing a coordinate discards the secant pairs whose squared step has this fraction in it.
  double max_fixed_step_fraction = 0.01;
  // A zero coefficient is in the strong set if its gradient reaches this fraction of its threshold.
  double strong_set_fraction = 0.9;
  // With a float32 reference point, the gradient is not computed below this screening ratio.
  double min_screening_ratio = 0.4;
  // The strong set is updated when a KKT error above this has been multiplied by it.
  double strong_set_update_error = 0.1;
  // The rounding error of a float32 product, relative to the change since the reference point.
  double float32_relative_error = 1e-6;
  // If that error exceeds tol, violations within this multiple of it are ignored.
  double noise_multiple = 1000;
  // A coefficient is freed only if its KKT error reaches this fraction of tol.
  double min_freeing_error = 0.1;
  // A step frees at most this many coefficients, plus half the number that are free.
  std::size_t freeing_count = 16;
  // With a diagonal model, the number of breakpoints that are passed one at a time.
  int single_breakpoint_count = 8;
  // The largest factor by which secant information multiplies the inverse of a diagonal model.
  double max_diagonal_scale = 100;
  HessianRefreshOptions refresh = {.initial_update_budget = 10, .diagonal_refresh_cost = 50};
  LineSearchOptions line_search = {};
};

// The predictions by which a segment is given to proximal Newton or to active-set Newton.
struct MethodSelectionOptions {
  // Until a method has run: outer iterations and sweeps per segment, and Newton steps per lane.
  double initial_iteration_count = 3;
  double initial_sweep_count = 10;
  double initial_newton_step_count = 4;
  // An interrupted proximal Newton solve is assumed to have needed this multiple of its work.
  double interruption_factor = 5;
  // The remaining cost of a solve is at least this fraction of its cost so far.
  double min_remaining_cost_fraction = 0.3;
  // The number of active columns for each one that is nonzero at the optimum.
  double active_per_nonzero = 1.5;
  // In Newton steps per lane: the cost of the warm start and checks, and of a diagonal model.
  double newton_overhead = 1.5;
  double diagonal_newton_overhead = 300;
};

// The choice of a segment's working set.
struct ScreeningOptions {
  // A zero block is a candidate if its predicted critical lambda reaches this fraction of l1.
  float candidate_ratio = 0.8f;
  // A predicted decrease of a critical lambda is reduced by this fraction.
  float decrease_discount = 0.4f;
  // The candidate limit is base_candidate_count + candidates_per_nonzero * (nonzero blocks) +
  // (all blocks) / blocks_per_candidate + (effective sample size) / samples_per_candidate.
  Index base_candidate_count = 300;
  Index candidates_per_nonzero = 3;
  Index blocks_per_candidate = 64;
  Index samples_per_candidate = 8;
  // All blocks are included if at most this many, plus half the working set, would be left out.
  Index min_excluded_count = 32;
  // The number of blocks with the largest critical lambdas that a path reports. A sample of 100
  // events can distinguish about this many from noise.
  Index top_ranked_count = 12;
};

// The length of a path segment. Where the columns can saturate the loss, a large decrease of l1
// activates many blocks that are zero at the optimum.
struct SegmentOptions {
  // Segments are limited if the column count exceeds this fraction of the effective sample size.
  double saturation_fraction = 0.25;
  // A segment then ends at this fraction of its initial l1, unless few blocks can enter.
  double min_lambda_ratio = 0.4;
  // That is: at most this many, or as many as cost what the loss does, plus half the nonzero ones.
  Index max_entering_count = 24;
  // A larger gap between lambdas is crossed by unreported continuation steps, each of which
  // multiplies l1 by continuation_ratio and is solved to continuation_tol.
  double continuation_ratio = 0.5;
  double continuation_tol = 0.03;
  int max_continuation_count = 20;
};

// Approximate nanoseconds per operation, of which only the ratios matter, and size limits.
struct CostModelOptions {
  // One stored value of X in a product, with one vector or with all lanes.
  double dense_value = 0.09;
  double dense_value_in_lanes = 0.2;
  double sparse_value = 0.8;
  double sparse_value_in_lanes = 1.2;
  // One row of the loss.
  double row = 8;
  // The overhead of one column in a Newton step, in an outer iteration and in a sweep.
  double column = 60;
  double column_in_lanes = 700;
  double coordinate = 10;
  // The overhead of one iteration.
  double iteration = 2000;
  // Per k^3, for a float32 Cholesky factor of k columns.
  double cholesky_cubic = 0.003;
  // Per k^2 and k^3, for a subspace Newton step.
  double subspace_quadratic = 6;
  double subspace_cubic = 0.02;
  // A Cholesky model has at most twice as many columns as rows, clamped to this range.
  Index min_column_limit = 256;
  Index max_column_limit = 4096;
  // The largest row count of a Woodbury model.
  Index max_woodbury_rows = 2048;
};

struct SolverOptions {
  double tol;              // of the KKT error
  int max_iter;            // outer iterations and Newton steps, per path point
  bool accelerate = true;  // whether the active-set Newton solver may be used

  TrustRegionOptions trust_region = {};
  PrecisionOptions precision = {};
  ProximalNewtonOptions proximal_newton = {};
  BfgsOptions bfgs = {};
  SweepOptions sweeps = {};
  SubspaceNewtonOptions subspace_newton = {};
  NewtonOptions newton = {};
  MethodSelectionOptions method_selection = {};
  ScreeningOptions screening = {};
  SegmentOptions segment = {};
  CostModelOptions cost_model = {};
};

}  // namespace fcr
