#pragma once

#include <cmath>

#include "design/design.hpp"

namespace fcr {

// A request for Z[:, columns]' v, for each of some vectors v.
struct GradientRequest {
  Eigen::MatrixXf vectors;  // one in each row, and at most kLanes<float>
  std::vector<int> columns;
};

// A view of the requested products, in float32. It is empty if no columns were requested.
struct GradientResult {
  const float* values = nullptr;
  const int* positions = nullptr;  // by column of the design: its row of lanes in `values`
  int first_lane = 0;

  // Returns kLanes<float> values. The request's vectors are in the lanes from first_lane on, and
  // the other lanes belong to other requests.
  const float* get_lanes(int column) const {
    return values + Index{positions[column]} * kLanes<float>;
  }
};

// A path solver that suspends when it needs the gradient over all columns, so that many paths can
// share one pass over X. Calls to its two methods alternate; see run_batched_step.
class ResumablePathSolver {
 public:
  virtual ~ResumablePathSolver() = default;

  // Solves some path points on a working set of columns.
  virtual GradientRequest solve_next_segment() = 0;
  // Checks those points against the other columns. `result` is valid only during the call.
  virtual void check_kkt(const GradientResult& result) = 0;
};

// The norm of v that Design::get_rounding_bound multiplies: sqrt(sum_i v_i^2 / w_i) over the rows
// with a positive normalized weight w_i.
template <class AnyVector>
double compute_rounding_norm(const Design& design, const AnyVector& v) {
  const auto weights = design.get_normalized_weights().array();
  return std::sqrt((weights > 0).select(v.array().square() / weights, 0).sum());
}

}  // namespace fcr
