#pragma once

#include "path/resumable_path_solver.hpp"
#include "penalty/critical_lambda_table.hpp"
#include "solver/context.hpp"
#include "solver/path_segment.hpp"

namespace fcr {

// Chooses each segment's working set, and certifies the segment against the excluded blocks.
//
// It holds the gradient over all of the penalty's columns at the path's current point, and predicts
// critical lambdas by extrapolating that gradient linearly in l1.
//
// Excluded blocks are checked in float32, with a rigorous bound on the rounding error. A block that
// may violate its KKT condition within that bound fails the lane and joins the next working set,
// where it is checked in float64.
class Screening {
 public:
  explicit Screening(const SolverContext& context);

  // The l1 below which more blocks may enter than one segment handles efficiently, or 0 if there is
  // none. `coef` is the current point, in the order of the penalty's columns.
  double compute_min_segment_l1(const Coefficients& coef) const;
  // Returns a segment that starts from `coef`, the solution at initial_l1. Every lane has the
  // gradient at `coef`.
  PathSegment make_segment(const Coefficients& coef, double initial_l1,
                           std::span<const Lambda> lambdas, double tol) const;

  // Requests the gradient of a solved segment over its excluded columns.
  GradientRequest make_gradient_request(const PathSegment& segment);
  // Returns the number of leading lanes that no excluded block can violate. Raises the KKT errors
  // of the lanes that one may violate.
  int certify_lanes(PathSegment& segment, const GradientResult& result);
  // Makes `lane` the current point. Its l1 exceeds that of the previous point by l1_change.
  void move_to_lane(const PathSegment& segment, const GradientResult& result, int lane,
                    double l1_change);

  // The following require the current point to be `null_model`, a segment of one lane.

  // The largest critical lambda, in float64.
  double compute_lambda_max(const PathSegment& null_model) const;
  // A z-score of the mean squared gradient, under the hypothesis that every column is noise.
  double compute_signal_score(const PathSegment& null_model) const;
  // The blocks with the largest critical lambdas, including any that tie with the last. Ascending.
  std::vector<int> find_top_ranked_blocks() const;

 private:
  using ScoredBlocks = std::vector<std::pair<float, int>>;

  std::vector<char> mark_nonzero_blocks(const Coefficients& coef) const;
  void limit_candidates(ScoredBlocks& candidates, Index nonzero_count) const;
  void add_candidates(const Eigen::ArrayXf& current, const Eigen::ArrayXf& predicted, double l1,
                      std::vector<char>& is_included) const;
  std::vector<int> list_working_set(const std::vector<char>& is_included, double l1) const;
  template <class Visit>
  void for_each_working_column(const PathSegment& segment, const Visit& visit) const;
  template <class Visit>
  void for_each_excluded_block(const PathSegment& segment, const Visit& visit) const;

  const SolverContext& context_;
  const ScreeningOptions& options_;
  const Blocks& blocks_;
  CriticalLambdaTable table_;
  // By index in blocks_.get_columns(): the gradient, and its derivative in l1.
  Eigen::ArrayXf gradient_;
  Eigen::ArrayXf gradient_slope_;
  // The rounding error of a critical lambda is at most the block's bound times the lane's norm.
  Eigen::ArrayXf rounding_bounds_;
  LaneVector rounding_norms_ = LaneVector::Zero();
  // The blocks that failed the path point which is to be certified next.
  std::vector<int> kkt_violators_;
};

}  // namespace fcr
