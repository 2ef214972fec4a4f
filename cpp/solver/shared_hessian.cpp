#include "solver/shared_hessian.hpp"

#include "simd/dispatch.hpp"

namespace fcr {

void SharedHessian::begin_segment(PathSegment& segment) {
  const double min_ratio = context_.options.proximal_newton.min_retained_screening_ratio;
  std::vector<int> retained_ids;
  std::vector<int> retained_positions;
  int end = 0;
  for (const int id : block_ids_) {
    const int size = context_.objective.penalty->get_blocks().get_size(id);
    end += size;
    const auto match = std::ranges::lower_bound(segment.block_ids, id);
    if (match == segment.block_ids.end() || *match != id) continue;
    const int block = match - segment.block_ids.begin();
    const bool is_zero =
        (segment.coef.row(0).segment(segment.working_set.get_start(block), size) == 0).all();
    if (is_zero && segment.get_screening_ratio(block, kSegmentSize - 1) < min_ratio) continue;
    segment.activate_block(block);
    retained_ids.push_back(id);
    for (int k = end - size; k < end; ++k) retained_positions.push_back(k);
  }
  block_ids_ = std::move(retained_ids);
  if (gram_) gram_->retain_columns(retained_positions);
  for (std::size_t k = 0; k < retained_positions.size(); ++k) {
    diagonal_[k] = diagonal_[retained_positions[k]];
  }
  diagonal_.resize(retained_positions.size());
}

Index SharedHessian::extend_to_active_set(const PathSegment& segment) {
  const Index old_size = get_size();
  const Index size = segment.get_active_set().get_column_count();
  const CostModel& costs = context_.costs;
  if (old_size == 0 && context_.objective.shared_gram)
    gram_.emplace(context_.objective.shared_gram);
  const bool is_borrowed = gram_ && gram_->is_borrowed();
  const bool is_gram_affordable =
      size <= costs.get_max_gram_size() &&
      refresh_policy_.is_update_affordable(
          costs.estimate_gram_cost(old_size, size),
          costs.estimate_iteration_cost(size, segment.get_column_count()));
  if (!is_borrowed && (old_size == 0 || (gram_ && !is_gram_affordable))) {
    build_at_lane(segment, 0, is_gram_affordable);
    return 0;
  }
  append_active_columns(segment);
  return old_size;
}

bool SharedHessian::should_rebuild(const PathSegment& segment) const {
  const Index size = segment.get_active_set().get_column_count();
  const CostModel& costs = context_.costs;
  if (size > costs.get_max_gram_size()) {
    const double iteration_cost = costs.estimate_iteration_cost(size, segment.get_column_count());
    return refresh_policy_.should_rebuild(refresh_policy_.get_diagonal_cost(iteration_cost));
  }
  // Evaluating eta and W costs about half an iteration.
  return refresh_policy_.should_rebuild(costs.estimate_gram_cost(0, size) +
                                        costs.estimate_iteration_cost(size, 0) / 2);
}

void SharedHessian::rebuild_at_lane(const PathSegment& segment, int lane) {
  const bool with_gram =
      segment.get_active_set().get_column_count() <= context_.costs.get_max_gram_size();
  if (with_gram && !gram_) refresh_policy_.increase_update_budget();
  build_at_lane(segment, lane, with_gram);
  refresh_policy_.record_rebuild();
}

void SharedHessian::build_at_lane(const PathSegment& segment, int lane, bool with_gram) {
  const Objective& objective = context_.objective;
  const Coefficients coef = segment.get_coefficients(lane);
  const Vector eta = objective.float32_design.multiply_vector(coef.columns, coef.values);
  gram_.reset();
  if (with_gram) {
    gram_.emplace(objective.float32_design, objective.loss.make_hessian_f32(eta));
    row_weights_ = Vector();
    ++context_.statistics.rebuild_count;
  } else {
    row_weights_ = objective.loss.compute_hessian_diagonal(eta);
  }
  diagonal_.clear();
  append_active_columns(segment);
}

void SharedHessian::append_active_columns(const PathSegment& segment) {
  const ActiveSet& active = segment.get_active_set();
  const Index old_size = get_size();
  const Index size = active.get_column_count();
  const Columns new_columns = Columns(active.blocks.get_columns()).subspan(old_size);
  if (gram_) {
    gram_->append_columns(new_columns);
    for (Index k = old_size; k < size; ++k) diagonal_.push_back(gram_->get_storage()(k, k));
    if (!gram_->is_borrowed()) total_cost_ += context_.costs.estimate_gram_cost(old_size, size);
  } else {
    const Vector entries =
        context_.objective.float32_design.multiply_squared_transposed(new_columns, row_weights_);
    diagonal_.insert(diagonal_.end(), entries.begin(), entries.end());
  }
  block_ids_.clear();
  for (const int block : active.block_indices) block_ids_.push_back(segment.block_ids[block]);
}

void SharedHessian::multiply_rows(const Float32LaneMatrix& vectors, Index begin, Index end,
                                  float* result) const {
  Eigen::Map<Float32LaneMatrix> products(result, kSegmentSize, end - begin);
  if (!gram_) {
    for (Index k = begin; k < end; ++k) products.col(k - begin) = diagonal_[k] * vectors.col(k);
    return;
  }
  // G is symmetric, so its contiguous columns serve as its rows.
  std::vector<const float*> rows;
  for (Index k = begin; k < end; ++k) rows.push_back(gram_->get_storage().col(k).data());
  products.setZero();
  simd::get_algebra_kernels<float>().accumulate_dot_products(
      {rows.data(), end - begin, vectors.cols()}, kSegmentSize, vectors.data(), result);
}

}  // namespace fcr
