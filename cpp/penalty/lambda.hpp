#pragma once

#include "simd/kernels.hpp"
#include "types.hpp"

namespace fcr {

// The regularization strengths at one path point.
struct Lambda {
  double l1 = 0;
  double l2 = 0;
};

// Gives the null model, in which only the unpenalized coefficients are nonzero.
inline constexpr Lambda kNullModelLambda{1e150, 0};

// The number of path points that are solved together, one in each SIMD lane.
inline constexpr int kSegmentSize = simd::kLanes<float>;

template <class Value>
using LaneArray = Eigen::Array<Value, kSegmentSize, 1>;
using LaneVector = LaneArray<double>;
using Float32LaneVector = LaneArray<float>;
using LaneFlags = LaneArray<bool>;

// One row for each lane, and one column for each coefficient.
using LaneMatrix = Eigen::Array<double, kSegmentSize, Eigen::Dynamic>;
using Float32LaneMatrix = Eigen::Array<float, kSegmentSize, Eigen::Dynamic>;

struct LaneLambdas {
  LaneVector l1;
  LaneVector l2;

  Lambda operator[](int lane) const { return {l1[lane], l2[lane]}; }
};

}  // namespace fcr
