#include "survival/tail_completion.hpp"

#include <algorithm>
#include <cmath>

#include "survival/location_scale.hpp"

namespace fcr {
namespace {

// The NPMLE is unstable over its kOuterObservationCount outermost observations if their mass
// exceeds both kUnstableMassThreshold and kUnstableMassRatio times their fraction of the weight.
constexpr std::size_t kOuterObservationCount = 10;
constexpr double kUnstableMassThreshold = 0.2;
constexpr double kUnstableMassRatio = 3;
// Below this tail mass, the choice of family moves the mean by under 0.01 standard deviations.
constexpr double kNegligibleTailMass = 0.02;
// A tail is discretised into atoms of about kTailAtomMass, up to kMaxTailAtomCount of them.
constexpr double kTailAtomMass = 1e-3;
constexpr int kMaxTailAtomCount = 100;
// An atom whose tail mass leaves no more than this fraction of it is removed.
constexpr double kMinRemainingMassFraction = 1e-14;

constexpr int kMaxQuantileIterations = 50;
constexpr double kMaxQuantileStep = 1;
constexpr double kQuantileTolerance = 1e-9;

// The mass beyond `start` that is to be redistributed.
struct Tail {
  double side;  // +1 for the upper tail and -1 for the lower
  double start;
  double mass;
};

// Returns the (position, weight) pairs of the outermost rows, in descending order. A row's position
// is `side` times its outer bound, or its inner bound if the outer one is infinite.
std::vector<std::pair<double, double>> find_outermost_rows(double side, VectorIn lower,
                                                           VectorIn upper, VectorIn weights) {
  std::vector<std::pair<double, double>> rows;
  for (Index i = 0; i < weights.size(); ++i) {
    const double inner_bound = side > 0 ? lower[i] : -upper[i];
    const double outer_bound = side > 0 ? upper[i] : -lower[i];
    const std::pair row(outer_bound < kInfinity ? outer_bound : inner_bound, weights[i]);
    const bool is_full = rows.size() == kOuterObservationCount;
    if (weights[i] == 0 || (is_full && row <= rows.back())) continue;
    if (is_full) rows.pop_back();
    rows.insert(std::ranges::upper_bound(rows, row, std::greater()), row);
  }
  return rows;
}

// Returns the mass over the outermost observations if the NPMLE is unstable there, and otherwise
// the mass of its unbounded interval.
Tail find_tail(const Distribution& estimate, double side, VectorIn lower, VectorIn upper,
               VectorIn weights) {
  const Tail unbounded_tail =
      side > 0 ? Tail{side, estimate.atoms[estimate.atoms.size() - 1], estimate.upper_tail_mass}
               : Tail{side, estimate.atoms[0], estimate.lower_tail_mass};
  double start = unbounded_tail.start;
  double observation_count = 0;
  for (const auto& [position, weight] : find_outermost_rows(side, lower, upper, weights)) {
    start = side * position;
    observation_count += weight;
    if (observation_count >= kOuterObservationCount) break;
  }
  const double mass =
      (side * estimate.atoms.array() > side * start).select(estimate.masses, 0).sum();
  const double max_stable_mass =
      std::max(kUnstableMassThreshold, kUnstableMassRatio * kOuterObservationCount / weights.sum());
  return mass > max_stable_mass ? Tail{side, start, mass} : unbounded_tail;
}

// For a negligible `tail_mass`, the normal distribution with the moments of `estimate` saves a fit.
LocationScaleDistribution select_tail_distribution(const Distribution& estimate, double tail_mass,
                                                   VectorIn lower, VectorIn upper,
                                                   VectorIn weights) {
  const double mean = estimate.masses.dot(estimate.atoms);
  const double std_dev =
      std::sqrt(estimate.masses.dot((estimate.atoms.array() - mean).square().matrix()));
  if (tail_mass < kNegligibleTailMass && std_dev > 0) {
    return {DistributionFamily::kNormal, mean / std_dev, 1 / std_dev};
  }
  return fit_location_scale_distribution(lower, upper, weights);
}

double get_tail_probability(const DistributionValues& values, double side) {
  return side > 0 ? values.survival : values.cdf;
}

// Returns the standard value with `probability` beyond it, by Newton's method from `z` on the log
// tail probability. That function is concave, so the iteration converges from either side.
double solve_tail_quantile(DistributionFamily family, double side, double probability, double z) {
  for (int iteration = 0; iteration < kMaxQuantileIterations && probability > 0; ++iteration) {
    const DistributionValues values = evaluate_standard_distribution(family, z);
    const double current = get_tail_probability(values, side);
    const double step =
        std::min(std::log(current / probability) * current / values.density, kMaxQuantileStep);
    if (!(std::abs(step) > kQuantileTolerance)) break;
    z += side * step;
  }
  return z;
}

// Divides the part of `distribution` beyond tail.start into intervals of equal probability, and
// returns their medians from the innermost to the outermost.
Vector compute_tail_atoms(const LocationScaleDistribution& distribution, const Tail& tail) {
  if (!(tail.mass > 0)) return {};
  const auto count =
      static_cast<int>(std::min<double>(kMaxTailAtomCount, 1 + tail.mass / kTailAtomMass));
  double z = distribution.standardize_value(tail.start);
  const double tail_probability =
      get_tail_probability(evaluate_standard_distribution(distribution.family, z), tail.side);
  Vector atoms(count);
  for (int k = 0; k < count; ++k) {
    const double probability = tail_probability * (1 - (k + 0.5) / count);
    z = solve_tail_quantile(distribution.family, tail.side, probability, z);
    const double atom = distribution.unstandardize_value(z);
    atoms[k] = tail.side > 0 ? std::max(atom, tail.start) : std::min(atom, tail.start);
  }
  return atoms;
}

// The masses of `estimate` without the two tails.
Vector compute_interior_masses(const Distribution& estimate, const Tail& lower_tail,
                               const Tail& upper_tail) {
  Vector masses = estimate.masses;
  masses[0] -= estimate.lower_tail_mass;
  masses[masses.size() - 1] -= estimate.upper_tail_mass;
  for (Index k = 0; k < masses.size(); ++k) {
    const double atom = estimate.atoms[k];
    const bool is_interior = lower_tail.start <= atom && atom <= upper_tail.start;
    const bool has_mass = masses[k] > kMinRemainingMassFraction * estimate.masses[k];
    if (!is_interior || !has_mass) masses[k] = 0;
  }
  return masses;
}

}  // namespace

Distribution complete_tails(const Distribution& estimate, VectorIn lower, VectorIn upper,
                            VectorIn weights) {
  const Tail lower_tail = find_tail(estimate, -1, lower, upper, weights);
  const Tail upper_tail = find_tail(estimate, 1, lower, upper, weights);
  if (lower_tail.mass == 0 && upper_tail.mass == 0) return estimate;
  const LocationScaleDistribution distribution =
      select_tail_distribution(estimate, lower_tail.mass + upper_tail.mass, lower, upper, weights);
  const Vector lower_atoms = compute_tail_atoms(distribution, lower_tail).reverse();
  const Vector upper_atoms = compute_tail_atoms(distribution, upper_tail);

  const Index lower_count = lower_atoms.size();
  const Index interior_count = estimate.atoms.size();
  const Index upper_count = upper_atoms.size();
  const Index count = lower_count + interior_count + upper_count;
  Distribution completed{Vector(count), Vector(count), estimate.lower_tail_mass,
                         estimate.upper_tail_mass};
  completed.atoms.head(lower_count) = lower_atoms;
  completed.atoms.segment(lower_count, interior_count) = estimate.atoms;
  completed.atoms.tail(upper_count) = upper_atoms;
  completed.masses.head(lower_count).setConstant(lower_tail.mass / lower_count);
  completed.masses.segment(lower_count, interior_count) =
      compute_interior_masses(estimate, lower_tail, upper_tail);
  completed.masses.tail(upper_count).setConstant(upper_tail.mass / upper_count);
  completed.remove_zero_masses();
  return completed;
}

}  // namespace fcr
