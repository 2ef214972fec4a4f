#pragma once

#include "solver/path_segment.hpp"

namespace fcr {

// The loss's gradient at a moving point, by iterative refinement. Eta and the gradient are their
// values at a reference point plus increments from the float32 design. Their rounding error is thus
// proportional to the distance from the reference point, and any accuracy can be reached by setting
// a new one.
class IncrementalGradient {
 public:
  explicit IncrementalGradient(const Objective& objective)
      : objective_(objective), reference_gradient_(objective.design.get_column_count()) {}

  // Moves to a lane's coefficients. With `use_float64` it recomputes their gradient in float64;
  // otherwise it takes segment.gradient.
  void set_reference_point(const PathSegment& segment, int lane, bool use_float64);
  // Frees the vectors by row until the next reference point, to bound the memory of many paths.
  void release_memory();

  const Vector& get_eta() const { return current_.eta; }
  // `columns` must be in the working set.
  Vector compute_gradient(Columns columns) const;
  // The size of the increments since the reference point, given the gradient of some columns.
  double compute_increment_size(Columns columns, const Vector& gradient) const;

  // Sets the direction d of the trial steps.
  void set_direction(Columns columns, VectorIn values);
  // Z d
  const Vector& get_eta_direction() const { return eta_direction_; }
  // The loss's derivative along d at the current point.
  double compute_slope() const { return eta_direction_.dot(current_.derivative); }
  // Evaluates the trial point at length * d. Returns the increase of that derivative.
  double evaluate_trial_point(double length);
  void accept_trial_point() { std::swap(current_, trial_); }

 private:
  struct Point {
    Vector eta;
    Vector derivative;  // of the loss in eta
  };

  Vector compute_derivative(Vector eta) const;

  const Objective& objective_;
  Vector reference_gradient_;  // by column of the design
  Vector reference_derivative_;
  Point current_;
  Point trial_;
  Vector eta_direction_;
};

}  // namespace fcr
