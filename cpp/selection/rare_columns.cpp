#include "selection/rare_columns.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/job.hpp"

namespace fcr {
namespace {

// A column is rare if its carriers have fewer expected events than this, and are less than
// kMaxRareFraction of the weight. From this mean on, a Poisson count exceeds z = 3.5 at most about
// twice as often as a normal one.
constexpr double kMinExpectedEvents = 15;
constexpr double kMaxRareFraction = 0.05;
// A carrier is a row more than this many standard deviations from the column's mean. The zeros of
// an indicator are within sqrt(q / (1 - q)) for a frequency q, which is 0.23 at kMaxRareFraction.
constexpr double kCarrierDistance = 0.25;
constexpr Index kScannedColumnsPerTask = 1024;

}  // namespace

Vector compute_min_penalty_scales(const Design& design, VectorIn weights, VectorIn means,
                                  VectorIn std_devs, double event_count) {
  const double min_fraction = std::min(kMinExpectedEvents / event_count, kMaxRareFraction);
  const Vector normalized_weights = weights / weights.sum();
  const auto compute_min_scale = [&](int j) {
    if (!(std_devs[j] > 0)) return 0.0;
    const double scale = design.get_scales()[j];
    const Band band{design.get_centers()[j] + means[j] * scale,
                    kCarrierDistance * std_devs[j] * scale};
    const double fraction = design.sum_weights_outside(j, band, normalized_weights, min_fraction);
    if (fraction == 0 || fraction >= min_fraction) return 0.0;
    // An indicator with frequency q has the variance q (1 - q).
    return std_devs[j] * std::sqrt(min_fraction * (1 - min_fraction) / (fraction * (1 - fraction)));
  };

  const Index column_count = design.get_column_count();
  Vector min_scales(column_count);
  const Index task_count = round_up(column_count, kScannedColumnsPerTask) / kScannedColumnsPerTask;
  parallel_for(task_count, [&](Index task) {
    const Index end = std::min((task + 1) * kScannedColumnsPerTask, column_count);
    for (Index j = task * kScannedColumnsPerTask; j < end; ++j) {
      min_scales[j] = compute_min_scale(j);
      if (min_scales[j] > 0) check_cancelled();  // only a rare column is read in full
    }
  });
  return (min_scales.array() > 0).any() ? min_scales : Vector();
}

}  // namespace fcr
