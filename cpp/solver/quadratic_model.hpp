#pragma once

#include "solver/shared_hessian.hpp"

namespace fcr {

// The Hessian of each lane's quadratic model of the loss, over the active columns:
//
//   H = scale * G + sum over secant pairs of (u u' - v v').
//
// G is shared by the lanes. The scale and the limited-memory BFGS corrections are each lane's.
class QuadraticModel {
 public:
  explicit QuadraticModel(SolverContext& context)
      : options_(context.options.bfgs), shared_(context) {}

  // See SharedHessian::begin_segment.
  void begin_segment(PathSegment& segment);
  // Brings H up to date with the active set and the secant pairs. The accessors below require it.
  void update_hessian(const PathSegment& segment);
  // Stores a step of the active columns and the resulting change of the gradient over the working
  // set, and updates the scale. Both are 0 in a lane that has no pair.
  void add_secant_pair(const PathSegment& segment, const LaneMatrix& step,
                       const LaneMatrix& gradient_change);
  // Recomputes G at the coefficients of `lane`.
  void rebuild_at_lane(const PathSegment& segment, int lane);

  SharedHessian& get_shared_hessian() { return shared_; }
  const SharedHessian& get_shared_hessian() const { return shared_; }
  const Float32LaneVector& get_scale() const { return scale_; }

  // The correction vectors are numbered u_0, v_0, u_1, v_1, ... and stored by coordinate.
  Index get_correction_count() const { return 2 * std::ssize(secants_); }
  static int get_correction_sign(Index number) { return number % 2 == 0 ? 1 : -1; }
  const float* get_correction_data() const { return corrections_.data(); }
  auto get_correction(Index k, Index number) const {
    return corrections_.col(k * get_correction_count() + number);
  }

  // H_kk, bounded below by a fraction of scale * G_kk.
  Float32LaneVector compute_diagonal_entry(Index k) const;
  // Writes a diagonal D for the columns [begin, begin + size), such that 2D exceeds their block of
  // H. Minimizing with D in place of that block then decreases the model.
  void compute_block_curvature(Index begin, Index size, LaneMatrix& curvature) const;

 private:
  struct SecantPair {
    Float32LaneMatrix step;             // s, of unit length, over the active columns
    Float32LaneMatrix gram_product;     // G s
    Float32LaneMatrix gradient_change;  // y, over the working set
  };

  void update_gram_products(Index unchanged_count);
  void extend_secant_pair(SecantPair& pair, Index unchanged_count) const;
  void update_scale(const SecantPair& pair, std::span<const int> active_indices);
  void compute_bfgs_correction(Index pair_index, std::span<const int> active_indices);

  const BfgsOptions& options_;
  SharedHessian shared_;
  Float32LaneVector scale_ = Float32LaneVector::Ones();
  std::vector<SecantPair> secants_;  // the oldest first
  Float32LaneMatrix corrections_;
};

}  // namespace fcr
