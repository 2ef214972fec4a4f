#pragma once

// Products with the risk indicator matrix A, where A[i][t] = 1 if row i is at risk at event time t:
//
//   RiskSetAccumulator   (A'v)[t] = the sum of v[i] over the risk set of t
//   sum_over_times       (A h)[i] = the sum of h[t] over the times at which row i is at risk
//
// Both cost O(n), through the factorization A = B C that RiskMaps stores. A cell is a range of
// event times, and C[c][t] = 1 if cell c contains t, so C h is a set of prefix sums (the runs).
// Each row's time at risk is a disjoint union of a few cells, and B[i][c] = 1 for those. No partial
// sum is subtracted from another, so the result is accurate however widely the risks vary.
//
// A tie's cell belongs to the rows with an event at that time, and is in no run. For Fine-Gray, a
// competing cell is a suffix of a stratum's event times, weighted by one group's `time_scale`.

#include "simd/lane_row.hpp"

namespace fcr::simd {
namespace {

// Rows are in the order of X, so they access the cells at random. If the cells exceed
// kMaxCachedCellBytes (about the L2 cache), each is prefetched kCellPrefetchDistance rows ahead.
constexpr Size kMaxCachedCellBytes = 1 << 19;
constexpr Size kCellPrefetchDistance = 24;

// Only rows below this index issue a prefetch.
template <class Value>
Size get_prefetch_end(const RiskMaps& maps) {
  const Size cell_bytes = maps.cell_count * Size{sizeof(Value)};
  return cell_bytes > kMaxCachedCellBytes ? maps.row_count - kCellPrefetchDistance : 0;
}

// A blocked compensated sum, whose rounding error does not grow with the term count. Terms are
// added to `partial`, which is moved to `total` after each block and keeps the rounding error.
template <class Value>
struct RunningSum {
  static constexpr unsigned kBlockLength = 32;
  Value total = 0;
  Value partial = 0;
  unsigned term_count = 0;

  // Returns the sum of all terms so far.
  [[gnu::always_inline]] Value add_term(const Value& term) {
    partial += term;
    const Value sum = total + partial;
    if (++term_count % kBlockLength == 0) {
      partial = partial - (sum - total);
      total = sum;
    }
    return sum;
  }
};

// Computes A'v into the cells of the event times, and the sum of v over each tie into its cell.
template <class Value>
class RiskSetAccumulator {
 public:
  RiskSetAccumulator(const RiskMaps& maps, Value* cells)
      : maps_(maps), cells_(cells), next_extra_cell_(maps.extra_cells) {
    __builtin_memset(static_cast<void*>(cells), 0, maps.cell_count * sizeof(Value));
  }

  // Applies B' to v[i] = get_value(i) for i in [begin, end). Ranges must be consecutive from 0.
  template <class GetValue>
  [[gnu::always_inline]] void add_rows(Size begin, Size end, const GetValue& get_value) {
    // Local copies stay in registers, although the stores below might alias the members.
    const int* first_cell = maps_.first_cell;
    const int* tie_cell = maps_.tie_cell;
    const int* competing_cell = maps_.competing_cell;
    const double* competing_scale = maps_.competing_scale;
    const RiskMaps::ExtraCell* extra = next_extra_cell_;
    Value* cells = cells_;
    const Size prefetch_end = get_prefetch_end<Value>(maps_);
    for (Size i = begin; i < end; ++i) {
      const Size ahead = i + kCellPrefetchDistance;
      if (i < prefetch_end) prefetch_for_write(cells + first_cell[ahead]);
      const Value value = get_value(i);
      cells[first_cell[i]] += value;
      if (tie_cell) cells[tie_cell[i]] += value;
      if (competing_cell) {
        if (i < prefetch_end) prefetch_for_write(cells + competing_cell[ahead]);
        cells[competing_cell[i]] += value * Value(competing_scale[i]);
      }
      for (; extra->row == i; ++extra) {
        prefetch_for_write(cells + extra[RiskMaps::kExtraCellLookahead].cell);
        cells[extra->cell] += value;
      }
    }
    next_extra_cell_ = extra;
  }

