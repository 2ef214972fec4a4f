#include "survival/ties.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "survival/radix_sorter.hpp"
#include "survival/time_index.hpp"

namespace fcr {
namespace {

// The relative error of a few float64 operations, and that of one float32 operation.
constexpr double kFloat64Error = 4 * std::numeric_limits<double>::epsilon();
constexpr double kFloat32Error = std::numeric_limits<float>::epsilon();
// The error of a difference is taken to be at most this fraction of that difference.
constexpr double kMaxCancellationError = 1e-8;
// A longer run of close times, in units of the tolerance, is dense data and not a tie.
constexpr double kMaxRunWidth = 4;
// With this limit on a tolerance, no run contains two integers.
constexpr double kMaxTolerance = 0.5 / kMaxRunWidth;
// The absolute tolerance of a query is at most this fraction of any gap between distinct times.
constexpr double kMaxGapFraction = 0.01;

// The finite times of both vectors in ascending order. Two equal times of one row appear once.
class SortedTimes {
 public:
  explicit SortedTimes(const MergedTimes& times) : row_count_(times.first.size()) {
    source_indices_.reserve(row_count_);
    for (Index i = 0; i < row_count_; ++i) {
      if (std::isfinite(times.first[i])) source_indices_.push_back(i);
      if (std::isfinite(times.second[i]) && times.second[i] != times.first[i]) {
        source_indices_.push_back(row_count_ + i);
      }
    }
    const Index count = std::ssize(source_indices_);
    const Vector unsorted = Vector::NullaryExpr(count, [&](Index k) {
      const Index index = source_indices_[k];
      return index < row_count_ ? times.first[index] : times.second[index - row_count_];
    });
    order_ = sorter_.compute_order(unsorted, RadixSorter::Spacing::kLogarithmic);
    values_ = Vector::NullaryExpr(count, [&](Index rank) { return unsorted[order_[rank]]; });
  }

  const Vector& get_values() const { return values_; }

  // Returns `times` with each of the sorted values replaced by its entry of `new_values`.
  MergedTimes replace_values(const MergedTimes& times, const Vector& new_values) const {
    MergedTimes result = times;
    for (Index rank = 0; rank < new_values.size(); ++rank) {
      const Index index = source_indices_[order_[rank]];
      double& time = index < row_count_ ? result.first[index] : result.second[index - row_count_];
      time = new_values[rank];
    }
    const auto lengths = (times.second - times.first).array();
    result.second = (lengths == 0).select(result.first, result.second);
    return result;
  }

 private:
  Index row_count_;
  std::vector<Index> source_indices_;  // into the concatenation of `first` and `second`
  RadixSorter sorter_;
  std::span<const std::uint32_t> order_;
  Vector values_;
};

// Such times, integers for example, have no rounding error.
bool is_short_binary_fraction(double time) { return time * 1024 == std::trunc(time * 1024); }

bool is_float32_value(double time) {
  return std::abs(time) <= std::numeric_limits<float>::max() && time == static_cast<float>(time);
}

// A bound on the rounding error of a time.
struct RoundingError {
  double relative;  // of the floating-point type
  // A duration has the error of the two dates that were subtracted, which does not shrink with it.
  double cancellation;

  double compute_tolerance(double time) const {
    const double magnitude = std::abs(time);
    const double absolute = std::min(cancellation, kMaxCancellationError * magnitude);
    return std::min(relative * magnitude + absolute, kMaxTolerance);
  }
};

struct MergeStatistics {
  double max_relative_width = 0;  // of a merged run
  double min_gap = kInfinity;     // between runs
};

// A run is a maximal sequence of times whose gaps are within the tolerance. Sets each narrow run to
// its first time.
MergeStatistics merge_runs(Vector& sorted_times, const RoundingError& error) {
  MergeStatistics statistics;
  Index begin = 0;
  for (Index end = 1; end <= sorted_times.size(); ++end) {
    const double last_time = sorted_times[end - 1];
    const double tolerance = error.compute_tolerance(last_time);
    const double gap = end < sorted_times.size() ? sorted_times[end] - last_time : kInfinity;
    if (gap <= tolerance) continue;

    statistics.min_gap = std::min(statistics.min_gap, gap);
    const double first_time = sorted_times[begin];
    const double width = last_time - first_time;
    if (width > 0 && width <= kMaxRunWidth * tolerance) {
      sorted_times.segment(begin, end - begin).setConstant(first_time);
      const double relative_width = width / std::abs(last_time);
      statistics.max_relative_width = std::max(statistics.max_relative_width, relative_width);
    }
    begin = end;
  }
  return statistics;
}

}  // namespace

MergedTimes merge_near_ties(Vector first, Vector second) {
  MergedTimes times{std::move(first), std::move(second), kTieTolerance, 0};
  const SortedTimes sorted_times(times);
  Vector values = sorted_times.get_values();
  if (values.size() == 0) return times;
  const double min_time = values[0];
  const double max_time = values[values.size() - 1];
  const double range = max_time - min_time;
  const double magnitude = std::max(-min_time, max_time);
  if (range == 0) return times;

  // In proportion to the range, so that a distant origin does not widen the tolerance.
  const double range_tolerance = kFloat64Error + kTieTolerance * std::min(range / magnitude, 1.0);
  times.relative_tolerance = std::min(range_tolerance, kMaxTolerance / magnitude);
  if (std::ranges::all_of(values, is_short_binary_fraction)) return times;

  const bool is_float32 = std::ranges::all_of(values, is_float32_value);
  const RoundingError error{is_float32 ? kFloat32Error : kFloat64Error, kTieTolerance * range};
  const MergeStatistics statistics = merge_runs(values, error);
  times.relative_tolerance =
      std::max({range_tolerance, error.relative, 2 * statistics.max_relative_width});
  times.absolute_tolerance = std::min(error.cancellation, kMaxGapFraction * statistics.min_gap);
  return statistics.max_relative_width > 0 ? sorted_times.replace_values(times, values) : times;
}

}  // namespace fcr
