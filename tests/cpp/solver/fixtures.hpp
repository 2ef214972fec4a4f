#pragma once

// A least squares problem, and dense reference computations that share no code with the solvers.

#include "linalg/cholesky.hpp"
#include "loss/squared_error.hpp"
#include "penalty/fixtures.hpp"
#include "solver/context.hpp"
#include "solver/kkt_check.hpp"

namespace fcr::tests {

// The loss is b'Hb / 2 - c'b plus a constant. As in a fold, a fifth of its row weights are 0, while
// the design is standardized over all rows. Five columns have an effect.
struct RegressionProblem {
  // Each column is a common factor times `collinearity`, plus independent noise.
  RegressionProblem(Index row_count, Index column_count, double collinearity = 0.5)
      : x(make_random_matrix(row_count, column_count, 1)), weights(Vector::Ones(row_count)) {
    const Matrix noise = make_random_matrix(row_count, 2, 2);
    x.colwise() += collinearity * noise.col(0);
    design = make_dense_design(x.data(), row_count, column_count, 1, row_count, weights);
    float32_design = design->make_float32_view();
    z = unpack_lanes(design->copy_columns<double>(make_index_range(column_count)), column_count);

    response = 3 + 0.5 * noise.col(1).array();
    for (Index k = 0; k < 5; ++k) response += std::pow(-0.7, k) * z.col(k * column_count / 5);
    for (Index i = 0; i < row_count; i += 5) weights[i] = 0;
    loss = std::make_unique<SquaredError>(response, weights);

    weights /= weights.sum();
    centered_z = z;
    for (Index j = 0; j < column_count; ++j) centered_z.col(j).array() -= weights.dot(z.col(j));
  }

  Objective make_objective(std::shared_ptr<const Penalty> penalty) const {
    return {*design, *float32_design, *loss, std::move(penalty)};
  }

  Matrix compute_hessian() const {
    return multiply_matrices(centered_z.transpose(), weights.asDiagonal() * centered_z);
  }

  Vector compute_gradient(const Vector& coef) const {
    Vector residuals = -response;
    for (Index j = 0; j < coef.size(); ++j) {
      if (coef[j] != 0) residuals += coef[j] * z.col(j);
    }
    return multiply_matrices(centered_z.transpose(), weights.cwiseProduct(residuals));
  }

  // The ridge estimate among `columns`, from the normal equations.
  Vector solve_ridge(const std::vector<int>& columns, double l2) const {
    Matrix hessian = compute_hessian()(columns, columns);
    hessian.diagonal().array() += 2 * l2;
    const Vector gradient = compute_gradient(Vector::Zero(z.cols()));
    return -Cholesky<double>(hessian).solve(gather_values(gradient, columns));
  }

