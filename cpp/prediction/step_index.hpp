#pragma once

#include <algorithm>

#include "types.hpp"

namespace fcr {

// The ascending locations of a step function's steps. They are divided into about as many buckets
// of equal width, so a lookup is a binary search within one bucket and takes a few comparisons.
class StepIndex {
 public:
  explicit StepIndex(VectorIn locations);

  const Vector& get_locations() const { return locations_; }
  int get_step_count() const { return static_cast<int>(locations_.size()); }
  // The number of locations <= x.
  int count_steps_up_to(double x) const {
    const int bucket = find_bucket(x);
    const double* locations = locations_.data();
    const double* next_step = std::upper_bound(locations + bucket_starts_[bucket],
                                               locations + bucket_starts_[bucket + 1], x);
    return static_cast<int>(next_step - locations);
  }

 private:
  int find_bucket(double x) const {
    const double position = (x - origin_) * buckets_per_unit_;
    return position > 0 ? static_cast<int>(std::min<double>(position, get_step_count())) : 0;
  }

  Vector locations_;
  double origin_ = 0;
  double buckets_per_unit_ = 0;
  std::vector<int> bucket_starts_;
};

}  // namespace fcr
