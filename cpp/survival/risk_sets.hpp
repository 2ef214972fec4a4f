#pragma once

#include <optional>

#include "simd/kernels.hpp"
#include "survival/kaplan_meier.hpp"

namespace fcr {

// The indicator matrix A of the risk sets, with A(t, i) = 1 if row i is at risk at event time t,
// factored so that A v and A'u each cost O(n). simd/risk_sums.hpp computes those products.
//
// The event times of a row form a range, which is partitioned into a few cells. A cell is a range
// whose sum is one entry of a running sum, and a "run" describes one such running sum.
//
// - A row that is at risk from the first event time of its stratum needs one cell, a prefix.
// - For delayed entry the event times are grouped into blocks. A row then needs a suffix of one
//   block, a prefix of another, and at most two cells for the whole blocks between them.
//
// No sum is a difference of prefix sums, so there is no cancellation however widely risks vary.
//
// In the Fine-Gray model, a row with a competing event at s stays in the subdistribution risk set
// at every t > s, with A(t, i) = G(t) / G(s). G is the probability of being under observation (see
// KaplanMeier) in the row's censoring group. Since that weight is a product, it takes one more
// running sum for each group.
class RiskSets {
 public:
  // Rows of weight 0 are ignored. `has_tie_cells` adds a cell for each set of tied events, which
  // Efron's approximation needs. `censoring_index` has the same times, with the censoring groups as
  // its strata. By default the groups are the strata of `time_index`.
  RiskSets(const TimeIndex& time_index, const Flags& event, const Flags& has_competing_event,
           VectorIn weights, bool has_tie_cells,
           const std::optional<TimeIndex>& censoring_index = {});

  // Event times are numbered in the order of their ranks, across all strata.
  Index get_event_time_count() const { return std::ssize(event_ranks_); }
  // The rank of an event time in the TimeIndex.
  int get_rank(Index event_time) const { return event_ranks_[event_time]; }
  // The last event time in the row's (start, stop], or -1 if there is none.
  int get_last_time(Index row) const { return last_times_[row]; }
  // Whether the row stays at risk at any event time after its competing event.
  bool is_in_subdistribution_risk_set(Index row) const {
    return !competing_scales_.empty() && competing_scales_[row] > 0;
  }
  simd::RiskMaps get_maps() const;

 private:
  // The cells are laid out as follows: one for each event time, the dummy cells, the tie cells,
  // those of these layers that are needed, and the cells for competing events. Each layer but the
  // last has one cell for each event time.
  enum Layer { kStratumPrefixes, kBlockPrefixes, kBlockSuffixes, kSparseTable };
  enum class Direction { kForward, kBackward };

  int get_layer_start(Layer layer) const;
  int get_block_count() const;
  int get_dummy_cell(int row) const;

  // `cumulative_counts` holds, by rank, the number of event times at or before it.
  std::vector<int> find_event_times(const TimeIndex& time_index, const Flags& event,
                                    VectorIn weights, bool has_tie_cells);
  std::vector<char> mark_stratum_starts(const TimeIndex& time_index) const;
  void add_row_cells(const TimeIndex& time_index, VectorIn weights,
                     const std::vector<int>& cumulative_counts);
  void add_delayed_entry_cells(int row, int first_time, int last_time);
  void add_tie_cells(const Flags& event);
  void add_competing_cells(const TimeIndex& time_index, const TimeIndex& censoring_index,
                           const KaplanMeier& censoring, const Flags& has_competing_event,
                           const std::vector<int>& cumulative_counts);
  void add_competing_run(const TimeIndex& time_index, const TimeIndex& censoring_index,
                         const KaplanMeier& censoring, int stratum, int group);

  void add_run(int source, int source_stride, int cell, int length, Direction direction);
  void add_stratum_runs(const std::vector<char>& is_stratum_start, int prefix_start);
  void add_block_runs();

  std::vector<int> event_ranks_;     // by event time
  std::vector<double> time_scales_;  // G(t), by competing cell

  // By row.
  std::vector<int> last_times_;
  std::vector<int> first_cells_;
  std::vector<int> tie_cells_;            // empty without ties
  std::vector<int> competing_cells_;      // empty without competing events
  std::vector<double> competing_scales_;  // 1 / G(s); likewise

  std::vector<simd::RiskMaps::ExtraCell> extra_cells_;  // the cells after each row's first
  std::vector<simd::RiskMaps::Run> runs_;
  std::vector<simd::RiskMaps::CompetingRun> competing_runs_;
  std::vector<simd::RiskMaps::Tie> ties_;
  Index cell_count_ = 0;
};

}  // namespace fcr
