#include "survival/location_scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "survival/normal.hpp"

namespace fcr {
namespace {

// Another family must exceed the normal's log likelihood by this, since the fit is used to
// extrapolate to a tail that has no data.
constexpr double kMinLogLikelihoodAdvantage = 0.7;
constexpr int kMaxFitIterations = 50;
constexpr double kLogLikelihoodTolerance = 1e-6;
// Keeps exp(z) finite.
constexpr double kMaxStandardValue = 700;

// Bounds are rounded to a grid, so an iteration's cost does not depend on the row count. The grid
// has this many equal bins over the range of the finite bounds, and two infinite edges.
constexpr int kGridBinCount = 128;
constexpr int kGridEdgeCount = kGridBinCount + 3;
constexpr double kMinGridRange = 1e-200;

// The total weight of the rows whose bounds round to these two edges.
struct GridInterval {
  int lower_edge;
  int upper_edge;
  double weight;
};

struct GroupedData {
  std::array<double, kGridEdgeCount> edges{};  // the two infinite ones are stored as 0
  std::vector<GridInterval> intervals;
};

std::pair<double, double> find_finite_range(VectorIn lower, VectorIn upper, VectorIn weights) {
  double min_bound = kInfinity;
  double max_bound = -kInfinity;
  for (Index i = 0; i < weights.size(); ++i) {
    for (const double bound : {lower[i], upper[i]}) {
      if (weights[i] == 0 || !std::isfinite(bound)) continue;
      min_bound = std::min(min_bound, bound);
      max_bound = std::max(max_bound, bound);
    }
  }
  return {min_bound, max_bound};
}

GroupedData group_on_grid(VectorIn lower, VectorIn upper, VectorIn weights) {
  const std::pair<double, double> range = find_finite_range(lower, upper, weights);
  const double origin = range.first;
  const double bin_width = std::max(range.second - origin, kMinGridRange) / kGridBinCount;
  const auto compute_grid_position = [&](double bound) {
    return std::clamp((bound - origin) / bin_width + 1, 0.0, kGridEdgeCount - 1.0);
  };
  Matrix weight_sums = Matrix::Zero(kGridEdgeCount, kGridEdgeCount);
  for (Index i = 0; i < weights.size(); ++i) {
    if (weights[i] == 0) continue;
    const double lower_position = compute_grid_position(lower[i]);
    int lower_edge = static_cast<int>(lower_position + 0.5);
    int upper_edge = static_cast<int>(compute_grid_position(upper[i]) + 0.5);
    if (lower_edge == upper_edge) {
      // An exact value or a narrow interval takes the bin that contains its lower bound.
      lower_edge = std::clamp(static_cast<int>(lower_position), 1, kGridBinCount);
      upper_edge = lower_edge + 1;
    }
    weight_sums(lower_edge, upper_edge) += weights[i];
  }

  GroupedData data;
  for (int k = 1; k < kGridEdgeCount - 1; ++k) data.edges[k] = origin + (k - 1) * bin_width;
  for (int upper_edge = 1; upper_edge < kGridEdgeCount; ++upper_edge) {
    for (int lower_edge = 0; lower_edge < upper_edge; ++lower_edge) {
      const double weight = weight_sums(lower_edge, upper_edge);
      if (weight > 0) data.intervals.push_back({lower_edge, upper_edge, weight});
    }
  }
  return data;
}

struct LocationScaleIterate {
  LocationScaleDistribution distribution;
  double log_likelihood;
  Eigen::Vector2d newton_step;  // in (shift, inverse_scale)
};

// Solves matrix * x = right_side by Cramer's rule.
Eigen::Vector2d solve_symmetric_2x2(const Eigen::Matrix2d& matrix,
                                    const Eigen::Vector2d& right_side) {
  const double determinant = matrix(0, 0) * matrix(1, 1) - matrix(0, 1) * matrix(0, 1);
  return Eigen::Vector2d(matrix(1, 1) * right_side[0] - matrix(0, 1) * right_side[1],
                         matrix(0, 0) * right_side[1] - matrix(0, 1) * right_side[0]) /
         determinant;
}

// An interval with standardised bounds z_a and z_b has the probability P = F(z_b) - F(z_a). The
// gradients of those bounds in (shift, inverse_scale) are a = (-1, lower) and b = (-1, upper), so
//
//   score = (f(z_b) b - f(z_a) a) / P,
//   information = score score' - (f'(z_b) b b' - f'(z_a) a a') / P.
LocationScaleIterate evaluate_iterate(const GroupedData& data,
                                      const LocationScaleDistribution& distribution) {
  std::array<DistributionValues, kGridEdgeCount> edge_values;
  edge_values.front() = {0, 1, 0, 0};
  edge_values.back() = {1, 0, 0, 0};
  for (int k = 1; k < kGridEdgeCount - 1; ++k) {
    const double z = distribution.standardize_value(data.edges[k]);
    edge_values[k] = evaluate_standard_distribution(distribution.family, z);
  }
  double log_likelihood = 0;
  Eigen::Vector2d total_score = Eigen::Vector2d::Zero();
  Eigen::Matrix2d information = Eigen::Matrix2d::Zero();
  for (const auto& [lower_edge, upper_edge, weight] : data.intervals) {
    const DistributionValues& lower = edge_values[lower_edge];
    const DistributionValues& upper = edge_values[upper_edge];
    const double probability =
        lower.cdf < 0.5 ? upper.cdf - lower.cdf : lower.survival - upper.survival;
    const Eigen::Vector2d a(-1, data.edges[lower_edge]);
    const Eigen::Vector2d b(-1, data.edges[upper_edge]);
    const Eigen::Vector2d score = (upper.density * b - lower.density * a) / probability;
    const Eigen::Matrix2d probability_hessian =
        upper.density_derivative * b * b.transpose() - lower.density_derivative * a * a.transpose();
    log_likelihood += weight * std::log(probability);
    total_score += weight * score;
    information += weight * (score * score.transpose() - probability_hessian / probability);
  }
  return {distribution, log_likelihood, solve_symmetric_2x2(information, total_score)};
}

// Newton's method with step halving. It starts with the grid mapped onto [-2, 2].
LocationScaleIterate fit_family(const GroupedData& data, DistributionFamily family) {
  const double inverse_scale = 4 / (data.edges[kGridEdgeCount - 2] - data.edges[1]);
  const double shift = inverse_scale * data.edges[kGridEdgeCount / 2];
  LocationScaleIterate current = evaluate_iterate(data, {family, shift, inverse_scale});
  for (int k = 0; k < kMaxFitIterations && current.newton_step.allFinite(); ++k) {
    LocationScaleIterate trial{current.distribution, -kInfinity, current.newton_step};
    trial.distribution.shift += current.newton_step[0];
    trial.distribution.inverse_scale += current.newton_step[1];
    if (trial.distribution.inverse_scale > 0) trial = evaluate_iterate(data, trial.distribution);
    const double gain = trial.log_likelihood - current.log_likelihood;
    if (gain >= 0) {
      current = trial;
      if (gain < kLogLikelihoodTolerance) break;
    } else {
      current.newton_step /= 2;
    }
  }
  return current;
}

}  // namespace

DistributionValues evaluate_standard_distribution(DistributionFamily family, double z) {
  if (family == DistributionFamily::kNormal) {
    const double tail = compute_normal_cdf(-std::abs(z));
    const double density = compute_normal_density(z);
    if (z < 0) return {tail, 1 - tail, density, -z * density};
    return {1 - tail, tail, density, -z * density};
  }
  const double exp_z = std::exp(std::min(z, kMaxStandardValue));
  if (family == DistributionFamily::kLogistic) {
    const double survival = 1 / (1 + exp_z);
    const double cdf = exp_z * survival;
    const double density = cdf * survival;
    return {cdf, survival, density, density * (survival - cdf)};
  }
  const double survival = std::exp(-exp_z);
  const double density = exp_z * survival;
  return {-std::expm1(-exp_z), survival, density, density * (1 - exp_z)};
}

LocationScaleDistribution fit_location_scale_distribution(VectorIn lower, VectorIn upper,
                                                          VectorIn weights) {
  const GroupedData data = group_on_grid(lower, upper, weights);
  LocationScaleIterate best = fit_family(data, DistributionFamily::kNormal);
  best.log_likelihood += kMinLogLikelihoodAdvantage;
  for (const auto family : {DistributionFamily::kLogistic, DistributionFamily::kExtremeValue}) {
    const LocationScaleIterate candidate = fit_family(data, family);
    if (candidate.log_likelihood > best.log_likelihood) best = candidate;
  }
  return best.distribution;
}

}  // namespace fcr
