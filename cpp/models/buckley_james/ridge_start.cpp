#include "models/buckley_james/ridge_start.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/outer_products.hpp"

namespace fcr::buckley_james {
namespace {

// The dual form needs a positive ridge on every column. The primal steps that follow remove it.
constexpr double kMinDualRidge = 1e-8;
constexpr int kMaxDualSteps = 100;
constexpr double kPrimalTolerance = 1e-4;  // in standard errors

// Ridge regression of a centered response y, by an n x n system. With centered columns Z, row
// weights W and V = diag(1 / ridges), the solution is b = V Z' W^1/2 (I + W^1/2 Z V Z' W^1/2)^-1
// W^1/2 y.
Vector solve_dual_ridge(const Design& design, const Vector& normalized_weights, Columns columns,
                        const Vector& ridges, const Vector& response) {
  const Index row_count = design.get_row_count();
  const Vector inverse_ridges = ridges.cwiseMax(kMinDualRidge).cwiseInverse();
  const Vector root_weights = normalized_weights.cwiseSqrt();
  Matrix kernel = Matrix::Identity(round_up(row_count, kLanes<double>), row_count);
  for_each_lane_group<double>(design, columns, 0, [&](Index begin, Index end, Lanes<double> z) {
    for (Index k = 0; k < end - begin; ++k) {
      const double mean = normalized_weights.dot(z.get_vector(k));
      z.get_vector(k) = std::sqrt(inverse_ridges[begin + k]) * root_weights.array() *
                        (z.get_vector(k).array() - mean);
    }
    add_outer_products(kernel, z, 1);
  });
  Vector dual = root_weights.cwiseProduct(
      Cholesky<double>(kernel.topRows(row_count)).solve(root_weights.cwiseProduct(response)));
  dual -= dual.sum() * normalized_weights;  // equivalent to centering the columns
  return design.multiply_transposed(columns, dual).cwiseProduct(inverse_ridges);
}

// For each column of the design, its block's squared norm, ignoring correlation within a group.
Vector compute_squared_block_norms(const Coefficients& model, const BarColumnPenalties& penalties) {
  Vector squared_norms = Vector::Zero(penalties.std_devs.size());
  for (Index k = 0; k < model.values.size(); ++k) {
    const int j = model.columns[k];
    squared_norms[j] = std::pow(model.values[k] * penalties.std_devs[j], 2);
  }
  for (const auto& group : penalties.groups) {
    const double sum = gather_values(squared_norms, group->columns).sum();
    for (const int j : group->columns) squared_norms[j] = sum;
  }
  return squared_norms;
}

template <class Predicate>
void erase_columns_if(Coefficients& model, const Predicate& should_erase) {
  Index count = 0;
  for (Index k = 0; k < model.values.size(); ++k) {
    if (should_erase(model.columns[k])) continue;
    model.columns[count] = model.columns[k];
    model.values[count] = model.values[k];
    ++count;
  }
  model.columns.resize(count);
  model.values.conservativeResize(count);
}

// Runs the initial ridge regression and then reweights in the dual form, until so many blocks have
// vanished that the columns no longer outnumber the rows.
void reweight_in_dual_form(const Design& design, const Vector& normalized_weights,
                           const BarColumnPenalties& penalties, double alpha,
                           const Vector& response, const Vector& initial_ridges,
                           Coefficients& model) {
  const BarPenalty penalty = penalties.make_penalty(alpha);
  const Vector weighted_response = normalized_weights.cwiseProduct(response);
  const double response_std_dev = std::sqrt(weighted_response.dot(response));
  Vector ridges = initial_ridges;
  for (int step = 0; step < kMaxDualSteps; ++step) {
    model.values = solve_dual_ridge(design, normalized_weights, model.columns,
                                    gather_values(ridges, model.columns), response);
    const Vector squared_norms = compute_squared_block_norms(model, penalties);
    erase_columns_if(model, [&](int j) {
      return is_vanishing_block(std::sqrt(squared_norms[j]), response_std_dev,
                                penalty.get_lambda(j));
    });
    if (std::ssize(model.columns) <= design.get_row_count()) return;
    for (const int j : model.columns) {
      if (penalty.get_lambda(j) == 0) continue;
      ridges[j] = penalty.get_ridge(j) +
                  penalty.get_lambda(j) * std::pow(penalties.std_devs[j], 2) / squared_norms[j];
    }
  }
}

}  // namespace

Coefficients solve_from_ridge_start(const BarProblem& problem,
                                    const WeightedResponse& weighted_response,
                                    const BarColumnPenalties& penalties,
                                    BuckleyJamesIteration& iteration, const ImputedFit& fit,
                                    double alpha) {
  const Design& design = problem.design;
  const Vector& weights = weighted_response.normalized_weights;
  Vector response = fit.fitted + fit.residuals;
  response.array() -= weights.dot(response);
  const double initial_ridge = problem.options.initial_ridge / weighted_response.total_weight;
  const Vector initial_ridges = penalties.ridges + initial_ridge * penalties.ridge_factors;

  Coefficients model{penalties.get_usable_columns(), {}};
  const bool is_wide = std::ssize(model.columns) > design.get_row_count();
  if (is_wide)
    reweight_in_dual_form(design, weights, penalties, alpha, response, initial_ridges, model);
  if (model.columns.empty() || std::ssize(model.columns) > design.get_row_count()) return model;

  const Vector target = design.multiply_transposed(model.columns, weights.cwiseProduct(response));
  if (!is_wide) {
    const BarPenalty ridge_only{.ridges = {initial_ridges.data(), problem.all_columns.size()}};
    model.values = iteration.make_subproblem(model.columns, ridge_only).solve(target, {}, 0);
  }
  const BarPenalty penalty = penalties.make_penalty(alpha);
  const double tolerance = kPrimalTolerance * iteration.compute_std_error(fit);
  model.values =
      iteration.make_subproblem(model.columns, penalty).solve(target, model.values, tolerance);
  const Vector squared_norms = compute_squared_block_norms(model, penalties);
  erase_columns_if(model,
                   [&](int j) { return squared_norms[j] == 0 && penalty.get_lambda(j) != 0; });
  return model;
}

}  // namespace fcr::buckley_james
