#pragma once

#include "solver/options.hpp"
#include "solver/path_segment.hpp"

namespace fcr {

// Chooses the precision of each outer iteration's gradient. Float32 is faster, and float64 doubles
// as the certificate, so float64 is for the last iteration and for where float32 fails.
//
// `contraction` is the factor by which the last iteration multiplied each lane's KKT error.
class PrecisionSwitch {
 public:
  explicit PrecisionSwitch(const PrecisionOptions& options) : options_(options) {}

  bool should_use_float64(const KktErrors& kkt, const LaneFlags& unconverged,
                          const LaneVector& contraction, double tol) const {
    const LaneFlags is_final = kkt.error * contraction <= options_.final_error_ratio * tol;
    const LaneFlags is_unresolvable = kkt.violation * contraction <= options_.float32_resolution;
    return requires_float64_ || (!unconverged || is_final || is_unresolvable).all();
  }

  // Returns the lanes in which the change to a new gradient is only the rounding error of float32.
  LaneFlags find_noisy_lanes(const KktErrors& kkt, bool is_float64) const {
    return has_float64_gradient_ != is_float64 &&
           kkt.violation < options_.noise_multiple * options_.float32_resolution;
  }

  // Records the precision of the gradient that `lanes` have adopted.
  void record_gradient(const LaneFlags& lanes, bool is_float64) {
    has_float64_gradient_ = lanes.select(is_float64, has_float64_gradient_);
  }

  void record_overflow() { requires_float64_ = true; }

  void record_progress(const KktErrors& kkt, const LaneFlags& unconverged,
                       const LaneVector& contraction, bool has_gram) {
    const bool is_stalled =
        (unconverged && contraction == 1 && kkt.violation < options_.stall_violation).any();
    stall_count_ = is_stalled ? stall_count_ + 1 : 0;
    const int limit = has_gram ? options_.max_stalls_with_gram : options_.max_stalls_with_diagonal;
    if (stall_count_ > limit) requires_float64_ = true;
  }

 private:
  PrecisionOptions options_;
  LaneFlags has_float64_gradient_ = LaneFlags::Zero();
  bool requires_float64_ = false;
  int stall_count_ = 0;
};

}  // namespace fcr
