#include "prediction/step_index.hpp"

namespace fcr {

StepIndex::StepIndex(VectorIn locations)
    : locations_(locations), bucket_starts_(locations.size() + 2) {
  // Times are often heavy-tailed, so the bucket width ignores 1/64 of the locations at each end.
  constexpr int kTrimDivisor = 64;
  const int count = get_step_count();
  if (count > 0) {
    const int trimmed_count = count / kTrimDivisor;
    const double range = locations[count - 1 - trimmed_count] - locations[trimmed_count];
    if (range > 0 && range < kInfinity) {
      origin_ = locations[trimmed_count];
      buckets_per_unit_ = count / range;
    }
  }
  for (const double location : locations_) ++bucket_starts_[find_bucket(location) + 1];
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
}

}  // namespace fcr
