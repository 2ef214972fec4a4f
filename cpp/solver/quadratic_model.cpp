#include "solver/quadratic_model.hpp"

namespace fcr {

void QuadraticModel::begin_segment(PathSegment& segment) {
  shared_.begin_segment(segment);
  secants_.clear();
  // The last lane of the previous segment is the nearest to every new one.
  scale_.setConstant(scale_[kSegmentSize - 1]);
}

void QuadraticModel::update_hessian(const PathSegment& segment) {
  const ActiveSet& active = segment.get_active_set();
  if (shared_.get_size() < active.get_column_count()) {
    update_gram_products(shared_.extend_to_active_set(segment));
  }
  corrections_.resize(kSegmentSize, shared_.get_size() * get_correction_count());
  for (Index pair_index = 0; pair_index < std::ssize(secants_); ++pair_index) {
    compute_bfgs_correction(pair_index, active.indices);
  }
}

void QuadraticModel::rebuild_at_lane(const PathSegment& segment, int lane) {
  shared_.rebuild_at_lane(segment, lane);
  update_gram_products(0);
}

// Follows a change of G that kept its first `unchanged_count` columns.
void QuadraticModel::update_gram_products(Index unchanged_count) {
  if (unchanged_count == 0) scale_.setOnes();
  for (SecantPair& pair : secants_) extend_secant_pair(pair, unchanged_count);
}

// Pads s with zeros to the size of G, and computes G s from row `unchanged_count` on.
void QuadraticModel::extend_secant_pair(SecantPair& pair, Index unchanged_count) const {
  const Index size = shared_.get_size();
  const Index added_count = size - pair.step.cols();
  pair.step.conservativeResize(kSegmentSize, size);
  pair.step.rightCols(added_count).setZero();
  pair.gram_product.conservativeResize(kSegmentSize, size);
  shared_.multiply_rows(pair.step, unchanged_count, size,
                        pair.gram_product.data() + unchanged_count * kSegmentSize);
}

void QuadraticModel::add_secant_pair(const PathSegment& segment, const LaneMatrix& step,
                                     const LaneMatrix& gradient_change) {
  // BFGS is invariant to the length of a pair, and at unit length none underflows in float32.
  LaneVector squared_length = LaneVector::Zero();
  for (Index k = 0; k < step.cols(); ++k) squared_length += step.col(k).square();
  const LaneVector inverse_length = (squared_length > 0).select(squared_length.rsqrt(), 0);
  SecantPair pair{(step.colwise() * inverse_length).cast<float>(),
                  {},
                  (gradient_change.colwise() * inverse_length).cast<float>()};
  extend_secant_pair(pair, 0);
  update_scale(pair, segment.get_active_set().indices);

  const std::size_t capacity = shared_.is_short_column_diagonal()
                                   ? options_.short_column_secant_count
                                   : options_.secant_count;
  secants_.push_back(std::move(pair));
  while (secants_.size() > capacity) secants_.erase(secants_.begin());
}

// For a Gram matrix, scale = s'y / s'Gs. A diagonal underestimates the curvature among correlated
// columns, so it gets the larger estimate y'G^-1 y / s'y, over the columns that moved.
void QuadraticModel::update_scale(const SecantPair& pair, std::span<const int> active_indices) {
  const bool has_gram = shared_.has_gram();
  Float32LaneVector s_y = Float32LaneVector::Zero();
  Float32LaneVector s_g_s = Float32LaneVector::Zero();
  Float32LaneVector y_inverse_g_y = Float32LaneVector::Zero();
  for (Index k = 0; k < pair.step.cols(); ++k) {
    const auto s = pair.step.col(k);
    const auto y = pair.gradient_change.col(active_indices[k]);
    s_y += s * y;
    s_g_s += s * pair.gram_product.col(k);
    if (has_gram) continue;
    y_inverse_g_y += (s != 0).select(y.square(), 0) / (shared_.get_diagonal()[k] + kMinCurvature);
  }
  Float32LaneVector estimate;
  if (has_gram) {
    estimate = (s_y / s_g_s).max(options_.min_gram_scale).min(options_.max_gram_scale);
  } else {
    estimate =
        (y_inverse_g_y / s_y).max(options_.min_diagonal_scale).min(options_.max_diagonal_scale);
  }
  scale_ = (s_y > 0 && s_g_s > 0).select(estimate, scale_);
}

// With H the model after the earlier pairs, the damped BFGS update has
//
//   v = Hs / sqrt(s'Hs),   u = r / sqrt(s'r),   r = theta y + (1 - theta) Hs,
//
// where theta is the largest value up to 1 for which s'r >= min_curvature_ratio * s'Hs. Both
// vectors are 0 in a lane where the pair shows no positive curvature.
void QuadraticModel::compute_bfgs_correction(Index pair_index,
                                             std::span<const int> active_indices) {
  const SecantPair& pair = secants_[pair_index];
  const Index size = shared_.get_size();
  const Index count = get_correction_count();
  const Index u = 2 * pair_index;
  const Index v = u + 1;
  const auto get_entry = [&](Index k, Index number) {
    return corrections_.col(k * count + number);
  };

  Float32LaneMatrix projections = Float32LaneMatrix::Zero(kSegmentSize, u);
  for (Index k = 0; k < size; ++k) {
    for (Index earlier = 0; earlier < u; ++earlier) {
      projections.col(earlier) += get_entry(k, earlier) * pair.step.col(k);
    }
  }
  Float32LaneVector s_h_s = Float32LaneVector::Zero();
  Float32LaneVector s_y = Float32LaneVector::Zero();
  for (Index k = 0; k < size; ++k) {
    Float32LaneVector h_s = scale_ * pair.gram_product.col(k);
    for (Index earlier = 0; earlier < u; earlier += 2) {
      h_s += get_entry(k, earlier) * projections.col(earlier) -
             get_entry(k, earlier + 1) * projections.col(earlier + 1);
    }
    get_entry(k, v) = h_s;
    s_h_s += pair.step.col(k) * h_s;
    s_y += pair.step.col(k) * pair.gradient_change.col(active_indices[k]);
  }

  const LaneFlags is_valid = s_h_s > kMinCurvature && s_y > 0;
  const Float32LaneVector s_r = s_y.max(options_.min_curvature_ratio * s_h_s);
  const Float32LaneVector theta = (s_y < s_r).select((s_h_s - s_r) / (s_h_s - s_y), 1);
  const Float32LaneVector y_weight = is_valid.select(theta / s_r.sqrt(), 0);
  const Float32LaneVector h_s_weight = is_valid.select((1 - theta) / s_r.sqrt(), 0);
  const Float32LaneVector v_scale = is_valid.select(1 / s_h_s.sqrt(), 0);
  for (Index k = 0; k < size; ++k) {
    get_entry(k, u) =
        y_weight * pair.gradient_change.col(active_indices[k]) + h_s_weight * get_entry(k, v);
    get_entry(k, v) *= v_scale;
  }
}

Float32LaneVector QuadraticModel::compute_diagonal_entry(Index k) const {
  Float32LaneVector correction = Float32LaneVector::Zero();
  for (Index u = 0; u < get_correction_count(); u += 2) {
    correction += get_correction(k, u).square() - get_correction(k, u + 1).square();
  }
  const Float32LaneVector uncorrected = scale_ * shared_.get_diagonal()[k];
  return (uncorrected + correction).max(options_.min_curvature_ratio * uncorrected);
}

// The absolute row sums bound the block of G (Gershgorin), and sum |u|^2 bounds the corrections.
void QuadraticModel::compute_block_curvature(Index begin, Index size, LaneMatrix& curvature) const {
  Float32LaneVector correction_bound = Float32LaneVector::Constant(kMinCurvature);
  for (Index k = begin; k < begin + size; ++k) {
    for (Index u = 0; u < get_correction_count(); u += 2) {
      correction_bound += get_correction(k, u).square();
    }
  }
  for (Index k = begin; k < begin + size; ++k) {
    const float diagonal = shared_.get_diagonal()[k];
    const float row_sum =
        shared_.has_gram() ? shared_.get_gram_storage().col(k).segment(begin, size).cwiseAbs().sum()
                           : diagonal;
    curvature.col(k) = (scale_ * (row_sum + diagonal) / 2 + correction_bound / 2).cast<double>();
  }
}

}  // namespace fcr
