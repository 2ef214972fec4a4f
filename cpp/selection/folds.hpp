#pragma once

#include "design/design.hpp"
#include "inference/sampling_units.hpp"
#include "selection/criteria.hpp"

namespace fcr {

// The rows of one fit and of its cross-validation folds, as weights over one design, so that X is
// never copied. A fit has one path for the full data, numbered 0, and path 1 + k for fold k.
struct Folds {
  using View = Eigen::Map<const Matrix>;

  Vector weights;                 // of the full data; a resample's differ from the design's
  double observation_weight = 1;  // the weight that counts as one observation
  // Rows by folds. The caller owns the storage.
  View train = {nullptr, 0, 0};
  View test = {nullptr, 0, 0};
  bool has_frequency_weights = true;
  // Set if clusters or unequal sampling weights give a design effect; see design_effect.hpp.
  std::optional<SamplingUnits> units = {};

  Index get_count() const { return train.cols(); }
  Vector get_path_weights(Index path) const {
    return path == 0 ? weights : Vector(train.col(path - 1));
  }
  // The total test weight of each fold. Columns are copied, since the rounding of Eigen's sum
  // depends on their alignment.
  Vector compute_test_weights() const {
    return Vector::NullaryExpr(get_count(),
                               [&](Index fold) { return Vector(test.col(fold)).sum(); });
  }
};

// For each fit, the standard deviations of the design's columns (rows of the result) on each path
// that `criterion` needs (its columns). The fits share their passes over X. If `means` is not null,
// it receives each fit's column means on the full data.
std::vector<Matrix> compute_path_std_devs(const Design& design, std::span<const Folds* const> fits,
                                          Criterion criterion,
                                          std::vector<Vector>* means = nullptr);

}  // namespace fcr
