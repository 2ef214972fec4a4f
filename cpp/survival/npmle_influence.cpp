#include "survival/npmle_influence.hpp"

#include <algorithm>

#include "runtime/job.hpp"

namespace fcr {
namespace {

// Conjugate gradients stop once the squared norm of the residual has decreased by this factor.
constexpr double kLaplacianTolerance = 1e-10;

int count_atoms_up_to(const Vector& atoms, double value) {
  return static_cast<int>(std::upper_bound(atoms.begin(), atoms.end(), value) - atoms.begin());
}

}  // namespace

NpmleInfluence::NpmleInfluence(const Intervals& intervals, const Vector& fitted,
                               const Distribution& estimate, double min_mass) {
  find_support(estimate, intervals.tie_tolerance, min_mass);
  find_row_ranges(intervals, fitted);
  factor_laplacian(intervals.weights);
}

// Imputers separate a censored bound from a tied exact value by at least tie_tolerance, so values
// within half of that are equal.
void NpmleInfluence::find_support(const Distribution& estimate, double tie_tolerance,
                                  double min_mass) {
  std::vector<double> atoms;
  std::vector<double> cdf{0};
  for (Index k = 0; k < estimate.atoms.size(); ++k) {
    if (estimate.masses[k] < min_mass) continue;
    if (atoms.empty() || estimate.atoms[k] > atoms.back() + tie_tolerance / 2) {
      atoms.push_back(estimate.atoms[k]);
      cdf.push_back(cdf.back());
    }
    cdf.back() += estimate.masses[k];
  }
  atoms_ = as_vector(atoms);
  cdf_ = as_vector(cdf) / cdf.back();
}

void NpmleInfluence::find_row_ranges(const Intervals& intervals, const Vector& fitted) {
  const double margin = intervals.tie_tolerance / 2;
  row_ranges_.resize(fitted.size());
  for (Index i = 0; i < fitted.size(); ++i) {
    if (intervals.weights[i] == 0) continue;
    const double lower_margin = intervals.is_exact(i) ? -margin : margin;
    const double upper_margin = intervals.lower[i] == -kInfinity ? -margin : margin;
    row_ranges_[i] = {count_atoms_up_to(atoms_, intervals.lower[i] - fitted[i] + lower_margin),
                      count_atoms_up_to(atoms_, intervals.upper[i] - fitted[i] + upper_margin)};
  }
}

void NpmleInfluence::factor_laplacian(const Vector& weights) {
  const Index last = atoms_.size();
  diagonal_.setZero(last + 1);
  couplings_.setZero(last + 1);
  for (Index i = 0; i < weights.size(); ++i) {
    const AtomRange range = row_ranges_[i];
    if (range.begin >= range.end) continue;
    const double weight = weights[i] / std::pow(get_probability(range), 2);
    diagonal_[range.begin] += weight;
    diagonal_[range.end] += weight;
    if (range.begin == 0 || range.end == last) continue;
    if (range.end == range.begin + 1) {
      couplings_[range.end] += weight;
    } else {
      long_edges_.push_back({range, weight});
    }
  }
  inverse_pivots_.setZero(last + 1);
  for (Index k = 1; k < last; ++k) {
    const double pivot = diagonal_[k] - couplings_[k] * couplings_[k] * inverse_pivots_[k - 1];
    if (pivot > 0) inverse_pivots_[k] = 1 / pivot;
  }
}

// The Thomas algorithm.
Vector NpmleInfluence::solve_tridiagonal(Vector right_side) const {
  Vector& x = right_side;
  const Index last = atoms_.size();
  x[0] = 0;
  x[last] = 0;
  for (Index k = 1; k < last; ++k) x[k] = (x[k] + couplings_[k] * x[k - 1]) * inverse_pivots_[k];
  for (Index k = last - 1; k > 0; --k) x[k] += couplings_[k + 1] * inverse_pivots_[k] * x[k + 1];
  return right_side;
}

Vector NpmleInfluence::multiply_laplacian(const Vector& x) const {
  const Index count = atoms_.size();
  Vector product = diagonal_.cwiseProduct(x);
  product.head(count) -= couplings_.tail(count).cwiseProduct(x.tail(count));
  product.tail(count) -= couplings_.tail(count).cwiseProduct(x.head(count));
  for (const auto& [range, weight] : long_edges_) {
    product[range.begin] -= weight * x[range.end];
    product[range.end] -= weight * x[range.begin];
  }
  return product;
}

Vector NpmleInfluence::solve_laplacian(const Vector& right_side) const {
  Vector direction = solve_tridiagonal(right_side);
  if (long_edges_.empty()) return direction;
  Vector x = Vector::Zero(right_side.size());
  Vector residual = right_side;
  double squared_norm = residual.dot(direction);
  const double max_squared_norm = kLaplacianTolerance * squared_norm;
  for (Index step = 0; step < 2 * x.size() && squared_norm > max_squared_norm; ++step) {
    check_cancelled();
    const Vector product = multiply_laplacian(direction);
    const double length = squared_norm / direction.dot(product);
    x += length * direction;
    residual -= length * product;
    const Vector preconditioned = solve_tridiagonal(residual);
    const double previous_squared_norm = std::exchange(squared_norm, residual.dot(preconditioned));
    direction = preconditioned + squared_norm / previous_squared_norm * direction;
  }
  return x;
}

Vector NpmleInfluence::compute_influence(const Vector& cdf_gradient) const {
  const Vector x = solve_laplacian(cdf_gradient);
  return Vector::NullaryExpr(std::ssize(row_ranges_), [&](Index i) {
    const AtomRange range = row_ranges_[i];
    return range.begin < range.end ? (x[range.end] - x[range.begin]) / get_probability(range) : 0;
  });
}

Vector NpmleInfluence::compute_cdf_influence(double value) const {
  return compute_influence(Vector::Unit(cdf_.size(), count_atoms_up_to(atoms_, value)));
}

// With atoms a, a row's conditional mean m has the derivative (a_begin - m) / -P in F_begin,
// (a_(end - 1) - m) / P in F_end, and (a_(k-1) - a_k) / P in each F_k between them.
Vector NpmleInfluence::compute_imputation_influence(VectorIn coefficients) const {
  const Index last = atoms_.size();
  Vector moments = Vector::Zero(last + 1);
  for (Index k = 0; k < last; ++k)
    moments[k + 1] = moments[k] + (cdf_[k + 1] - cdf_[k]) * atoms_[k];

  Vector gradient = Vector::Zero(last + 1);
  Vector interior_increments = Vector::Zero(last + 1);
  for (Index i = 0; i < coefficients.size(); ++i) {
    const auto [begin, end] = row_ranges_[i];
    if (end - begin < 2) continue;
    const double probability = get_probability(row_ranges_[i]);
    const double mean = (moments[end] - moments[begin]) / probability;
    const double factor = coefficients[i] / probability;
    gradient[begin] -= factor * (atoms_[begin] - mean);
    gradient[end] += factor * (atoms_[end - 1] - mean);
    interior_increments[begin + 1] += factor;
    interior_increments[end] -= factor;
  }
  double interior_factor = 0;
  for (Index k = 1; k < last; ++k) {
    interior_factor += interior_increments[k];
    gradient[k] += interior_factor * (atoms_[k - 1] - atoms_[k]);
  }
  return compute_influence(gradient);
}

}  // namespace fcr
