#include "survival/time_index.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/job.hpp"
#include "survival/radix_sorter.hpp"

namespace fcr {
namespace {

struct TimeEntry {
  double time;
  int stratum;
  int encoded_row;  // row for a stop time and ~row for a start time, to fit in 16 bytes
};

// Any other start time has the first rank of its stratum or the rank of its stop time.
bool should_sort_start(double start_time, double stop_time) {
  return start_time != -kInfinity && start_time != stop_time;
}

std::vector<TimeEntry> collect_time_entries(VectorIn start_times, VectorIn stop_times,
                                            const IntVector& strata) {
  std::vector<TimeEntry> entries;
  entries.reserve(stop_times.size());
  for (int i = 0; i < stop_times.size(); ++i) {
    entries.push_back({stop_times[i], strata[i], i});
    if (should_sort_start(start_times[i], stop_times[i])) {
      entries.push_back({start_times[i], strata[i], ~i});
    }
  }
  return entries;
}

// A radix sort by time, followed by a stable counting sort by stratum.
std::vector<TimeEntry> sort_by_stratum_and_time(const std::vector<TimeEntry>& entries,
                                                int stratum_count) {
  RadixSorter sorter;
  const auto order = sorter.compute_order(
      Vector::NullaryExpr(std::ssize(entries), [&](Index k) { return entries[k].time; }),
      RadixSorter::Spacing::kLogarithmic);
  std::vector<Index> offsets(stratum_count + 1);
  for (const TimeEntry& entry : entries) ++offsets[entry.stratum + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<TimeEntry> sorted_entries(entries.size());
  for (const auto k : order) sorted_entries[offsets[entries[k].stratum]++] = entries[k];
  check_cancelled();
  return sorted_entries;
}

// A limit on the gap within a tie, which does not depend on the origin and separates integers.
double compute_max_tie_gap(const std::vector<TimeEntry>& entries) {
  double min_time = kInfinity;
  double max_time = -kInfinity;
  for (const TimeEntry& entry : entries) {
    if (!std::isfinite(entry.time)) continue;
    min_time = std::min(min_time, entry.time);
    max_time = std::max(max_time, entry.time);
  }
  return std::min(kTieTolerance * (max_time - min_time), 1.0);
}

bool is_tie(double earlier, double later, double max_gap) {
  const double tolerance = kTieTolerance * std::min(std::abs(earlier), std::abs(later));
  return earlier == later || later - earlier < std::min(tolerance, max_gap);
}

}  // namespace

TimeIndex::TimeIndex(VectorIn start_times, VectorIn stop_times, const IntVector& strata)
    : start(stop_times.size()), stop(stop_times.size()) {
  const int stratum_count = strata.maxCoeff() + 1;
  const std::vector<TimeEntry> entries = sort_by_stratum_and_time(
      collect_time_entries(start_times, stop_times, strata), stratum_count);
  const double max_tie_gap = compute_max_tie_gap(entries);

  const auto add_rank = [&](double rank_time, int rank_stratum) {
    time.push_back(rank_time);
    stratum.push_back(rank_stratum);
  };
  std::vector<int> first_ranks(stratum_count);
  for (const TimeEntry& entry : entries) {
    if (stratum.empty() || stratum.back() != entry.stratum) {
      first_ranks[entry.stratum] = static_cast<int>(get_rank_count());
      add_rank(-kInfinity, entry.stratum);
    }
    if (!is_tie(time.back(), entry.time, max_tie_gap)) add_rank(entry.time, entry.stratum);
    int& rank = entry.encoded_row < 0 ? start[~entry.encoded_row] : stop[entry.encoded_row];
    rank = static_cast<int>(get_rank_count()) - 1;
  }
  for (int i = 0; i < get_row_count(); ++i) {
    if (should_sort_start(start_times[i], stop_times[i])) continue;
    start[i] = start_times[i] == -kInfinity ? first_ranks[strata[i]] : stop[i];
  }
}

}  // namespace fcr