  Matrix x;
  Vector weights;
  Vector response;
  Matrix z;
  Matrix centered_z;  // under `weights`
  std::shared_ptr<const Design> design;
  std::shared_ptr<const Design> float32_design;
  std::unique_ptr<SquaredError> loss;
};

// All factors are 1.
inline std::shared_ptr<const Penalty> make_uniform_penalty(Index column_count, int group_count = 0,
                                                           int group_size = 1) {
  return std::make_shared<TablePenalty>(std::vector<ColumnPenalty>(column_count), group_count,
                                        group_size);
}

// Singletons, of which some are bounded, some are asymmetric and one is unpenalized.
inline std::shared_ptr<const Penalty> make_mixed_penalty(Index column_count) {
  std::vector<ColumnPenalty> columns(column_count);
  for (Index j = 0; j < column_count; j += 2) columns[j].negative_factor = 2.5;
  for (Index j = 1; j < column_count; j += 3) columns[j].lower = 0;
  columns[0].upper = 0.4;
  columns[3] = {0, 0, 0};
  return std::make_shared<TablePenalty>(columns);
}

inline std::vector<Lambda> make_lambda_grid(double first_l1, double ratio, int count,
                                            double l2_ratio = 0) {
  std::vector<Lambda> lambdas;
  for (int k = 0; k < count; ++k) {
    const double l1 = first_l1 * std::pow(ratio, k);
    lambdas.push_back({l1, l2_ratio * l1});
  }
  return lambdas;
}

// A segment over all blocks, at zero and with its gradient and KKT errors.
inline PathSegment make_full_segment(const SolverContext& context,
                                     const std::vector<Lambda>& lambdas) {
  const Index block_count = context.objective.penalty->get_blocks().get_count();
  PathSegment segment(context.objective, make_index_range(block_count), lambdas,
                      context.options.tol);
  certify_working_set(segment);
  return segment;
}

inline Vector densify_coefficients(const Coefficients& coef, Index column_count) {
  Vector dense = Vector::Zero(column_count);
  for (Index k = 0; k < coef.values.size(); ++k) dense[coef.columns[k]] = coef.values[k];
  return dense;
}

// The distance from -gradient to the subdifferential of one block's penalty. A group has no bounds.
inline double compute_reference_violation(const Penalty& penalty, Index block, Lambda lambda,
                                          const Vector& all_coef, const Vector& all_gradient) {
  const Columns columns = penalty.get_blocks()[block];
  const Vector coef = gather_values(all_coef, columns);
  Vector gradient = gather_values(all_gradient, columns);
  Vector factors(coef.size());
  ColumnPenalty column;
  for (Index k = 0; k < coef.size(); ++k) {
    column = penalty.get_column_penalty(block, columns[k]);
    if (coef[k] < column.lower || coef[k] > column.upper) return kInfinity;
    gradient[k] += 2 * lambda.l2 * column.l2_factor * coef[k];
    factors[k] = column.positive_factor;
  }
  if (coef.size() > 1) {
    const double norm = factors.cwiseProduct(coef).norm();
    if (norm == 0) return std::max(gradient.cwiseQuotient(factors).norm() - lambda.l1, 0.0);
    return (gradient + lambda.l1 / norm * factors.cwiseAbs2().cwiseProduct(coef)).norm();
  }
  const double b = coef[0];
  double lowest = lambda.l1 * (b > 0 ? column.positive_factor : -column.negative_factor);
  double highest = lambda.l1 * (b < 0 ? -column.negative_factor : column.positive_factor);
  if (b == column.lower) lowest = -kInfinity;
  if (b == column.upper) highest = kInfinity;
  return std::abs(gradient[0] + std::clamp(-gradient[0], lowest, highest));
}

// The largest violation over all blocks, relative to l1.
inline double compute_reference_kkt_error(const RegressionProblem& problem, const Penalty& penalty,
                                          Lambda lambda, const Vector& coef) {
  const Vector gradient = problem.compute_gradient(coef);
  double violation = 0;
  for (Index block = 0; block < penalty.get_blocks().get_count(); ++block) {
    violation = max_with_nan(violation,
                             compute_reference_violation(penalty, block, lambda, coef, gradient));
  }
  return violation / lambda.l1;
}

// Plain cyclic coordinate descent on b'Hb / 2 + g'b plus a penalty of singletons.
inline Vector solve_reference_problem(const Matrix& hessian, Vector gradient,
                                      const Penalty& penalty, Lambda lambda) {
  Vector coef = Vector::Zero(gradient.size());
  for (double max_change = 1; max_change > 1e-12;) {
    max_change = 0;
    for (int j = 0; j < coef.size(); ++j) {
      const ColumnPenalty column = penalty.get_column_penalty(j, j);
      const double linear_term = hessian(j, j) * coef[j] - gradient[j];
      const double thresholded = std::max(linear_term - lambda.l1 * column.positive_factor, 0.0) +
                                 std::min(linear_term + lambda.l1 * column.negative_factor, 0.0);
      const double curvature = hessian(j, j) + 2 * lambda.l2 * column.l2_factor;
      const double value = std::clamp(thresholded / curvature, column.lower, column.upper);
      if (value == coef[j]) continue;
      gradient += (value - coef[j]) * hessian.col(j);
      max_change = std::max(max_change, std::abs(value - coef[j]));
      coef[j] = value;
    }
  }
  return coef;
}

}  // namespace fcr::tests
