#pragma once

#include <optional>

#include "solver/context.hpp"
#include "solver/hessian_refresh_policy.hpp"
#include "solver/path_segment.hpp"

namespace fcr {

// The matrix G = Z'WZ over a segment's active columns, in their order, where W is the loss's
// Hessian at an earlier point. All lanes share it, and it is carried from one segment to the next.
// Where the Gram matrix would cost too much, G is only a diagonal.
class SharedHessian {
 public:
  explicit SharedHessian(SolverContext& context)
      : context_(context), refresh_policy_(context.options.proximal_newton.refresh) {}

  // Starts a segment that has no active blocks. Activates the blocks of G that are nonzero in lane
  // 0 or are predicted to enter, and drops the others.
  void begin_segment(PathSegment& segment);
  // Adds the columns that have been activated. Returns the number of leading columns whose entries
  // are unchanged, which is 0 if G was rebuilt.
  Index extend_to_active_set(const PathSegment& segment);

  void record_iteration(double contraction, double iteration_cost) {
    refresh_policy_.record_iteration(contraction, iteration_cost);
  }
  bool should_rebuild(const PathSegment& segment) const;
  // Recomputes G at the coefficients of `lane`.
  void rebuild_at_lane(const PathSegment& segment, int lane);

  Index get_size() const { return std::ssize(diagonal_); }
  bool has_gram() const { return gram_.has_value(); }
  // Whether G is diagonal, and the columns are so sparse that sweeps cost more than gradients.
  bool is_short_column_diagonal() const { return !gram_ && context_.costs.has_short_columns(); }
  // G is its top left corner. Requires has_gram().
  const Eigen::MatrixXf& get_gram_storage() const { return gram_->get_storage(); }
  const std::vector<float>& get_diagonal() const { return diagonal_; }
  // The estimated cost of all Gram entries that have been computed.
  double get_total_cost() const { return total_cost_; }

  // Writes rows [begin, end) of G * vectors to `result`, which is aligned storage for those rows.
  void multiply_rows(const Float32LaneMatrix& vectors, Index begin, Index end, float* result) const;

 private:
  void build_at_lane(const PathSegment& segment, int lane, bool with_gram);
  void append_active_columns(const PathSegment& segment);

  SolverContext& context_;
  HessianRefreshPolicy refresh_policy_;
  std::vector<int> block_ids_;  // the penalty's numbers of the blocks in G
  std::optional<Gram<float>> gram_;
  std::vector<float> diagonal_;
  Vector row_weights_;  // the diagonal bound on W, if there is no Gram matrix
  double total_cost_ = 0;
};

}  // namespace fcr
