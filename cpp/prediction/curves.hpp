#pragma once

#include "prediction/subjects.hpp"

namespace fcr {

// Subjects by times. An input with one row is broadcast to all subjects.
using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using RowMajorMatrixIn = const Eigen::Ref<const RowMajorMatrix>&;
using RowMajorMatrixOut = Eigen::Ref<RowMajorMatrix>;

inline auto get_broadcast_row(RowMajorMatrixIn matrix, Index subject) {
  return matrix.row(matrix.rows() == 1 ? 0 : subject);
}

// Arguments of exp are limited to this, so that products with the result stay finite.
inline constexpr double kMaxExponent = 600;

// The survival curves S(t) = exp(-H(t)) of a fitted model, for an event time T.
//
// Predictions are conditional on T > s, where the landmark time s is the one column of
// `landmark_times`. It is -infinity for an unconditional prediction.
class Curves {
 public:
  virtual ~Curves() = default;

  // H(t) at each of the `times`.
  virtual void compute_cumulative_hazards(const Subjects& subjects, RowMajorMatrixIn times,
                                          RowMajorMatrixOut hazards) const = 0;
  // H(t) - H(s) at each of the `times` after s, and 0 at the others.
  void compute_conditional_hazards(const Subjects& subjects, RowMajorMatrixIn times,
                                   RowMajorMatrixIn landmark_times,
                                   RowMajorMatrixOut hazards) const;
  // For each of the `levels` q, the first t with P(T <= t | T > s) >= q, or infinity if there is
  // none.
  void compute_quantiles(const Subjects& subjects, VectorIn levels, RowMajorMatrixIn landmark_times,
                         RowMajorMatrixOut quantiles) const;
  // E[min(T, horizon) | T > s]. `horizons` has one column, and s must not exceed it.
  virtual Vector compute_restricted_means(const Subjects& subjects, RowMajorMatrixIn landmark_times,
                                          RowMajorMatrixIn horizons) const = 0;

 private:
  // H(s), as one column.
  RowMajorMatrix compute_landmark_hazards(const Subjects& subjects,
                                          RowMajorMatrixIn landmark_times) const;
  // The first t with H(t) >= hazard, or infinity if there is none.
  virtual double invert_cumulative_hazard(const Subjects& subjects, Index subject,
                                          double hazard) const = 0;
};

}  // namespace fcr
