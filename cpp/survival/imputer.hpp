#pragma once

#include <memory>

#include "survival/distribution.hpp"

namespace fcr {

// Censored values. Each lies in (lower, upper], or in (-infinity, upper) if `lower` is infinite,
// and is exact if its bounds are equal. Rows of weight 0 are ignored.
struct Intervals {
  bool is_exact(Index row) const { return upper[row] - lower[row] <= 4 * tie_tolerance; }

  const Vector& lower;
  const Vector& upper;
  const Vector& weights;
  // The absolute rounding error of a value. Imputers shift censored bounds by up to twice this, so
  // that ties have a fixed order, and is_exact covers any interval that such shifts could invert.
  double tie_tolerance;
};

// The imputation step of Buckley and James (1979). For e = y - fitted, it replaces each censored
// residual by E[e | lower - fitted < e <= upper - fitted], under the nonparametric maximum
// likelihood estimate (NPMLE) of the distribution of e.
class Imputer {
 public:
  virtual ~Imputer() = default;

  // Sets `residuals` in the rows of positive weight. An iterative estimator starts from its
  // previous estimate, and stops when a step changes the distribution function by at most
  // `tolerance`.
  virtual void impute_residuals(const Vector& fitted, double tolerance, Vector& residuals) = 0;
  // The NPMLE of the last imputation. All of its masses are positive.
  virtual Distribution get_distribution() const = 0;
  // Whether the last imputation reached its `tolerance`.
  virtual bool has_converged() const { return true; }
};

// Returns +1 if every censored row is right-censored, -1 if every one is left-censored, or else 0.
int find_censored_side(const Intervals& intervals);

// For censoring on one `side` only, where the NPMLE has a closed form.
std::unique_ptr<Imputer> make_kaplan_meier_imputer(const Intervals& intervals, int side);
// For any censoring.
std::unique_ptr<Imputer> make_turnbull_imputer(const Intervals& intervals);
// The Kaplan-Meier imputer where it applies, or else Turnbull's.
std::unique_ptr<Imputer> make_imputer(const Intervals& intervals);

}  // namespace fcr
