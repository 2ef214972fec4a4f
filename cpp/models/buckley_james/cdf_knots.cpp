#include "models/buckley_james/cdf_knots.hpp"

#include <cmath>

namespace fcr::buckley_james {
namespace {

constexpr int kKnotCount = 24;

double compute_logit(double probability) { return std::log(probability / (1 - probability)); }

// Without the mass beyond the outermost observations, whose position is arbitrary.
Vector get_located_masses(const Distribution& estimate) {
  Vector masses = estimate.masses;
  masses[0] -= estimate.lower_tail_mass;
  masses[masses.size() - 1] -= estimate.upper_tail_mass;
  return masses.cwiseMax(0.0);
}

// The normal reference rule, without its constant.
double compute_bandwidth(const Distribution& estimate, double informative_count) {
  const Vector masses = get_located_masses(estimate);
  if (!(masses.sum() > 0)) return 0;
  const double mean = masses.dot(estimate.atoms) / masses.sum();
  const double variance =
      masses.dot((estimate.atoms.array() - mean).square().matrix()) / masses.sum();
  return std::sqrt(variance) * std::pow(informative_count, -0.2);
}

// The mean of F over [start, end]. `masses` are from get_located_masses.
double compute_mean_cdf(const Distribution& estimate, const Vector& masses, double start,
                        double end) {
  const auto fractions = ((end - estimate.atoms.array()) / (end - start)).max(0.0).min(1.0);
  return estimate.lower_tail_mass + (fractions * masses.array()).sum();
}

}  // namespace

CdfKnots::CdfKnots(const NpmleInfluence& influence, const Distribution& estimate,
                   double informative_count) {
  const Vector& atoms = influence.get_atoms();
  const Vector& cdf = influence.get_cdf();
  const Index last_step = atoms.size() - 1;
  if (last_step < 1) return;
  const Vector masses = get_located_masses(estimate);
  const double bandwidth = compute_bandwidth(estimate, informative_count);
  const double min_residual = estimate.lower_tail_mass > 0 ? atoms[0] : -kInfinity;
  const double max_residual = estimate.upper_tail_mass > 0 ? atoms[last_step] : kInfinity;
  const double spacing = (compute_logit(cdf[last_step]) - compute_logit(cdf[1])) / (kKnotCount - 1);

  double next_logit = -kInfinity;
  for (Index step = 1; step <= last_step; ++step) {
    const double logit = compute_logit(cdf[step]);
    if (logit < next_logit && step < last_step) continue;
    next_logit = logit + spacing;
    const double start = std::max(atoms[step - 1] - bandwidth, min_residual);
    const double end = std::min(atoms[step] + bandwidth, max_residual);
    const double mean_cdf = compute_mean_cdf(estimate, masses, start, end);
    knots_.push_back(
        {(atoms[step - 1] + atoms[step]) / 2, cdf[step], start, end, mean_cdf * (1 - mean_cdf)});
  }
}

Vector CdfKnots::get_logits() const {
  return Vector::NullaryExpr(get_count(), [&](Index k) { return compute_logit(knots_[k].cdf); });
}

Vector CdfKnots::compute_logit_slopes(const Distribution& estimate) const {
  const Vector masses = get_located_masses(estimate);
  return Vector::NullaryExpr(get_count(), [&](Index k) {
    const Knot& knot = knots_[k];
    const auto atoms = estimate.atoms.array();
    const double mass =
        (atoms >= knot.window_start && atoms <= knot.window_end).select(masses, 0).sum();
    return mass / (knot.window_end - knot.window_start) / knot.smoothed_logit_scale;
  });
}

Vector CdfKnots::linearize_logits(const Distribution& other) const {
  const Vector masses = get_located_masses(other);
  return Vector::NullaryExpr(get_count(), [&](Index k) {
    const double mass = (other.atoms.array() <= knots_[k].residual).select(masses, 0).sum();
    return (other.lower_tail_mass + mass) / get_logit_scale(k);
  });
}

Vector CdfKnots::linearize_smoothed_logits(const Distribution& other) const {
  const Vector masses = get_located_masses(other);
  return Vector::NullaryExpr(get_count(), [&](Index k) {
    const Knot& knot = knots_[k];
    return compute_mean_cdf(other, masses, knot.window_start, knot.window_end) /
           knot.smoothed_logit_scale;
  });
}

}  // namespace fcr::buckley_james
