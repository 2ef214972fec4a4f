#include "models/cox/refit.hpp"

#include <array>

#include "linalg/outer_products.hpp"
#include "models/cox/identifiability.hpp"
#include "path/batched_gradient.hpp"
#include "path/path_solver.hpp"
#include "penalty/elastic_net.hpp"

namespace fcr {
namespace {

// Without a penalty, this relative KKT tolerance leaves a gradient below 1e-10.
constexpr double kRefitTolerance = 1e-4;

// Solves a path of one point, with a penalty factor of 0 for `columns`. An infinite factor excludes
// every other column.
CoxEstimate maximize_partial_likelihood(const CoxRegression& regression, int max_iter) {
  const Design& design = regression.get_design();
  const Columns columns = regression.get_columns();
  const Vector infinities = Vector::Constant(design.get_column_count(), kInfinity);
  const Vector std_devs = design.get_scales().cwiseSign();
  PenaltyOptions options{infinities, -infinities, infinities,
                         IntVector::Constant(design.get_column_count(), -1), true};
  for (const int j : columns) options.factors[j] = 0;
  const auto float32_design = design.make_float32_view();
  const auto penalty = std::make_shared<ElasticNet>(
      design, options, std_devs.data(), std::make_shared<Blocks>(options.groups, options.factors));
  PathSolver solver({design, *float32_design, regression.get_likelihood(), penalty},
                    {kRefitTolerance, max_iter});
  solver.set_lambdas({Lambda{}});
  report_progress({"Refitting"});
  const std::array<ResumablePathSolver*, 1> solvers{&solver};
  while (solver.set_target_count(1)) run_batched_step(design, solvers);

  const Coefficients& solution = solver.get_solutions()[0].coef;
  Vector coef = Vector::Zero(regression.get_size());
  for (Index k = 0; k < solution.values.size(); ++k) {
    const Index index = std::ranges::lower_bound(columns, solution.columns[k]) - columns.begin();
    coef[index] = solution.values[k];
  }
  return {coef, !solver.has_failed()};
}

}  // namespace

CoxRefit::CoxRefit(const Design& design, const CoxOutcome& outcome, const Vector& weights,
                   Columns columns, SamplingUnits sampling_units, bool has_sampling_weights,
                   bool has_clusters, int max_iter)
    : regression(design, outcome, weights, has_sampling_weights, columns),
      units(std::move(sampling_units)) {
  estimate_coefficients(max_iter);
  estimate_covariance(has_sampling_weights || has_clusters);
}

void CoxRefit::estimate_coefficients(int max_iter) {
  const auto set_estimate = [&](CoxEstimate estimate) {
    coef = std::move(estimate.coef);
    converged = estimate.is_converged;
    curvature = regression.compute_curvature(coef);
    const ScoreShapes shapes = compute_score_shapes(regression, curvature);
    skewness = shapes.skewness;
    is_sparse = is_sparse || shapes.mark_sparse_coefficients();
  };
  is_sparse = Flags::Zero(regression.get_size());
  set_estimate(maximize_partial_likelihood(regression, max_iter));

  const Columns columns = regression.get_columns();
  non_identifiable = classify_null_directions(
      regression.get_design(), regression.get_likelihood(),
      curvature.information / regression.get_weights().sum(), columns, converged);
  const std::vector<int> divergent = std::exchange(non_identifiable.divergent, {});
  for (Index k = 0; k < coef.size() && !divergent.empty(); ++k) {
    // The score's shape is rounding error at a divergent estimate.
    is_sparse[k] = std::ranges::binary_search(divergent, columns[k]);
    if (is_sparse[k]) coef[k] = 0;
  }
  if (is_sparse.any()) set_estimate(estimate_firth_coefficients(regression, coef, max_iter));
}

void CoxRefit::estimate_covariance(bool is_design_based) {
  covariance = curvature.inverse_information;
  if (!is_design_based && !regression.get_outcome().has_competing_event.any()) return;
  Matrix influence = compute_coef_influence(regression, curvature, units);
  covariance = compute_outer_product_sum(influence.transpose());
  if (is_design_based)
    correction = correct_for_leverage(regression, curvature, units, std::move(influence));
}

ProfileLikelihood CoxRefit::make_profile_likelihood() const {
  return {std::bind_front(&CoxRegression::evaluate, &regression), coef,
          curvature.inverse_information};
}

}  // namespace fcr
