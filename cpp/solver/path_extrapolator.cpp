#include "solver/path_extrapolator.hpp"

namespace fcr {
namespace {

double get_path_position(const PathSegment& segment, int lane) {
  return segment.lambdas.l1[lane] + segment.lambdas.l2[lane];
}

// Returns the values of `coef` at `columns`. Both lists of columns must be ascending.
Vector align_values(const Coefficients& coef, Columns columns) {
  Vector values = Vector::Zero(columns.size());
  std::size_t index = 0;
  for (std::size_t k = 0; k < coef.columns.size(); ++k) {
    while (index < columns.size() && columns[index] < coef.columns[k]) ++index;
    if (index < columns.size() && columns[index] == coef.columns[k]) values[index] = coef.values[k];
  }
  return values;
}

}  // namespace

void PathExtrapolator::add_solution(const PathSegment& segment, int lane) {
  const double position = get_path_position(segment, lane);
  std::erase_if(points_, [&](const Point& point) { return point.position <= position; });
  if (points_.size() == kCapacity) points_.erase(points_.begin());
  points_.push_back({position, segment.get_coefficients(lane)});
}

bool PathExtrapolator::is_predictable(const PathSegment& segment, int lane) const {
  return points_.size() > 1 && points_.back().position > get_path_position(segment, lane);
}

// Newton's divided differences: a line through two solutions, or a parabola through three if the
// first and last have the same support. The path is not differentiable where the support changes.
Vector PathExtrapolator::predict_change(double position) const {
  const Point& last = points_.back();
  const Point& second = points_[points_.size() - 2];
  const Vector second_values = align_values(second.coef, last.coef.columns);
  const Vector slope = (last.coef.values - second_values) / (last.position - second.position);
  Vector change = slope * (position - last.position);
  const Point& third = points_.front();
  if (points_.size() == kCapacity && third.coef.columns == last.coef.columns) {
    const Vector earlier_slope = (second_values - align_values(third.coef, last.coef.columns)) /
                                 (second.position - third.position);
    change += (slope - earlier_slope) / (last.position - third.position) *
              (position - last.position) * (position - second.position);
  }
  return change;
}

// No coefficient passes a breakpoint. Unpenalized ones keep their values: where the loss is flat,
// nothing would correct their drift.
Coefficients PathExtrapolator::predict_solution(const PathSegment& segment, int lane) const {
  Coefficients coef = points_.back().coef;
  const Vector change = predict_change(get_path_position(segment, lane));
  Index k = 0;
  for (Index index = 0; index < segment.get_column_count() && k < change.size(); ++index) {
    if (segment.working_set.get_columns()[index] != coef.columns[k]) continue;
    const CoordinatePenalty penalty = segment.get_coordinate_penalty(index, lane);
    if (!penalty.is_unpenalized()) {
      const auto [lower, upper] = penalty.get_smooth_interval(coef.values[k], 0);
      coef.values[k] = std::clamp(coef.values[k] + change[k], lower, upper);
    }
    ++k;
  }
  return coef;
}

}  // namespace fcr
