#include "inference/profile_likelihood.hpp"

#include <algorithm>

#include "linalg/cholesky.hpp"
#include "linalg/secant_history.hpp"
#include "runtime/job.hpp"

namespace fcr {
namespace {

// A constrained maximization stops when the predicted gain is below this fraction of the decrease
// from the estimate. It adds that gain, which leaves a much smaller error.
constexpr double kProfileTolerance = 0.01;
constexpr double kMinProfileGain = 1e-6;
constexpr int kMaxProfileIterations = 200;
constexpr int kMaxProfileHalvings = 40;
constexpr int kProfileHistorySize = 30;
constexpr double kMinProfileGainRatio = 0.1;

// A profile is evaluated at about every integer |z| up to kMaxTracedRoot, interpolated between
// those nodes, and continued along its tangent, which is conservative since it is concave.
constexpr double kMaxTracedRoot = 3.8;
constexpr int kMaxProfileNodes = 50;
constexpr int kPointsPerSegment = 32;
constexpr int kTangentPointCount = 100;
constexpr double kTangentGrowthFactor = 1.1;
// The unpenalized likelihood is monotone if its |z| is still below this at the last node. It is 0
// there for a level without events, and 3 for a level with one.
constexpr double kMaxMonotoneRoot = 1;

}  // namespace

ProfileLikelihood::ProfileLikelihood(Evaluate evaluate, const Vector& estimate,
                                     Matrix inverse_information)
    : evaluate_(std::move(evaluate)),
      estimate_(evaluate_(estimate)),
      inverse_information_(std::move(inverse_information)) {}

// `contrasts` is C'. With V the inverse information, the directions are V C' (C V C')^-1.
ProfileLikelihood::Constraint ProfileLikelihood::make_constraint(const Matrix& contrasts) const {
  const Matrix covariances = inverse_information_ * contrasts;
  const Matrix directions =
      covariances * Cholesky<double>(contrasts.transpose() * covariances).compute_inverse();
  return {directions, inverse_information_ - directions * covariances.transpose()};
}

// The value is relative to the maximum.
LikelihoodPoint ProfileLikelihood::evaluate_penalized(const Vector& coef) const {
  LikelihoodPoint point = evaluate_(coef);
  point.log_likelihood -= estimate_.log_likelihood + estimate_.score.dot(coef - estimate_.coef);
  point.score -= estimate_.score;
  return point;
}

// Limited-memory BFGS with backtracking. Every step stays in the constrained subspace.
LikelihoodPoint ProfileLikelihood::maximize_constrained(const Vector& start,
                                                        const Constraint& constraint) const {
  LikelihoodPoint point = evaluate_penalized(start);
  SecantHistory<Vector> history(kProfileHistorySize);
  for (int iteration = 0; iteration < kMaxProfileIterations; ++iteration) {
    check_cancelled();
    Vector step = point.score;
    history.apply_inverse(step, [&](Vector& v) { v = constraint.inverse_information * v; });
    const double predicted_gain = step.dot(point.score) / 2;
    if (!(predicted_gain > kMinProfileGain - kProfileTolerance * point.log_likelihood)) {
      return {point.coef + step, point.log_likelihood + predicted_gain, point.score};
    }

    LikelihoodPoint next = evaluate_penalized(point.coef + step);
    const auto has_sufficient_gain = [&] {
      const double gain = next.log_likelihood - point.log_likelihood;
      return gain >= kMinProfileGainRatio * step.dot(point.score);
    };
    for (int halving = 0; !has_sufficient_gain(); ++halving) {
      if (halving == kMaxProfileHalvings) return point;
      step /= 2;
      next = evaluate_penalized(point.coef + step);
    }
    const Vector score_decrease = point.score - next.score;
    if (const double curvature = step.dot(score_decrease); curvature > 0) {
      history.add_pair({step, score_decrease, curvature});
    }
    point = std::move(next);
  }
  return point;
}

double ProfileLikelihood::compute_likelihood_ratio(const Matrix& contrasts) const {
  const Constraint constraint = make_constraint(contrasts);
  const Vector shift = -constraint.directions * (contrasts.transpose() * estimate_.coef);
  const double decrease = -maximize_constrained(estimate_.coef + shift, constraint).log_likelihood;
  const double penalty_decrease = estimate_.score.dot(shift);
  return 2 * std::max(decrease - std::max(penalty_decrease, 0.0), 0.0);
}

// Follows the penalized profile upwards from the estimate. If 0 is above the last node, it is
// added.
std::vector<ProfileLikelihood::Node> ProfileLikelihood::trace_profile(const Vector& contrast,
                                                                      double design_effect) const {
  const Constraint constraint = make_constraint(contrast);
  const Vector direction = constraint.directions.col(0);
  std::vector<Node> nodes{{0, 0, 0}};
  Vector coef = estimate_.coef;
  const auto add_node = [&](double distance) {
    const Vector start = coef + (distance - nodes.back().distance) * direction;
    const LikelihoodPoint point = maximize_constrained(start, constraint);
    coef = point.coef;
    nodes.push_back({distance, -point.log_likelihood, -point.score.dot(direction)});
  };

  double step = std::sqrt(design_effect * contrast.dot(inverse_information_ * contrast));
  while (std::ssize(nodes) < kMaxProfileNodes) {
    add_node(nodes.back().distance + step);
    const double z = std::sqrt(2 * nodes.back().decrease / design_effect);
    if (!(z < kMaxTracedRoot && nodes.back().slope > 0)) break;
    step = design_effect * z / nodes.back().slope;
  }
  const double null_distance = -contrast.dot(estimate_.coef);
  if (null_distance > nodes.back().distance) add_node(null_distance);
  return nodes;
}

// For the values above the estimate.
SignedRoots ProfileLikelihood::compute_upper_roots(const Vector& contrast,
                                                   double design_effect) const {
  const std::vector<Node> nodes = trace_profile(contrast, design_effect);
  std::vector<double> distances;
  std::vector<double> decreases;
  // Cubic Hermite interpolation.
  for (std::size_t k = 1; k < nodes.size(); ++k) {
    const Node& left = nodes[k - 1];
    const Node& right = nodes[k];
    const double width = right.distance - left.distance;
    for (int m = 1; m <= kPointsPerSegment; ++m) {
      const double t = static_cast<double>(m) / kPointsPerSegment;
      distances.push_back(left.distance + t * width);
      decreases.push_back(left.decrease + t * t * (3 - 2 * t) * (right.decrease - left.decrease) +
                          width * t * (1 - t) * ((1 - t) * left.slope - t * right.slope));
    }
  }
  const Node& last = nodes.back();
  for (int m = 0; m < kTangentPointCount; ++m) {
    distances.push_back(distances.back() * kTangentGrowthFactor);
    decreases.push_back(last.decrease + last.slope * (distances.back() - last.distance));
  }

  const Vector covariances = inverse_information_ * contrast;
  double penalty_slope =
      std::max(estimate_.score.dot(covariances) / contrast.dot(covariances), 0.0);
  double origin = contrast.dot(estimate_.coef);
  const double last_statistic = 2 * (last.decrease - penalty_slope * last.distance) / design_effect;
  if (last_statistic < kMaxMonotoneRoot * kMaxMonotoneRoot) {
    penalty_slope = 0;
    origin = std::max(origin, 0.0);
  }

  const Index count = std::ssize(distances);
  SignedRoots roots{Vector::Constant(count + 1, origin), Vector::Zero(count + 1)};
  for (Index k = 0; k < count; ++k) {
    const double statistic = 2 * (decreases[k] - penalty_slope * distances[k]) / design_effect;
    roots.values[k + 1] += distances[k];
    roots.z[k + 1] = std::min(roots.z[k], -std::sqrt(std::max(statistic, 0.0)));
  }
  return roots;
}

SignedRoots ProfileLikelihood::compute_signed_roots(const Vector& contrast,
                                                    double design_effect) const {
  const SignedRoots lower = compute_upper_roots(-contrast, design_effect);
  const SignedRoots upper = compute_upper_roots(contrast, design_effect);
  const Index count = lower.z.size() + upper.z.size();
  SignedRoots roots{Vector(count), Vector(count)};
  roots.values << -lower.values.reverse(), upper.values;
  roots.z << -lower.z.reverse(), upper.z;
  return roots;
}

}  // namespace fcr
