#include "survival/kaplan_meier.hpp"

#include <algorithm>
#include <ranges>

namespace fcr {
namespace {

// A risk set is exhausted if its events leave no more than this fraction of its weight.
constexpr double kMinRemainingFraction = 1e-12;
// A net entry below this fraction of the entering weight is rounding error.
constexpr double kNetEntryTolerance = 1e-9;

Vector compute_at_risk_weights(const TimeIndex& time_index, VectorIn weights) {
  const Index rank_count = time_index.get_rank_count();
  Vector weight_changes = Vector::Zero(rank_count);
  std::vector<int> count_changes(rank_count);
  for (Index i = 0; i < time_index.get_row_count(); ++i) {
    if (!(weights[i] > 0)) continue;
    weight_changes[time_index.stop[i]] += weights[i];
    weight_changes[time_index.start[i]] -= weights[i];
    ++count_changes[time_index.stop[i]];
    --count_changes[time_index.start[i]];
  }
  // The row count makes the weight of an empty risk set exactly 0, without rounding error.
  Vector at_risk_weights(rank_count);
  double weight = 0;
  int row_count = 0;
  for (Index rank = rank_count - 1; rank >= 0; --rank) {
    row_count += count_changes[rank];
    weight = row_count > 0 ? weight + weight_changes[rank] : 0;
    at_risk_weights[rank] = weight;
  }
  return at_risk_weights;
}

// The cumulative product of compute_factor(rank), which is 1 at the first rank of each stratum.
template <class ComputeFactor>
Vector compute_product_limit(const TimeIndex& time_index, const ComputeFactor& compute_factor) {
  Vector products = Vector::Ones(time_index.get_rank_count());
  for (Index rank = 1; rank < products.size(); ++rank) {
    if (time_index.is_stratum_start(rank)) continue;
    products[rank] = products[rank - 1] * compute_factor(rank);
  }
  return products;
}

// S(rank) / S(rank - 1)
double compute_survival_factor(const KaplanMeier& estimate, Index rank) {
  const double at_risk = estimate.at_risk_weights[rank];
  return at_risk > 0 ? std::max(1 - estimate.event_weights[rank] / at_risk, 0.0) : 1;
}

// G(rank) / G(rank - 1). It is taken as 1 where an empty risk set makes it non-identifiable.
double compute_observation_factor(const KaplanMeier& estimate, Index rank) {
  const double at_risk = estimate.at_risk_weights[rank - 1];
  const double events = estimate.event_weights[rank - 1];
  // Fine and Gray's rule for ties is defined only without delayed entry.
  const double censorable_events = estimate.has_delayed_entry ? 0 : events;
  const double weight_before = at_risk - events + censorable_events;
  const double weight_after = estimate.at_risk_weights[rank] + censorable_events;
  const bool is_identifiable = weight_before > kMinRemainingFraction * at_risk && weight_after > 0;
  return is_identifiable ? weight_after / weight_before : 1;
}

bool has_net_delayed_entry(const TimeIndex& time_index, const Vector& entry_weights,
                           const Vector& net_censored_weights) {
  bool has_earlier_entry = false;
  for (Index rank = 0; rank < time_index.get_rank_count(); ++rank) {
    if (time_index.is_stratum_start(rank)) has_earlier_entry = false;
    const bool has_net_entry =
        -net_censored_weights[rank] > kNetEntryTolerance * entry_weights[rank];
    if (has_earlier_entry && has_net_entry) return true;
    has_earlier_entry |= has_net_entry;
  }
  return false;
}

}  // namespace

KaplanMeier::KaplanMeier(const TimeIndex& time_index, const Flags& event, VectorIn weights)
    : at_risk_weights(compute_at_risk_weights(time_index, weights)),
      event_weights(Vector::Zero(time_index.get_rank_count())),
      net_censored_weights(Vector::Zero(time_index.get_rank_count())) {
  Vector entry_weights = Vector::Zero(time_index.get_rank_count());
  for (Index i = 0; i < time_index.get_row_count(); ++i) {
    Vector& exit_weights = event[i] ? event_weights : net_censored_weights;
    exit_weights[time_index.stop[i]] += weights[i];
    entry_weights[time_index.start[i]] += weights[i];
  }
  net_censored_weights -= entry_weights;
  has_delayed_entry = has_net_delayed_entry(time_index, entry_weights, net_censored_weights);
  survival = compute_product_limit(
      time_index, [&](Index rank) { return compute_survival_factor(*this, rank); });
  observation_probability = compute_product_limit(
      time_index, [&](Index rank) { return compute_observation_factor(*this, rank); });
}

Index find_next_rank(const TimeIndex& time_index, int stratum, double time, Index first_rank) {
  const auto is_before = [&](Index rank) {
    return std::pair(time_index.stratum[rank], time_index.time[rank]) < std::pair(stratum, time);
  };
  const Index rank_count = time_index.get_rank_count();
  Index width = 1;
  while (first_rank + width <= rank_count && is_before(first_rank + width - 1)) {
    first_rank += width;
    width *= 2;
  }
  const auto ranks = std::views::iota(first_rank, std::min(first_rank + width - 1, rank_count));
  return first_rank + (std::ranges::partition_point(ranks, is_before) - ranks.begin());
}

}  // namespace fcr
