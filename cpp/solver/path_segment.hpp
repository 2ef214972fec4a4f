#pragma once

#include <algorithm>

#include "penalty/block_penalty.hpp"
#include "penalty/smooth_block_penalty.hpp"
#include "solver/objective.hpp"

namespace fcr {

// Returns the first lane that is set, or kSegmentSize if none is.
inline int find_first_lane(const LaneFlags& flags) {
  return std::find(flags.begin(), flags.end(), true) - flags.begin();
}

// The result of update_kkt_errors, by lane.
struct KktErrors {
  struct Violator {
    int block;
    double error;  // the largest over the lanes
  };

  LaneVector error = LaneVector::Zero();      // the largest violation, relative to `scale`
  LaneVector violation = LaneVector::Zero();  // the largest, on the standardized scale
  LaneVector scale = LaneVector::Zero();
  std::vector<Violator> violators;  // the inactive blocks that may violate their conditions
};

// The blocks of a working set that may be nonzero, in the order of their activation.
struct ActiveSet {
  Blocks blocks;
  std::vector<int> block_indices;  // in the working set, by active block
  std::vector<int> indices;        // in the working set, by active column

  Index get_column_count() const { return std::ssize(indices); }
};

// Up to kSegmentSize consecutive points of a path, one in each lane, restricted to a working set of
// blocks. The lanes from lane_count on are padding, and repeat the last point.
//
// A `block` is a position in the working set, and an `index` is one in working_set.get_columns().
class PathSegment {
 public:
  // A block's critical lambda at initial_l1, and its prediction at the last lane.
  struct CriticalLambdaPrediction {
    float initial;
    float last;
  };

  // `block_ids` are ascending blocks of the penalty. All coefficients start at 0.
  PathSegment(const Objective& objective, std::vector<int> block_ids,
              std::span<const Lambda> lambdas, double tol);

  BlockPenalty get_block_penalty(int block) const {
    return {get_column_penalties(block), get_column_lambdas(working_set.get_start(block))};
  }
  SmoothBlockPenalty get_smooth_block_penalty(int block, int lane) const {
    return {get_column_penalties(block), get_column_lambdas(working_set.get_start(block))[lane]};
  }
  // For a singleton, or for any column where l1 = 0.
  CoordinatePenalty get_coordinate_penalty(Index index, int lane) const {
    return {column_penalties[index], get_column_lambdas(index)[lane]};
  }
  // Recomputes each block's lambdas in each lane from `coef`. See ReweightedPenalty.
  void reweight_penalty();

  // The address of a block's columns in a LaneMatrix over the working set.
  template <class AnyLaneMatrix>
  auto* get_block_data(AnyLaneMatrix& matrix, int block) const {
    return matrix.data() + kSegmentSize * working_set.get_start(block);
  }
  Index get_column_count() const { return coef.cols(); }
  bool is_null_model() const { return lambdas.l1[0] == kNullModelLambda.l1; }
  // A block's predicted critical lambda over l1, or infinity if there is no prediction. The block
  // is predicted to be nonzero in `lane` if this exceeds 1.
  double get_screening_ratio(int block, int lane) const;
  // NaN counts as unconverged.
  LaneFlags find_unconverged_lanes(double tol_fraction = 1) const {
    return !(kkt.error <= tol_fraction * tol);
  }

  const ActiveSet& get_active_set() const { return active_set_; }
  bool is_active(int block) const { return is_active_[block]; }
  void activate_block(int block);

  // The nonzero coefficients of a lane, in the order of the working set.
  Coefficients get_coefficients(int lane) const;
  // `values` must be in that order. Activates their blocks.
  void set_coefficients(int lane, const Coefficients& values);

  // Fixes at 0, in each lane, the blocks that are 0 in that lane.
  void restrict_to_support();
  bool is_restricted_to_support() const { return support_mask_.size() > 0; }
  // If so: 1 where a coefficient may change, and 0 where it is fixed.
  const LaneMatrix& get_support_mask() const { return support_mask_; }

  // Writes the gradient of the loss at `point`. Returns false if float32 lacks the range.
  bool compute_gradient_f32(const LaneMatrix& point, LaneMatrix& result) const;
  // The same in float64. Also sets `scores` and `eta_derivative`.
  void compute_gradient_f64(const LaneMatrix& point, LaneMatrix& result);

  const Objective& objective;
  int lane_count;
  LaneLambdas lambdas;
  double tol;

  std::vector<int> block_ids;  // by block: its number in the penalty
  Blocks working_set;
  std::vector<ColumnPenalty> column_penalties;  // by index
  // The l1 of the warm start, and the predictions by block. Screening sets them if it can.
  double initial_l1 = 0;
  std::vector<CriticalLambdaPrediction> predictions;

  LaneMatrix coef;
  LaneMatrix gradient;  // of the loss, at `coef`
  KktErrors kkt;
  LaneArray<int> iteration_counts = LaneArray<int>::Zero();
  Scores scores[kSegmentSize];
  LaneBuffer<double> eta_derivative;

 private:
  std::span<const ColumnPenalty> get_column_penalties(int block) const {
    return std::span(column_penalties)
        .subspan(working_set.get_start(block), working_set.get_size(block));
  }
  const LaneLambdas& get_column_lambdas(Index index) const {
    return reweighted_lambdas_.empty() ? lambdas : reweighted_lambdas_[index];
  }
  template <class Real>
  LaneBuffer<Real> compute_eta(const Design& design, const LaneMatrix& point) const;
  template <class Real>
  void multiply_transposed(const Design& design, Lanes<const Real> vectors,
                           LaneMatrix& result) const;

  ActiveSet active_set_;
  std::vector<char> is_active_;                  // by block
  LaneMatrix support_mask_;                      // empty until restrict_to_support
  std::vector<LaneLambdas> reweighted_lambdas_;  // by index; empty until reweight_penalty
};

}  // namespace fcr
