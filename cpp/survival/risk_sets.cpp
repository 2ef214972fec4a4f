#include "survival/risk_sets.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <unordered_map>

namespace fcr {
namespace {

// A row whose range lies within one block takes one cell for each of its event times.
constexpr int kTimesPerBlock = 8;
constexpr int kDummyCellCount = simd::RiskMaps::kDummyCellCount;

}  // namespace

RiskSets::RiskSets(const TimeIndex& time_index, const Flags& event,
                   const Flags& has_competing_event, VectorIn weights, bool has_tie_cells,
                   const std::optional<TimeIndex>& censoring_index)
    : last_times_(time_index.get_row_count()), first_cells_(time_index.get_row_count()) {
  const std::vector<int> cumulative_counts =
      find_event_times(time_index, event, weights, has_tie_cells);
  add_row_cells(time_index, weights, cumulative_counts);
  if (!ties_.empty()) add_tie_cells(event);
  if (has_competing_event.any()) {
    const TimeIndex& grouped_index = censoring_index ? *censoring_index : time_index;
    const KaplanMeier censoring(grouped_index, event || has_competing_event, weights);
    add_competing_cells(time_index, grouped_index, censoring,
                        has_competing_event && weights.array() > 0, cumulative_counts);
  }
}

simd::RiskMaps RiskSets::get_maps() const {
  return {.row_count = std::ssize(first_cells_),
          .time_count = get_event_time_count(),
          .cell_count = cell_count_,
          .run_count = std::ssize(runs_),
          .tie_count = std::ssize(ties_),
          .first_cell = first_cells_.data(),
          .tie_cell = ties_.empty() ? nullptr : tie_cells_.data(),
          .last_time = last_times_.data(),
          .extra_cells = extra_cells_.data(),
          .runs = runs_.data(),
          .ties = ties_.data(),
          .first_tie_cell = get_event_time_count() + kDummyCellCount,
          .competing_cell = competing_cells_.empty() ? nullptr : competing_cells_.data(),
          .competing_scale = competing_scales_.data(),
          .time_scale = time_scales_.data(),
          .first_competing_cell = cell_count_ - std::ssize(time_scales_),
          .competing_runs = competing_runs_.data(),
          .competing_run_count = std::ssize(competing_runs_)};
}

int RiskSets::get_layer_start(Layer layer) const {
  const Index first_layer_start = get_event_time_count() + kDummyCellCount + std::ssize(ties_);
  return static_cast<int>(first_layer_start + layer * get_event_time_count());
}

int RiskSets::get_block_count() const {
  return static_cast<int>(get_event_time_count() + kTimesPerBlock - 1) / kTimesPerBlock;
}

// A row without a cell of some kind gets a dummy one, so that the kernels need no branch.
// Consecutive rows get different ones, which avoids a chain of dependent additions.
int RiskSets::get_dummy_cell(int row) const {
  return static_cast<int>(get_event_time_count()) + row % kDummyCellCount;
}

// Fills event_ranks_ and ties_, and returns the cumulative counts.
std::vector<int> RiskSets::find_event_times(const TimeIndex& time_index, const Flags& event,
                                            VectorIn weights, bool has_tie_cells) {
  std::vector<int> counts(time_index.get_rank_count());
  for (Index i = 0; i < time_index.get_row_count(); ++i) {
    counts[time_index.stop[i]] += event[i] & (weights[i] > 0);
  }
  for (int rank = 0; rank < time_index.get_rank_count(); ++rank) {
    const int event_count = counts[rank];
    if (has_tie_cells && event_count > 1) {
      ties_.push_back({static_cast<int>(get_event_time_count()), event_count});
    }
    if (event_count > 0) event_ranks_.push_back(rank);
    counts[rank] = static_cast<int>(get_event_time_count());
  }
  return counts;
}

// By event time, whether it is the first of its stratum. One more entry, true, follows the last.
std::vector<char> RiskSets::mark_stratum_starts(const TimeIndex& time_index) const {
  std::vector<char> is_start(get_event_time_count() + 1, true);
  for (Index t = 1; t < get_event_time_count(); ++t) {
    is_start[t] = time_index.stratum[event_ranks_[t]] != time_index.stratum[event_ranks_[t - 1]];
  }
  return is_start;
}

void RiskSets::add_row_cells(const TimeIndex& time_index, VectorIn weights,
                             const std::vector<int>& cumulative_counts) {
  const auto row_count = static_cast<int>(time_index.get_row_count());
  const std::vector<char> is_stratum_start = mark_stratum_starts(time_index);
  bool has_delayed_entry = false;
  for (int i = 0; i < row_count; ++i) {
    const int first_time = cumulative_counts[time_index.start[i]];
    const int last_time = cumulative_counts[time_index.stop[i]] - 1;
    const bool is_ever_at_risk = (first_time <= last_time) & (weights[i] > 0);
    last_times_[i] = is_ever_at_risk ? last_time : -1;
    has_delayed_entry |= is_ever_at_risk & !is_stratum_start[first_time];
  }

  // Without delayed entry nothing else reads the event times' cells, so the prefix sums overwrite
  // them.
  const int prefix_start = has_delayed_entry ? get_layer_start(kStratumPrefixes) : 0;
  cell_count_ = get_layer_start(has_delayed_entry ? kBlockPrefixes : kStratumPrefixes);
  add_stratum_runs(is_stratum_start, prefix_start);

  for (int i = 0; i < row_count; ++i) {
    const int last_time = last_times_[i];
    first_cells_[i] = last_time < 0 ? get_dummy_cell(i) : prefix_start + last_time;
    if (!has_delayed_entry || last_time < 0) continue;
    const int first_time = cumulative_counts[time_index.start[i]];
    if (!is_stratum_start[first_time]) add_delayed_entry_cells(i, first_time, last_time);
  }
  // Sentinels, since the kernels prefetch ahead of the current cell.
  extra_cells_.insert(extra_cells_.end(), simd::RiskMaps::kExtraCellLookahead, {-1, 0});
}

// Partitions the event times from first_time to last_time, inclusive.
void RiskSets::add_delayed_entry_cells(int row, int first_time, int last_time) {
  const auto add_cell = [&](int cell) { extra_cells_.push_back({row, cell}); };
  if (first_time / kTimesPerBlock == last_time / kTimesPerBlock || last_time - first_time < 2) {
    first_cells_[row] = first_time;
    for (int t = first_time + 1; t <= last_time; ++t) add_cell(t);
    return;
  }
  const bool has_block_runs = cell_count_ >= get_layer_start(kSparseTable);
  if (!has_block_runs) add_block_runs();
  first_cells_[row] = get_layer_start(kBlockSuffixes) + first_time;
  add_cell(get_layer_start(kBlockPrefixes) + last_time);

  const int first_block = first_time / kTimesPerBlock + 1;
  const int last_block = last_time / kTimesPerBlock - 1;
  if (last_block - first_block < 2) {
    for (int block = first_block; block <= last_block; ++block) {
      add_cell(get_layer_start(kBlockSuffixes) + block * kTimesPerBlock);
    }
    return;
  }
  // The highest differing bit gives the level at which the two blocks lie in adjacent spans.
  const int level = std::bit_width(static_cast<unsigned>(first_block ^ last_block)) - 2;
  const int level_start = get_layer_start(kSparseTable) + level * get_block_count();
  add_cell(level_start + first_block);
  add_cell(level_start + last_block);
}

void RiskSets::add_tie_cells(const Flags& event) {
  const int first_tie_cell = static_cast<int>(get_event_time_count()) + kDummyCellCount;
  // Indexed by event time plus 1. An entry is 0 if there is no tie.
  std::vector<int> cells_by_time(get_event_time_count() + 1);
  for (int k = 0; k < std::ssize(ties_); ++k) cells_by_time[ties_[k].time + 1] = first_tie_cell + k;
  tie_cells_.resize(last_times_.size());
  for (int i = 0; i < event.size(); ++i) {
    const int cell = cells_by_time[last_times_[i] + 1];
    const bool is_tied_event = event[i] & (cell > 0);
    tie_cells_[i] = is_tied_event ? cell : get_dummy_cell(i);
  }
}

// A row with a competing event gets the cell of the next event time in the run of its stratum and
// censoring group, which stands for that time and all later ones.
void RiskSets::add_competing_cells(const TimeIndex& time_index, const TimeIndex& censoring_index,
                                   const KaplanMeier& censoring, const Flags& has_competing_event,
                                   const std::vector<int>& cumulative_counts) {
  std::unordered_map<std::int64_t, std::size_t> run_indices;
  for (int i = 0; i < has_competing_event.size(); ++i) {
    const int stratum = time_index.stratum[time_index.stop[i]];
    const int next_time = cumulative_counts[time_index.stop[i]];
    const bool is_at_risk_later = has_competing_event[i] && next_time < get_event_time_count() &&
                                  time_index.stratum[event_ranks_[next_time]] == stratum;
    if (!is_at_risk_later) {
      competing_cells_.push_back(get_dummy_cell(i));
      competing_scales_.push_back(0);
      continue;
    }
    const int group_rank = censoring_index.stop[i];
    const int group = censoring_index.stratum[group_rank];
    const auto [entry, is_new] =
        run_indices.try_emplace(std::int64_t{stratum} << 32 | group, competing_runs_.size());
    if (is_new) add_competing_run(time_index, censoring_index, censoring, stratum, group);
    const simd::RiskMaps::CompetingRun& run = competing_runs_[entry->second];
    competing_cells_.push_back(static_cast<int>(cell_count_) + run.offset + next_time -
                               run.first_time);
    competing_scales_.push_back(1 / censoring.observation_probability[group_rank]);
  }
  cell_count_ += std::ssize(time_scales_);
}

void RiskSets::add_competing_run(const TimeIndex& time_index, const TimeIndex& censoring_index,
                                 const KaplanMeier& censoring, int stratum, int group) {
  const auto ranks = std::ranges::equal_range(event_ranks_, stratum, {},
                                              [&](int rank) { return time_index.stratum[rank]; });
  competing_runs_.push_back({.first_time = static_cast<int>(ranks.begin() - event_ranks_.begin()),
                             .offset = static_cast<int>(time_scales_.size()),
                             .length = static_cast<int>(ranks.size()),
                             .group = group});
  Index group_rank = 0;
  for (const int rank : ranks) {
    group_rank = find_next_rank(censoring_index, group, time_index.time[rank], group_rank);
    time_scales_.push_back(censoring.get_observation_probability(group_rank));
  }
}

// Makes the `length` cells from `cell` on the prefix sums (forward) or the suffix sums (backward)
// of the cells source, source + source_stride, and so on.
void RiskSets::add_run(int source, int source_stride, int cell, int length, Direction direction) {
  if (direction == Direction::kForward) {
    runs_.push_back({source, source_stride, cell, 1, length});
  } else {
    const int last_source = source + (length - 1) * source_stride;
    runs_.push_back({last_source, -source_stride, cell + length - 1, -1, length});
  }
}

void RiskSets::add_stratum_runs(const std::vector<char>& is_stratum_start, int prefix_start) {
  int first_time = 0;
  for (int t = 1; t <= get_event_time_count(); ++t) {
    if (!is_stratum_start[t]) continue;
    add_run(first_time, 1, prefix_start + first_time, t - first_time, Direction::kForward);
    first_time = t;
  }
}

// Adds the prefix and suffix sums within blocks, and a disjoint sparse table over the block totals.
// Level h of that table divides the blocks into spans of 2^(h + 1), with suffix sums in the even
// spans and prefix sums in the odd ones. Any range of three or more blocks is two cells of a level.
void RiskSets::add_block_runs() {
  const auto time_count = static_cast<int>(get_event_time_count());
  const int prefix_start = get_layer_start(kBlockPrefixes);
  const int suffix_start = get_layer_start(kBlockSuffixes);
  for (int first_time = 0; first_time < time_count; first_time += kTimesPerBlock) {
    const int length = std::min(kTimesPerBlock, time_count - first_time);
    add_run(first_time, 1, prefix_start + first_time, length, Direction::kForward);
    add_run(first_time, 1, suffix_start + first_time, length, Direction::kBackward);
  }

  const int block_count = get_block_count();
  int level_start = get_layer_start(kSparseTable);
  for (int span = 2; span < block_count; span *= 2) {
    for (int first_block = 0; first_block < block_count; first_block += span) {
      const bool is_even_span = first_block / span % 2 == 0;
      // The total of a block is its longest suffix.
      add_run(suffix_start + first_block * kTimesPerBlock, kTimesPerBlock,
              level_start + first_block, std::min(span, block_count - first_block),
              is_even_span ? Direction::kBackward : Direction::kForward);
    }
    level_start += block_count;
  }
  cell_count_ = level_start;
}

}  // namespace fcr
