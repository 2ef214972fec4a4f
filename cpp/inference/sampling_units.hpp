#pragma once

// The design-based (sandwich) variance of any estimate, from its influence function.
//
// The influence of row i is w_i times the derivative of the estimate in the weight w_i. The rows'
// influences are summed within each independent unit. A unit with the sum U and the frequency
// weight f represents f units of influence U / f each, so it adds U U' / f to the covariance.
//
//   design              unit       f
//   frequency weights   row        w
//   sampling weights    row        1
//   clusters            cluster    1

#include <functional>

#include "types.hpp"

namespace fcr {

struct VarianceEstimate {
  double variance;
  // Satterthwaite's, for a t reference distribution: at least 1, and below the number of units.
  double degrees_of_freedom;
};

// The independent units of a sample: its rows, or clusters of rows. A matrix of influences has one
// column for each parameter, and one row for each row or unit.
struct SamplingUnits {
  Index get_unit_count() const { return frequency_weights.size(); }
  Vector sum_by_unit(VectorIn row_values) const;

  // By unit, U / sqrt(f). The covariance is the cross product of this matrix with itself.
  Matrix compute_unit_influence(MatrixIn row_influence) const;
  Matrix compute_covariance(MatrixIn row_influence) const;
  VarianceEstimate compute_variance(VectorIn row_influence) const;
  // The same from one column of a unit influence matrix.
  VarianceEstimate compute_variance_from_units(VectorIn unit_influence) const;

  // The unit influence matrix of the delete-one-unit jackknife. Unlike the derivatives, it is not
  // biased towards 0 if there are few units. `compute_estimate` is called with `weights`, and once
  // for each unit of positive weight, with one of that unit's f copies removed.
  Matrix compute_jackknife_influence(
      VectorIn weights, const std::function<Vector(const Vector&)>& compute_estimate) const;

  IntVector unit_indices;    // by row
  Vector frequency_weights;  // by unit: f
};

}  // namespace fcr
