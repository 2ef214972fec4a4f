// A sweep runs backward in time, and keeps the set of rows that are known to be later than the
// current time, indexed by the rank of their risk. A row is inserted at its lower bound, and
// removed at its entry time. At its upper bound, a row is compared with the whole set by one prefix
// sum.

#include "survival/concordance.hpp"

#include <numeric>

#include "runtime/job.hpp"
#include "survival/time_index.hpp"

namespace fcr {
namespace {

constexpr std::size_t kStepsPerCancellationCheck = 1 << 16;

// Weights by rank, with updates and prefix sums in O(log n).
class FenwickTree {
 public:
  explicit FenwickTree(Index rank_count) : partial_sums_(rank_count + 1), weights_(rank_count) {}

  void add_weight(int rank, double weight) {
    weights_[rank] += weight;
    for (std::size_t k = rank + 1; k < partial_sums_.size(); k += k & -k) {
      partial_sums_[k] += weight;
    }
  }

  // The weight below `rank`, plus half of the weight at it.
  double sum_weights_below(int rank) const {
    double sum = weights_[rank] / 2;
    for (int k = rank; k > 0; k -= k & -k) sum += partial_sums_[k];
    return sum;
  }

 private:
  std::vector<double> partial_sums_;
  std::vector<double> weights_;
};

// Actions at one time run in this order. So a row that is censored at t is later than an event at
// t, two events at t are not comparable, and a row that enters at t is not at risk at t.
enum SweepAction {
  kRemove,
  kInsertCensored,
  kCompareExact,
  kInsertExact,
  kCompareCensored,
  kActionCount
};

bool is_comparison(SweepAction action) {
  return action == kCompareExact || action == kCompareCensored;
}

struct SweepStep {
  SweepAction action;
  int risk_rank;
  int row;
  double weight;
};

// Returns the steps in descending order of stratum and time, by a counting sort.
std::vector<SweepStep> make_sweep_steps(const TimeIndex& risk_index, VectorIn lower, VectorIn upper,
                                        const std::optional<Vector>& start,
                                        VectorIn earlier_weights, VectorIn later_weights,
                                        const IntVector& strata) {
  const TimeIndex time_index =
      start ? TimeIndex(*start, lower, strata) : TimeIndex(lower, upper, strata);
  // Calls visit(sort key, row, action) for every step.
  const auto for_each_step = [&](const auto& visit) {
    for (int i = 0; i < time_index.get_row_count(); ++i) {
      const int lower_rank = start ? time_index.stop[i] : time_index.start[i];
      const int upper_rank = time_index.stop[i];
      const bool has_weight = later_weights[i] > 0 || earlier_weights[i] > 0;
      const bool is_never_at_risk = start && time_index.start[i] == lower_rank;
      if (!has_weight || is_never_at_risk) continue;
      const bool has_upper_bound = upper[i] < kInfinity;
      const bool is_exact = lower_rank == upper_rank && has_upper_bound;
      const auto emit_step = [&](int rank, SweepAction action) {
        visit((time_index.get_rank_count() - 1 - rank) * kActionCount + action, i, action);
      };
      emit_step(lower_rank, is_exact ? kInsertExact : kInsertCensored);
      if (has_upper_bound) emit_step(upper_rank, is_exact ? kCompareExact : kCompareCensored);
      if (start) emit_step(time_index.start[i], kRemove);
    }
  };
  std::vector<unsigned> offsets(time_index.get_rank_count() * kActionCount + 1);
  for_each_step([&](Index key, int, SweepAction) { ++offsets[key + 1]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<SweepStep> steps(offsets.back());
  for_each_step([&](Index key, int row, SweepAction action) {
    const double weight = is_comparison(action) ? earlier_weights[row] : later_weights[row];
    steps[offsets[key]++] = {action, risk_index.stop[row], row, weight};
  });
  return steps;
}

// Attributes each pair to both of its rows. A row is the later one in a pair with every row that
// is compared between its insertion and its removal. So its counts are the cumulative counts over
// compared rows at its removal, minus those at its insertion.
class RowPairCounter {
 public:
  explicit RowPairCounter(const TimeIndex& risk_index)
      : risk_index_(risk_index),
        counts_(Matrix::Zero(risk_index.get_row_count(), 2)),
        compared_weights_(risk_index.get_rank_count()),
        compared_weight_by_stratum_(risk_index.stratum.back() + 1),
        inserted_weights_(risk_index.get_row_count()) {}

  // `pairs` are those in which the step's row is the earlier one.
  void record_comparison(const SweepStep& step, const PairCounts& pairs) {
    counts_(step.row, 0) += pairs.concordant;
    counts_(step.row, 1) += pairs.comparable;
    compared_weights_.add_weight(step.risk_rank, step.weight);
    total_compared_weight_ += step.weight;
    compared_weight_by_stratum_[risk_index_.stratum[step.risk_rank]] += step.weight;
  }

  // A negative `weight` records a removal.
  void record_insertion(int row, double weight) {
    const int rank = risk_index_.stop[row];
    const double weight_above = total_compared_weight_ - compared_weights_.sum_weights_below(rank);
    counts_(row, 0) -= weight * weight_above;
    counts_(row, 1) -= weight * compared_weight_by_stratum_[risk_index_.stratum[rank]];
    inserted_weights_[row] += weight;
  }

  // Removes the remaining rows, which completes their counts.
  Matrix release_counts() {
    for (int row = 0; row < counts_.rows(); ++row) record_insertion(row, -inserted_weights_[row]);
    return std::move(counts_);
  }

 private:
  const TimeIndex& risk_index_;
  Matrix counts_;
  FenwickTree compared_weights_;
  double total_compared_weight_ = 0;
  std::vector<double> compared_weight_by_stratum_;
  std::vector<double> inserted_weights_;
};

// `row_counter` may be null.
PairCounts run_pair_sweep(const std::vector<SweepStep>& steps, const TimeIndex& risk_index,
                          RowPairCounter* row_counter) {
  // Completed strata have higher ranks than the current one, so the tree needs no reset.
  FenwickTree later_weights(risk_index.get_rank_count());
  double total_later_weight = 0;
  int later_row_count = 0;
  int stratum = -1;
  PairCounts total;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (k % kStepsPerCancellationCheck == 0) check_cancelled();
    const SweepStep step = steps[k];
    if (risk_index.stratum[step.risk_rank] != stratum) {
      stratum = risk_index.stratum[step.risk_rank];
      total_later_weight = 0;
      later_row_count = 0;
    }
    if (!is_comparison(step.action)) {
      const int sign = step.action == kRemove ? -1 : 1;
      const double weight_change = sign * step.weight;
      later_weights.add_weight(step.risk_rank, weight_change);
      total_later_weight += weight_change;
      later_row_count += sign;
      if (row_counter) row_counter->record_insertion(step.row, weight_change);
    } else if (later_row_count > 0) {
      const PairCounts pairs{step.weight * later_weights.sum_weights_below(step.risk_rank),
                             step.weight * total_later_weight};
      total.concordant += pairs.concordant;
      total.comparable += pairs.comparable;
      if (row_counter) row_counter->record_comparison(step, pairs);
    }
  }
  return total;
}

}  // namespace

PairCounts count_pairs(VectorIn risk, VectorIn lower, VectorIn upper,
                       const std::optional<Vector>& start, VectorIn weights,
                       const IntVector& strata) {
  const TimeIndex risk_index(risk, risk, strata);
  const std::vector<SweepStep> steps =
      make_sweep_steps(risk_index, lower, upper, start, weights, weights, strata);
  return run_pair_sweep(steps, risk_index, nullptr);
}

Matrix count_pairs_by_row(VectorIn risk, VectorIn lower, VectorIn upper,
                          const std::optional<Vector>& start, VectorIn earlier_weights,
                          VectorIn later_weights, const IntVector& strata) {
  const TimeIndex risk_index(risk, risk, strata);
  const std::vector<SweepStep> steps =
      make_sweep_steps(risk_index, lower, upper, start, earlier_weights, later_weights, strata);
  RowPairCounter row_counter(risk_index);
  run_pair_sweep(steps, risk_index, &row_counter);
  return row_counter.release_counts();
}

}  // namespace fcr
