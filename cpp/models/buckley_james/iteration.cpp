#include "models/buckley_james/iteration.hpp"

#include <algorithm>
#include <cmath>

#include "models/buckley_james/fixed_point_accelerator.hpp"
#include "runtime/job.hpp"

namespace fcr::buckley_james {
namespace {

// Far from the fixed point, the imputer's tolerance is this fraction of the last step's length, or
// this many standard errors after a change of support.
constexpr double kCoarseImputationTolerance = 0.1;

// The absolute tolerance of the BAR subproblem, which must be well below the outer `tolerance`.
double compute_subproblem_tolerance(double tolerance, double std_error, double min_scale) {
  constexpr double kMaxFractionOfTolerance = 0.01;
  constexpr double kMinFractionOfScale = 1e-8;
  const double fraction = std::min(kMaxFractionOfTolerance, tolerance * tolerance);
  return std::max(fraction * tolerance * std_error, kMinFractionOfScale * min_scale);
}

// Whether `solution` drops a column of `fit`, or makes one of its zero blocks nonzero.
bool has_support_changed(const ImputedFit& fit, const Vector& solution,
                         const BarSubproblem& subproblem) {
  for (Index k = 0; k < solution.size(); ++k) {
    if (!subproblem.is_selected(solution, k)) return true;
    if (solution[k] != 0 && !subproblem.is_selected(fit.values, k)) return true;
  }
  return false;
}

// Sets the coefficients of `fit` to the selected entries of `solution`.
void assign_selected(ImputedFit& fit, const Vector& solution, const BarSubproblem& subproblem) {
  std::vector<int> selected;
  for (int k = 0; k < solution.size(); ++k) {
    if (subproblem.is_selected(solution, k)) selected.push_back(k);
  }
  for (std::size_t k = 0; k < selected.size(); ++k) fit.columns[k] = fit.columns[selected[k]];
  fit.columns.resize(selected.size());
  fit.values = gather_values(solution, selected);
}

}  // namespace

BuckleyJamesIteration::BuckleyJamesIteration(const Design& design, const Design& product_design,
                                             const WeightedResponse& response, int max_steps)
    : response_(response),
      covariances_(design, response.normalized_weights),
      information_(design, response.information_weights),
      max_steps_(max_steps) {
  restart(product_design);
}

void BuckleyJamesIteration::restart(const Design& product_design) {
  product_design_ = &product_design;
  imputer_.reset();  // frees its buffers before the next imputer allocates
  imputer_ = make_imputer(response_.intervals);
}

ImputedFit BuckleyJamesIteration::make_imputed_fit(Coefficients model, double tolerance) {
  ImputedFit fit{std::move(model), {}, Vector::Zero(product_design_->get_row_count()), {}};
  impute_residuals(fit, tolerance);
  return fit;
}

void BuckleyJamesIteration::impute_residuals(ImputedFit& fit, double tolerance) {
  check_cancelled();
  ++step_count_;
  fit.fitted = product_design_->multiply_vector(fit.columns, fit.values);
  imputer_->impute_residuals(fit.fitted, tolerance / std::sqrt(response_.total_weight),
                             fit.residuals);
  fit.intercept = response_.normalized_weights.dot(fit.residuals);
  fit.residuals.array() -= fit.intercept;
  weighted_residuals_ = response_.normalized_weights.cwiseProduct(fit.residuals);
  fit.scale = std::max(std::sqrt(weighted_residuals_.dot(fit.residuals)), response_.min_scale);
  if (fit.columns.empty()) {
    fit.negative_gradient.resize(0);
  } else {
    fit.negative_gradient = product_design_->multiply_transposed(fit.columns, weighted_residuals_);
  }
}

BarSubproblem BuckleyJamesIteration::make_subproblem(Columns columns, const BarPenalty& penalty) {
  return {covariances_.get_matrix(columns), columns, penalty};
}

bool BuckleyJamesIteration::solve_fixed_point(ImputedFit& fit, const BarPenalty& penalty,
                                              double tolerance) {
  const int first_step = step_count_;
  while (!fit.columns.empty()) {
    const SupportStatus status = iterate_on_support(fit, penalty, tolerance, first_step);
    if (status != SupportStatus::kChanged) return status == SupportStatus::kConverged;
    impute_residuals(fit, std::max(tolerance, kCoarseImputationTolerance));
  }
  return true;
}

// Each step solves the subproblem with Gram matrix A and target g + A b, where g is the negative
// gradient at b. A cancels at a fixed point, so it may be any positive definite matrix. Using the
// information matrix anticipates how the imputation responds to the step.
BuckleyJamesIteration::SupportStatus BuckleyJamesIteration::iterate_on_support(
    ImputedFit& fit, const BarPenalty& penalty, double tolerance, int first_step) {
  BarSubproblem subproblem(information_.get_matrix(fit.columns), fit.columns, penalty);
  FixedPointAccelerator accelerator(subproblem.get_gram(), fit.step_scale);
  while (true) {
    const double std_error = compute_std_error(fit);
    const Vector target = fit.negative_gradient + subproblem.get_gram() * fit.values;
    const Vector solution =
        subproblem.solve(target, fit.values,
                         compute_subproblem_tolerance(tolerance, std_error, response_.min_scale));
    if (has_support_changed(fit, solution, subproblem)) {
      assign_selected(fit, solution, subproblem);
      return SupportStatus::kChanged;
    }
    const auto step = accelerator.compute_step(solution - fit.values, tolerance, std_error);
    fit.step_scale = accelerator.get_warm_start_step_scale();
    if (!step)
      return imputer_->has_converged() ? SupportStatus::kConverged : SupportStatus::kNotConverged;
    if (step_count_ - first_step >= max_steps_ || !step->allFinite())
      return SupportStatus::kNotConverged;
    fit.values += *step;
    const double coarse_tolerance =
        kCoarseImputationTolerance * accelerator.get_step_length() / std_error;
    impute_residuals(fit, std::max(tolerance, coarse_tolerance));
  }
}

}  // namespace fcr::buckley_james
