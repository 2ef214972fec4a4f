#include "solver/path_segment.hpp"

namespace fcr {

PathSegment::PathSegment(const Objective& objective, std::vector<int> ids,
                         std::span<const Lambda> points, double tol)
    : objective(objective),
      lane_count(static_cast<int>(points.size())),
      tol(tol),
      block_ids(std::move(ids)),
      is_active_(block_ids.size()) {
  for (int lane = 0; lane < kSegmentSize; ++lane) {
    const Lambda lambda = points[std::min(lane, lane_count - 1)];
    lambdas.l1[lane] = lambda.l1;
    lambdas.l2[lane] = lambda.l2;
  }
  const Penalty& penalty = *objective.penalty;
  for (const int id : block_ids) {
    const Columns columns = penalty.get_blocks()[id];
    working_set.add_block(columns);
    for (const int j : columns) column_penalties.push_back(penalty.get_column_penalty(id, j));
    check_block_penalty(std::span(column_penalties).last(columns.size()));
  }
  coef.setZero(kSegmentSize, std::ssize(column_penalties));
  gradient.resizeLike(coef);
}

void PathSegment::reweight_penalty() {
  reweighted_lambdas_.resize(get_column_count(), lambdas);
  for (int block = 0; block < working_set.get_count(); ++block) {
    const LaneVector norms = get_block_penalty(block).compute_norm(get_block_data(coef, block));
    std::fill_n(&reweighted_lambdas_[working_set.get_start(block)], working_set.get_size(block),
                objective.penalty->reweight_lambdas(block_ids[block], lambdas, norms));
  }
}

// Interpolates the critical lambda linearly in l1.
double PathSegment::get_screening_ratio(int block, int lane) const {
  if (predictions.empty()) return kInfinity;
  const double total_decrease = initial_l1 - lambdas.l1[kSegmentSize - 1];
  const double decrease = initial_l1 - lambdas.l1[lane];
  const double fraction = total_decrease > 0 && decrease > 0 ? decrease / total_decrease : 0;
  const auto [initial, last] = predictions[block];
  return (initial + fraction * (last - initial)) / lambdas.l1[lane];
}

void PathSegment::activate_block(int block) {
  if (is_active_[block]) return;
  is_active_[block] = true;
  active_set_.blocks.add_block(working_set[block]);
  active_set_.block_indices.push_back(block);
  for (int k = 0; k < working_set.get_size(block); ++k) {
    active_set_.indices.push_back(working_set.get_start(block) + k);
  }
}

Coefficients PathSegment::get_coefficients(int lane) const {
  std::vector<int> columns;
  std::vector<double> values;
  columns.reserve(active_set_.indices.size());
  values.reserve(active_set_.indices.size());
  for (int block = 0; block < working_set.get_count(); ++block) {
    if (!is_active_[block]) continue;
    const int end = working_set.get_start(block + 1);
    for (int index = working_set.get_start(block); index < end; ++index) {
      if (coef(lane, index) == 0) continue;
      columns.push_back(working_set.get_columns()[index]);
      values.push_back(coef(lane, index));
    }
  }
  return {std::move(columns), as_vector(values)};
}

void PathSegment::set_coefficients(int lane, const Coefficients& values) {
  // The last lane is copied to the padding.
  const int copy_count = lane + 1 == lane_count ? kSegmentSize - lane : 1;
  Index next = 0;
  for (int block = 0; block < working_set.get_count(); ++block) {
    const int end = working_set.get_start(block + 1);
    for (int index = working_set.get_start(block); index < end; ++index) {
      double value = 0;
      if (next < values.values.size() && values.columns[next] == working_set.get_columns()[index]) {
        activate_block(block);
        value = values.values[next++];
      }
      if (is_active_[block]) coef.col(index).segment(lane, copy_count) = value;
    }
  }
}

void PathSegment::restrict_to_support() {
  support_mask_.resizeLike(coef);
  for (int block = 0; block < working_set.get_count(); ++block) {
    const int start = working_set.get_start(block);
    const int size = working_set.get_size(block);
    const LaneVector magnitudes = coef.middleCols(start, size).abs().rowwise().sum();
    support_mask_.middleCols(start, size).colwise() = magnitudes.sign();
  }
}

// Returns Z * point. Reads only the columns that are nonzero in some lane.
template <class Real>
LaneBuffer<Real> PathSegment::compute_eta(const Design& design, const LaneMatrix& point) const {
  std::vector<int> columns;
  std::vector<int> indices;
  for (const int index : active_set_.indices) {
    if (point.col(index).abs().maxCoeff() == 0) continue;
    columns.push_back(working_set.get_columns()[index]);
    indices.push_back(index);
  }
  LaneBuffer<Real> values(std::ssize(indices), lane_count);
  for (Index group = 0; group < values.group_count; ++group) {
    for (Index k = 0; k < values.length; ++k) {
      std::copy_n(&point(group * values.width, indices[k]), values.width, values.get_row(group, k));
    }
  }
  LaneBuffer<Real> eta(design.get_row_count(), lane_count);
  design.multiply(Product<Real>{columns, false, values, eta});
  return eta;
}

// Writes Z' * vectors over the working set.
template <class Real>
void PathSegment::multiply_transposed(const Design& design, Lanes<const Real> vectors,
                                      LaneMatrix& result) const {
  LaneBuffer<Real> products(result.cols(), lane_count);
  design.multiply(Product<Real>{working_set.get_columns(), true, vectors, products});
  const Index computed_count = products.group_count * products.width;
  for (Index index = 0; index < result.cols(); ++index) {
    double* lanes = &result(0, index);
    for (Index group = 0; group < products.group_count; ++group) {
      std::copy_n(products.get_row(group, index), products.width, lanes + group * products.width);
    }
    std::fill(lanes + computed_count, lanes + kSegmentSize, lanes[computed_count - 1]);
  }
  if (is_restricted_to_support()) result *= support_mask_;
}

bool PathSegment::compute_gradient_f32(const LaneMatrix& point, LaneMatrix& result) const {
  const LaneBuffer<float> vectors = compute_eta<float>(objective.float32_design, point);
  if (!objective.loss.compute_gradient(vectors)) return false;
  multiply_transposed<float>(objective.float32_design, vectors, result);
  return true;
}

void PathSegment::compute_gradient_f64(const LaneMatrix& point, LaneMatrix& result) {
  eta_derivative = {};  // frees the buffer before its replacement is allocated
  eta_derivative = compute_eta<double>(objective.design, point);
  parallel_for(eta_derivative.group_count, [&](Index group) {
    const Index first = group * eta_derivative.width;
    const std::size_t count = std::min<Index>(eta_derivative.width, lane_count - first);
    objective.loss.compute_gradient(eta_derivative.get_group(group), {scores + first, count});
  });
  multiply_transposed<double>(objective.design, eta_derivative, result);
}

}  // namespace fcr
