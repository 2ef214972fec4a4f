#pragma once

// Detection of single extreme cells of X, such as typing errors and missing-value codes. Only rows
// of positive weight are considered, and they count equally.

#include <optional>

#include "design/design.hpp"

namespace fcr {

struct Outlier {
  Index row;
  int column;
  double distance;  // from the mean of the other rows, in their standard deviations
};

std::optional<Outlier> find_outlier_in_column(const Design& design, const Vector& weights,
                                              int column);

// Returns the outlier with the largest distance. std_devs(j, 0) is the standard deviation of column
// j in the full data, and std_devs(j, k) that in training fold k. Holding out an outlier reduces it
// sharply, so only the columns with the largest reductions are read.
std::optional<Outlier> find_outlier(const Design& design, const Vector& weights, MatrixIn std_devs);

}  // namespace fcr
