#include "solver/incremental_gradient.hpp"

namespace fcr {

Vector IncrementalGradient::compute_derivative(Vector eta) const {
  objective_.loss.compute_gradient({eta.data(), eta.size()}, {});
  return eta;
}

void IncrementalGradient::set_reference_point(const PathSegment& segment, int lane,
                                              bool use_float64) {
  const Design& design = use_float64 ? objective_.design : objective_.float32_design;
  const Coefficients coef = segment.get_coefficients(lane);
  current_.eta = design.multiply_vector(coef.columns, coef.values);
  current_.derivative = compute_derivative(current_.eta);
  reference_derivative_ = current_.derivative;

  const std::vector<int>& columns = segment.working_set.get_columns();
  const Vector gradient = use_float64 ? design.multiply_transposed(columns, reference_derivative_)
                                      : segment.gradient.row(lane).transpose();
  for (Index k = 0; k < gradient.size(); ++k) reference_gradient_[columns[k]] = gradient[k];
}

void IncrementalGradient::release_memory() {
  current_ = {};
  trial_ = {};
  reference_derivative_ = Vector();
  eta_direction_ = Vector();
}

Vector IncrementalGradient::compute_gradient(Columns columns) const {
  return objective_.float32_design.multiply_transposed(
             columns, current_.derivative - reference_derivative_) +
         gather_values(reference_gradient_, columns);
}

double IncrementalGradient::compute_increment_size(Columns columns, const Vector& gradient) const {
  double max_increment = 0;
  for (Index k = 0; k < gradient.size(); ++k) {
    max_increment =
        std::max(max_increment, std::abs(gradient[k] - reference_gradient_[columns[k]]));
  }
  return max_increment + (current_.derivative - reference_derivative_).norm();
}

void IncrementalGradient::set_direction(Columns columns, VectorIn values) {
  eta_direction_ = objective_.float32_design.multiply_vector(columns, values);
}

double IncrementalGradient::evaluate_trial_point(double length) {
  trial_.eta = current_.eta + length * eta_direction_;
  trial_.derivative = compute_derivative(trial_.eta);
  return eta_direction_.dot(trial_.derivative - current_.derivative);
}

}  // namespace fcr
