#include "selection/early_stopping.hpp"

#include <algorithm>

namespace fcr {

Index EarlyStoppingRule::get_next_check_count(Index count) const {
  const Vector& alphas = grid_.alphas;
  if (grid_.early_stopping == EarlyStopping::kNever) return alphas.size();
  const double last_alpha = alphas[std::max<Index>(count - 1, 0)];
  const Index first_below = (alphas.array() > options_.steep_rise.alpha_ratio * last_alpha).count();
  return std::min({first_below + 1, count + options_.max_check_interval, alphas.size()});
}

bool EarlyStoppingRule::should_stop(const PathScores& scores, Index count) const {
  if (grid_.early_stopping == EarlyStopping::kNever) return false;
  if (is_on_plateau(scores[0].first(count))) return true;
  return grid_.early_stopping == EarlyStopping::kAfterMinimum && is_past_minimum(scores, count);
}

// Once the criterion has risen at all, the gradual_rise threshold usually ends the search.
Index EarlyStoppingRule::predict_final_count(const PathScores& scores, Index count) const {
  const Vector& alphas = grid_.alphas;
  if (grid_.early_stopping != EarlyStopping::kAfterMinimum) return alphas.size();
  const Index best = find_minimum_index(criterion_.compute_values(scores, count));
  if (best + 1 >= count) return alphas.size();
  const double final_alpha = options_.gradual_rise.alpha_ratio * alphas[best];
  while (count < alphas.size() && alphas[count - 1] > final_alpha)
    count = get_next_check_count(count);
  return count;
}

bool EarlyStoppingRule::is_on_plateau(std::span<const PointScore> scores) const {
  const auto alphas = grid_.alphas.head(std::ssize(scores)).array();
  const Index earlier_count = (alphas >= 2 * alphas[alphas.size() - 1]).count();
  if (earlier_count == 0) return false;
  const double gain = scores.back().log_likelihood - scores[earlier_count - 1].log_likelihood;
  const double total_gain = scores.back().log_likelihood - scores.front().log_likelihood;
  return gain < std::min(options_.plateau_gain, options_.plateau_relative_gain * total_gain);
}

bool EarlyStoppingRule::is_past_minimum(const PathScores& scores, Index count) const {
  const Index last = count - 1;
  const Vector values = criterion_.compute_values(scores, count);
  if (criterion_.get_type() == Criterion::kSize) return values[last] == kInfinity;

  const Index best = find_minimum_index(values);
  const double rise = values[last] - values[best];
  const double noise = criterion_.compute_noise_threshold(scores, last, best);
  const bool is_large =
      scores[0][last].size >= options_.size_multiple * scores[0][best].size + options_.size_offset;
  if (is_large && rise > options_.rise_if_large * noise) return true;
  const auto is_exceeded = [&](EarlyStoppingOptions::RiseThreshold threshold) {
    return grid_.alphas[last] <= threshold.alpha_ratio * grid_.alphas[best] &&
           rise > threshold.rise * noise;
  };
  return is_exceeded(options_.steep_rise) || is_exceeded(options_.gradual_rise);
}

}  // namespace fcr