  // Applies C'. Call it once, after all rows are added.
  void propagate_to_times() {
    for (Size r = maps_.run_count; r-- > 0;) apply_transposed_run(maps_.runs[r]);
    for (Size r = 0; r < maps_.competing_run_count; ++r) {
      add_competing_sums(maps_.competing_runs[r]);
    }
  }

 private:
  // The transpose of a prefix sum is a suffix sum. A run that is in place overwrites its sources.
  [[gnu::always_inline]] void apply_transposed_run(const RiskMaps::Run run) {
    RunningSum<Value> suffix_sum;
    for (Size k = run.length; k-- > 0;) {
      const Value sum = suffix_sum.add_term(cells_[run.cell + k * run.cell_stride]);
      Value& source = cells_[run.source + k * run.source_stride];
      source = run.source == run.cell ? sum : source + sum;
    }
  }

  [[gnu::always_inline]] void add_competing_sums(const RiskMaps::CompetingRun run) {
    const Value* competing_cells = cells_ + maps_.first_competing_cell + run.offset;
    const double* scales = maps_.time_scale + run.offset;
    RunningSum<Value> prefix_sum;
    for (Size m = 0; m < run.length; ++m) {
      cells_[run.first_time + m] += prefix_sum.add_term(competing_cells[m]) * Value(scales[m]);
    }
  }

  const RiskMaps& maps_;
  Value* cells_;
  const RiskMaps::ExtraCell* next_extra_cell_;
};

// Applies C to the values h in the cells of the event times. Tie cells keep their values.
template <class Value>
[[gnu::always_inline]] inline void propagate_to_cells(const RiskMaps& maps, Value* cells) {
  // Competing cells come first, since a run may overwrite h.
  for (Size r = 0; r < maps.competing_run_count; ++r) {
    const RiskMaps::CompetingRun run = maps.competing_runs[r];
    Value* competing_cells = cells + maps.first_competing_cell + run.offset;
    const double* scales = maps.time_scale + run.offset;
    RunningSum<Value> suffix_sum;
    for (Size m = run.length; m-- > 0;) {
      competing_cells[m] = suffix_sum.add_term(cells[run.first_time + m] * Value(scales[m]));
    }
  }
  for (Size r = 0; r < maps.run_count; ++r) {
    const RiskMaps::Run run = maps.runs[r];
    RunningSum<Value> prefix_sum;
    for (Size k = 0; k < run.length; ++k) {
      cells[run.cell + k * run.cell_stride] =
          prefix_sum.add_term(cells[run.source + k * run.source_stride]);
    }
  }
  for (int k = 0; k < RiskMaps::kDummyCellCount; ++k) cells[maps.time_count + k] = 0;
}

// Calls callback(i, (A h)[i] + the cell of row i's tie) for each row i, where h is in the cells of
// the event times. Overwrites `cells`.
template <class Value, class Callback>
[[gnu::always_inline]] inline void sum_over_times(const RiskMaps& maps, Value* cells,
                                                  const Callback& callback) {
  const int* competing_cell = maps.competing_cell;
  propagate_to_cells(maps, cells);
  const int* first_cell = maps.first_cell;
  const int* tie_cell = maps.tie_cell;
  const RiskMaps::ExtraCell* extra = maps.extra_cells;
  const Size prefetch_end = get_prefetch_end<Value>(maps);
  const Size row_count = maps.row_count;
  for (Size i = 0; i < row_count; ++i) {
    const Size ahead = i + kCellPrefetchDistance;
    if (i < prefetch_end) prefetch_for_read(cells + first_cell[ahead]);
    Value sum = cells[first_cell[i]];
    if (tie_cell) sum += cells[tie_cell[i]];
    if (competing_cell) {
      if (i < prefetch_end) prefetch_for_read(cells + competing_cell[ahead]);
      sum += cells[competing_cell[i]] * Value(maps.competing_scale[i]);
    }
    for (; extra->row == i; ++extra) {
      prefetch_for_read(cells + extra[RiskMaps::kExtraCellLookahead].cell);
      sum += cells[extra->cell];
    }
    callback(i, sum);
  }
}

}  // namespace
}  // namespace fcr::simd
