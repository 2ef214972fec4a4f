#include "solver/kkt_check.hpp"

namespace fcr {
namespace {

double compute_max_ridge_gradient(const PathSegment& segment, int lane) {
  if (segment.lambdas.l1[lane] > 0 || segment.lambdas.l2[lane] == 0) return 0;
  double result = 0;
  for (const int index : segment.get_active_set().indices) {
    const double b = segment.coef(lane, index);
    result = std::max(result, compute_ridge_gradient(segment, index, lane, b));
  }
  return result;
}

// Returns the KKT error of one block, and raises segment.kkt.violation to its violation.
LaneVector check_block(PathSegment& segment, int block, const LaneMatrix& subgradient) {
  KktErrors& kkt = segment.kkt;
  LaneVector error = LaneVector::Zero();
  for (int k = 0; k < segment.working_set.get_size(block); ++k) {
    const ColumnPenalty column = segment.column_penalties[segment.working_set.get_start(block) + k];
    const LaneVector violation = subgradient.col(k).abs();
#pragma omp simd
    for (int lane = 0; lane < kSegmentSize; ++lane) {
      const double column_error = compute_kkt_error(column, violation[lane], kkt.scale[lane]);
      error[lane] = std::max(error[lane], column_error);
    }
    kkt.violation = kkt.violation.max(violation * (1 / column.std_dev));
  }
  return error;
}

}  // namespace

void update_kkt_errors(PathSegment& segment) {
  KktErrors& kkt = segment.kkt;
  for (int lane = 0; lane < kSegmentSize; ++lane) {
    kkt.scale[lane] = compute_kkt_scale(segment, lane, compute_max_ridge_gradient(segment, lane));
  }
  kkt.error.setZero();
  kkt.violation.setZero();
  kkt.violators.clear();

  LaneMatrix subgradient;
  for (int block = 0; block < segment.working_set.get_count(); ++block) {
    const BlockPenalty penalty = segment.get_block_penalty(block);
    const double* gradient = segment.get_block_data(segment.gradient, block);
    if (!segment.is_active(block) && penalty.is_zero_optimal(gradient)) continue;
    const int size = segment.working_set.get_size(block);
    if (subgradient.cols() < size) subgradient.resize(kSegmentSize, size);
    penalty.compute_min_norm_subgradient(segment.get_block_data(segment.coef, block), gradient,
                                         subgradient.data());
    const LaneVector error = check_block(segment, block, subgradient);
    kkt.error = kkt.error.max(error);
    if (!segment.is_active(block)) kkt.violators.push_back({block, error.maxCoeff()});
  }

  // A maximum may drop a NaN. 0 * sum is 0 if the gradient is finite, and NaN otherwise.
  LaneVector gradient_sum = LaneVector::Zero();
  for (Index index = 0; index < segment.get_column_count(); ++index) {
    gradient_sum += segment.gradient.col(index);
  }
  kkt.error += 0 * gradient_sum;
}

void certify_working_set(PathSegment& segment) {
  segment.compute_gradient_f64(segment.coef, segment.gradient);
  update_kkt_errors(segment);
}

}  // namespace fcr
