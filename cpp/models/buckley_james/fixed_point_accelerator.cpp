#include "models/buckley_james/fixed_point_accelerator.hpp"

#include <algorithm>

namespace fcr::buckley_james {

FixedPointAccelerator::FixedPointAccelerator(const Matrix& gram, double step_scale,
                                             AcceleratorOptions options)
    : gram_(gram), options_(options), secants_(options.secant_count), step_scale_(step_scale) {}

double FixedPointAccelerator::get_warm_start_step_scale() const {
  return std::min(step_scale_, options_.max_initial_step_scale);
}

std::optional<Vector> FixedPointAccelerator::compute_step(const Vector& plain_update,
                                                          double tolerance, double std_error) {
  const double absolute_tolerance = tolerance * std_error;
  Direction update{plain_update, gram_ * plain_update};
  const double update_norm = update.compute_norm();
  if (step_count_ > 0) {
    // The update's component along the last step, at its two ends. A negative one is an overshoot.
    const double initial_slope = update_.dot(step_);
    const double final_slope = update.dot(step_);
    if (step_length_ <= absolute_tolerance && (final_slope <= 0 || update.dot(update_) <= 0))
      return std::nullopt;
    if (final_slope < 0) {
      shrink_radius(step_length_ < std_error &&
                    update_norm > options_.required_decrease * min_update_norm_);
    } else {
      grow_radius();
    }
    update_secants(update, initial_slope, final_slope);
  }
  min_update_norm_ = std::min(min_update_norm_, update_norm);

  Direction step = update;
  secants_.apply_inverse(step, [&](Direction& direction) { direction = step_scale_ * direction; });
  const double length = step.compute_norm();
  if (std::max(length, update_norm) <= absolute_tolerance) return std::nullopt;
  step_length_ = std::max(std::min(length, radius_), options_.min_step_length * absolute_tolerance);
  step_ = step_length_ / length * step;
  update_ = std::move(update);
  ++step_count_;
  return step_.values;
}

void FixedPointAccelerator::shrink_radius(bool has_step_failed) {
  const double factor =
      failed_step_count_ > 1 ? options_.repeated_shrink_factor : options_.shrink_factor;
  radius_ = step_length_ * factor;
  if (has_step_failed) ++failed_step_count_;
  steps_since_overshoot_ = 0;
}

void FixedPointAccelerator::grow_radius() {
  ++steps_since_overshoot_;
  if (steps_since_overshoot_ <= std::min(failed_step_count_, options_.max_growth_delay)) return;
  radius_ = std::min(radius_ * options_.growth_factor,
                     step_length_ * options_.max_radius_per_step_length);
}

// Adds the secant pair (s, y), where s is the last step and y the decrease in the update over it.
void FixedPointAccelerator::update_secants(const Direction& update, double initial_slope,
                                           double final_slope) {
  const double curvature = initial_slope - final_slope;  // s'Gy
  if (!(curvature > options_.min_relative_curvature * initial_slope)) {
    secants_.get_pairs().clear();
    step_scale_ = std::min(2 * step_scale_, options_.max_step_scale);
    return;
  }
  Direction decrease = update_;
  decrease += -1 * update;
  if (step_count_ == 1) {
    // The Barzilai-Borwein scale, s'Gy / y'Gy.
    step_scale_ =
        std::clamp(curvature / decrease.dot(decrease), 1.0, options_.max_initial_step_scale);
  }
  secants_.add_pair({step_, std::move(decrease), curvature});
}

}  // namespace fcr::buckley_james
