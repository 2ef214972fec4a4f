#include "penalty/block_penalty.hpp"

#include <stdexcept>

namespace fcr {
namespace {

// Added to a denominator, so that 0 / 0 is 0.
constexpr double kDenominatorOffset = 1e-300;
// The relative accuracy of a group's norm in apply_prox, and the iteration limit of its search.
constexpr double kProxNormTolerance = 1e-14;
constexpr int kMaxProxIterations = 60;
// equalize_prox_curvature raises a curvature by less than this factor.
constexpr double kMaxCurvatureIncrease = 1.5;

// Zeroes the lanes in which `direction` would move a coefficient of 0 past a bound of 0.
LaneVector project_direction(const ColumnPenalty& column, const LaneVector& direction) {
  return direction.max(column.lower < 0 ? -kInfinity : 0).min(column.upper > 0 ? kInfinity : 0);
}

}  // namespace

void check_block_penalty(std::span<const ColumnPenalty> columns) {
  if (columns.size() == 1) return;
  for (const ColumnPenalty& column : columns) {
    if (column.positive_factor != column.negative_factor) {
      throw std::invalid_argument("In a group, positive_factor must equal negative_factor.");
    }
  }
}

LaneVector BlockPenalty::compute_norm(const double* coef) const {
  if (get_size() == 1) {
    const auto b = map_columns(coef).col(0);
    return columns_[0].positive_factor * b.max(0.0) - columns_[0].negative_factor * b.min(0.0);
  }
  LaneVector squared_norm = LaneVector::Zero();
  for (Index k = 0; k < get_size(); ++k) {
    squared_norm += (columns_[k].positive_factor * map_columns(coef).col(k)).square();
  }
  return squared_norm.sqrt();
}

LaneVector BlockPenalty::compute_value_difference(const double* from, const double* to) const {
  if (get_size() == 1) {
    // t = mean_factor * |b| + skew * b
    const ColumnPenalty& column = columns_[0];
    const double mean_factor = (column.positive_factor + column.negative_factor) / 2;
    const double skew = (column.positive_factor - column.negative_factor) / 2;
    const auto before = map_columns(from).col(0);
    const auto after = map_columns(to).col(0);
    return mean_factor * lambdas_.l1 * (after.abs() - before.abs()) +
           skew * lambdas_.l1 * (after - before) +
           column.l2_factor * lambdas_.l2 * (after - before) * (after + before);
  }
  // t1 - t0 = (t1^2 - t0^2) / (t1 + t0)
  LaneVector norm_difference = LaneVector::Zero();
  LaneVector ridge_difference = LaneVector::Zero();
  for (Index k = 0; k < get_size(); ++k) {
    const auto before = map_columns(from).col(k);
    const auto after = map_columns(to).col(k);
    const LaneVector square_difference = (after - before) * (after + before);
    norm_difference += get_squared_factor(k) * square_difference;
    ridge_difference += columns_[k].l2_factor * square_difference;
  }
  norm_difference /= compute_norm(from) + compute_norm(to) + kDenominatorOffset;
  return lambdas_.l1 * norm_difference + lambdas_.l2 * ridge_difference;
}

// |g_j| / a_j, or 0 if a bound prevents a step in the direction of -g_j.
inline LaneVector BlockPenalty::compute_column_critical_lambda(Index k,
                                                               const double* gradient) const {
  const ColumnPenalty& column = columns_[k];
  const double upward = column.upper > 0 ? 1 / (column.positive_factor + kDenominatorOffset) : 0;
  const double downward = column.lower < 0 ? 1 / (column.negative_factor + kDenominatorOffset) : 0;
  const auto g = map_columns(gradient).col(k);
  return (g * -upward).max(g * downward);
}

LaneVector BlockPenalty::compute_critical_lambda(const double* gradient) const {
  if (get_size() == 1) return compute_column_critical_lambda(0, gradient);
  LaneVector squared_norm = LaneVector::Zero();
  for (Index k = 0; k < get_size(); ++k) {
    squared_norm += compute_column_critical_lambda(k, gradient).square();
  }
  return squared_norm.sqrt();
}

void BlockPenalty::compute_min_norm_subgradient(const double* coef, const double* gradient,
                                                double* subgradient) const {
  if (get_size() == 1) {
    const ColumnPenalty column = columns_[0];
#pragma omp simd
    for (int lane = 0; lane < kSegmentSize; ++lane) {
      subgradient[lane] = CoordinatePenalty(column, lambdas_[lane])
                              .compute_min_norm_subgradient(coef[lane], gradient[lane]);
    }
    return;
  }
  // For t > 0, the gradient of l1 * t is that of a ridge of curvature l1 a_j^2 / t. At t = 0, its
  // subdifferential cancels the fraction l1 / (critical lambda) of the loss's gradient.
  const LaneVector norm = compute_norm(coef);
  const LaneVector l1_over_norm = lambdas_.l1 / (norm + kDenominatorOffset);
  const LaneVector remaining_fraction =
      (1 - lambdas_.l1 / (compute_critical_lambda(gradient) + kDenominatorOffset)).max(0.0);
  for (Index k = 0; k < get_size(); ++k) {
    const ColumnPenalty column = columns_[k];
    for (int lane = 0; lane < kSegmentSize; ++lane) {
      const Index entry = k * kSegmentSize + lane;
      const bool is_nonzero = norm[lane] > 0;
      CoordinatePenalty ridge(column, {0, lambdas_.l2[lane]});
      if (is_nonzero) {
        ridge.add_curvature(l1_over_norm[lane] * column.positive_factor * column.positive_factor);
      }
      subgradient[entry] = ridge.compute_min_norm_subgradient(coef[entry], gradient[entry]) *
                           (is_nonzero ? 1 : remaining_fraction[lane]);
    }
  }
}

// With h_j the curvature including the ridge, the minimizer is 0 if ||v / a|| <= l1. Otherwise,
//
//   b_j(t) = clamp(t v_j / (t h_j + l1 a_j^2), lower_j, upper_j),   where t solves ||a b(t)|| = t.
//
// Without bounds, (||v / a|| - l1) / max_j(h_j / a_j^2) <= t <= ||a v / h||.
void BlockPenalty::apply_prox(const double* curvature, double* linear_term) const {
  Eigen::Map<LaneMatrix> values(linear_term, kSegmentSize, get_size());
  LaneVector squared_dual_norm = LaneVector::Zero();
  LaneVector max_scaled_curvature = LaneVector::Zero();
  LaneVector squared_upper_bound = LaneVector::Zero();
  for (Index k = 0; k < get_size(); ++k) {
    const LaneVector h = map_columns(curvature).col(k) + get_ridge_curvature(k);
    const double squared_factor = get_squared_factor(k);
    values.col(k) = project_direction(columns_[k], values.col(k));
    squared_dual_norm += values.col(k).square() * (1 / squared_factor);
    max_scaled_curvature = max_scaled_curvature.max(h * (1 / squared_factor));
    squared_upper_bound += squared_factor * (values.col(k) / h).square();
  }
  const LaneVector excess = squared_dual_norm.sqrt() - lambdas_.l1;
  const LaneFlags is_nonzero = excess > 0;
  if (!is_nonzero.any()) {
    values.setZero();
    return;
  }
  const LaneVector norm =
      solve_prox_norm(curvature, linear_term, is_nonzero, excess.max(0.0) / max_scaled_curvature,
                      squared_upper_bound.sqrt());
  for (Index k = 0; k < get_size(); ++k) {
    const LaneVector h = map_columns(curvature).col(k) + get_ridge_curvature(k);
    const LaneVector unclamped =
        norm * values.col(k) /
        (norm * h + get_squared_factor(k) * lambdas_.l1 + kDenominatorOffset);
    values.col(k) = unclamped.max(columns_[k].lower).min(columns_[k].upper);
  }
}

// Solves t / ||a b(t)|| = 1 on [0, upper] from t = `norm`, by Newton's method with a bisection
// safeguard. The left side is nearly linear in t, and exactly so if h_j / a_j^2 is constant.
LaneVector BlockPenalty::solve_prox_norm(const double* curvature, const double* linear_term,
                                         const LaneFlags& is_nonzero, LaneVector norm,
                                         LaneVector upper) const {
  LaneVector lower = LaneVector::Zero();
  for (int iteration = 0; iteration < kMaxProxIterations; ++iteration) {
    LaneVector squared_ratio = LaneVector::Zero();  // (||a b(t)|| / t)^2
    LaneVector decay = LaneVector::Zero();          // -1/2 times its derivative
    const LaneVector inverse_norm = 1 / (norm + kDenominatorOffset);
    for (Index k = 0; k < get_size(); ++k) {
      const ColumnPenalty& column = columns_[k];
      const LaneVector h = map_columns(curvature).col(k) + get_ridge_curvature(k);
      const double squared_factor = get_squared_factor(k);
      const LaneVector inverse = 1 / (norm * h + squared_factor * lambdas_.l1 + kDenominatorOffset);
      const LaneVector unclamped = map_columns(linear_term).col(k) * inverse;
      const LaneVector clamped =
          unclamped.max(column.lower * inverse_norm).min(column.upper * inverse_norm);
      LaneVector decay_rate = h * inverse;
      if (column.lower > -kInfinity || column.upper < kInfinity) {
        decay_rate = (clamped == unclamped).select(decay_rate, inverse_norm);
      }
      squared_ratio += squared_factor * clamped.square();
      decay += squared_factor * clamped.square() * decay_rate;
    }
    const LaneVector ratio = squared_ratio.sqrt();
    const auto is_unconverged = is_nonzero && (ratio - 1).abs() > kProxNormTolerance;
    if (!is_unconverged.any()) break;
    lower = (ratio > 1).select(norm, lower);
    upper = (ratio > 1).select(upper, norm);
    const LaneVector newton_iterate = norm + squared_ratio * (ratio - 1) / decay;
    const LaneVector next = (newton_iterate > lower && newton_iterate <= upper)
                                .select(newton_iterate, (lower + upper) / 2);
    norm = is_unconverged.select(next, norm);
  }
  return norm;
}

// If h_j / a_j^2 is constant, the initial value of solve_prox_norm is its solution.
void BlockPenalty::equalize_prox_curvature(double* curvature) const {
  Eigen::Map<LaneMatrix> values(curvature, kSegmentSize, get_size());
  LaneVector max_ratio = LaneVector::Zero();
  LaneVector min_ratio = LaneVector::Constant(kInfinity);
  for (Index k = 0; k < get_size(); ++k) {
    const LaneVector ratio = (values.col(k) + get_ridge_curvature(k)) / get_squared_factor(k);
    max_ratio = max_ratio.max(ratio);
    min_ratio = min_ratio.min(ratio);
  }
  if (!(max_ratio < kMaxCurvatureIncrease * min_ratio).all()) return;
  for (Index k = 0; k < get_size(); ++k) {
    values.col(k) = max_ratio * get_squared_factor(k) - get_ridge_curvature(k);
  }
}

}  // namespace fcr
