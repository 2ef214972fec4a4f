#pragma once

#include <cmath>
#include <optional>

#include "linalg/cholesky.hpp"

namespace fcr {

enum class BarAlgorithm { kCoordinate, kReweighted };

// Columns that BAR selects or drops together. Their squared norm is b'Nb, where the metric N is
// their covariance plus any ridge, so it does not depend on how the group is coded.
struct BarGroup {
  std::vector<int> columns;
  Matrix metric;
  Cholesky<double> metric_factor;
};

// The BAR penalty at one alpha, indexed by the design's columns. The default is no penalty.
struct BarPenalty {
  double alpha = 0;
  std::span<const double> factors = {};
  std::span<const double> ridges = {};
  std::span<const BarGroup* const> groups = {};
  BarAlgorithm algorithm = BarAlgorithm::kCoordinate;

  double get_lambda(int column) const { return factors.empty() ? 0 : alpha * factors[column]; }
  double get_ridge(int column) const { return ridges.empty() ? 0 : ridges[column]; }
  const BarGroup* get_group(int column) const { return groups.empty() ? nullptr : groups[column]; }
};

// The broken adaptive ridge estimate for a fixed response on a few columns. It is the limit of
//
//   b <- argmin  b'Gb - 2 t'b + sum_j ridge_j b_j^2 + sum_B lambda_B |b_B|^2 / |b_B previous|^2,
//
// where G is the columns' covariance matrix, the target t is their covariance with the response,
// and B ranges over blocks: groups and single columns. Indices count within `columns`.
class BarSubproblem {
 public:
  // `columns` must contain all or none of each group.
  BarSubproblem(Matrix gram, Columns columns, const BarPenalty& penalty);

  const Matrix& get_gram() const { return gram_; }
  // Whether the column is unpenalized, or its block is nonzero in `coef`.
  bool is_selected(const Vector& coef, Index index) const;

  // Iterates from `coef` until no coefficient's step changes the fitted values by more than
  // `tolerance`, in root mean square.
  Vector solve(const Vector& target, Vector coef, double tolerance);
  // trace((G + R)^-1 R) for R = diag(ridge): the degrees of freedom that the ridge removes.
  double compute_ridge_df_reduction() const;

 private:
  struct Block {
    std::vector<int> indices;  // empty for a single column
    const BarGroup* group = nullptr;
  };
  struct SweepState;
  struct GroupEstimate;

  double compute_squared_norm(const Vector& coef, Index index) const;
  Cholesky<double> factorize_ridge_system() const;

  Vector solve_by_reweighting(const Vector& target, Vector coef, double tolerance) const;
  Vector solve_reweighted_ridge(const Vector& target, const Vector& coef) const;

  Vector solve_by_coordinate_descent(const Vector& target, Vector coef, double tolerance) const;
  std::vector<int> compute_sweep_order(const SweepState& state) const;
  GroupEstimate compute_group_estimate(const SweepState& state, int index) const;
  void update_block(SweepState& state, int index) const;
  void set_coefficient(SweepState& state, int index, double value) const;

  Matrix gram_;
  Vector lambdas_;
  Vector ridges_;
  BarAlgorithm algorithm_;
  std::vector<Block> blocks_;                     // the block of each column
  std::optional<Cholesky<double>> ridge_factor_;  // cached if every lambda is 0
};

// Whether reweighting takes a block of this `norm` to zero with a negligible effect on the others.
// One step multiplies the norm by at most norm * gradient_bound / lambda.
inline bool is_vanishing_block(double norm, double gradient_bound, double lambda) {
  constexpr double kMaxContraction = 1e-3;
  return std::abs(norm) * gradient_bound < kMaxContraction * lambda;
}

}  // namespace fcr
