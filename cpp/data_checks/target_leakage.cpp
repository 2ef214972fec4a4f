#include "data_checks/target_leakage.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/job.hpp"
#include "survival/radix_sorter.hpp"

namespace fcr {
namespace {

// The bound on the probability that any column that is independent of the outcome is reported.
constexpr double kFamilywiseErrorRate = 1e-6;
// Fewer rows with (or without) an event may share a value because they are duplicates of one row.
constexpr std::size_t kMinClassSize = 5;
// A column is tested on this many pairs of rows before all of its rows are read.
constexpr std::size_t kSampledPairCount = 24;
constexpr int kColumnsPerCancellationCheck = 4096;

// Of the N equally likely arrangements of a column's values, 2 match the outcome (one for each
// direction). Applies the Bonferroni correction to the p-value 2 / N.
bool is_significant_match(double log_arrangement_count, const Design& design) {
  return log_arrangement_count > std::log(2 * design.get_column_count() / kFamilywiseErrorRate);
}

// A lower bound on log(n choose k). It is exact if min(k, n - k) <= 64, and otherwise exceeds any
// threshold of is_significant_match.
double bound_log_binomial(std::size_t n, std::size_t k) {
  constexpr std::size_t kMaxFactorCount = 64;
  const std::size_t factor_count = std::min({k, n - k, kMaxFactorCount});
  double sum = 0;
  for (std::size_t i = 0; i < factor_count; ++i) {
    sum += std::log(static_cast<double>(n - i) / (i + 1));
  }
  return sum;
}

// Returns the non-constant columns j for which is_match(j) is true.
template <class Predicate>
std::vector<int> find_matching_columns(const Design& design, const Predicate& is_match) {
  std::vector<int> columns;
  for (int j = 0; j < design.get_column_count(); ++j) {
    if (j % kColumnsPerCancellationCheck == 0) check_cancelled();
    if (design.get_scales()[j] > 0 && is_match(j)) columns.push_back(j);
  }
  return columns;
}

// Accumulates the differences of a column between earlier and later times.
class MonotonicityTest {
 public:
  void add_difference(double difference) {
    ++difference_count_;
    if (difference != 0) ++nonzero_count_;
    if (difference > 0) has_increase_ = true;
    if (difference < 0) has_decrease_ = true;
  }

  bool is_monotone() const { return !(has_increase_ && has_decrease_); }

  // Whether at least half of the differences, less `allowance`, are nonzero.
  bool is_mostly_strict(Index allowance) const {
    return 2 * (nonzero_count_ + allowance) >= difference_count_;
  }

 private:
  Index difference_count_ = 0;
  Index nonzero_count_ = 0;
  bool has_increase_ = false;
  bool has_decrease_ = false;
};

// Two rows, in order of time.
struct RowPair {
  int earlier;
  int later;
};

double compute_difference(const Design& design, int column, RowPair pair) {
  return design.get_value(pair.later, column) - design.get_value(pair.earlier, column);
}

// Pairs rows from the first half of `rows` with rows from the second half whose times differ.
std::vector<RowPair> sample_row_pairs(VectorIn times, const std::vector<int>& rows) {
  std::vector<RowPair> pairs;
  const std::size_t half_size = rows.size() / 2;
  for (std::size_t k = 0; k < half_size && pairs.size() < kSampledPairCount; ++k) {
    const int a = rows[k];
    const int b = rows[rows.size() - half_size + k];
    if (times[a] < times[b]) pairs.push_back({a, b});
    if (times[b] < times[a]) pairs.push_back({b, a});
  }
  return pairs;
}

bool is_monotone_on_sample(const Design& design, int column, const std::vector<RowPair>& pairs) {
  MonotonicityTest test;
  for (const RowPair pair : pairs) {
    test.add_difference(compute_difference(design, column, pair));
    if (!test.is_monotone() || !test.is_mostly_strict(1)) return false;
  }
  return true;
}

// A column of n values, with ties of sizes m1, m2, ..., has n! / (m1! m2! ...) arrangements.
bool is_monotone_function_of_time(const Design& design, int column, VectorIn times,
                                  const std::vector<int>& rows) {
  RadixSorter sorter;
  const auto order = sorter.compute_order(gather_values(times, rows));
  MonotonicityTest test;
  double log_arrangement_count = 0;
  std::size_t tie_size = 1;
  for (std::size_t k = 1; k < order.size(); ++k) {
    const RowPair pair{rows[order[k - 1]], rows[order[k]]};
    const double difference = compute_difference(design, column, pair);
    if (times[pair.earlier] == times[pair.later]) {
      if (difference != 0) return false;
    } else {
      test.add_difference(difference);
      if (!test.is_monotone()) return false;
    }
    tie_size = difference == 0 ? tie_size + 1 : 1;
    log_arrangement_count += std::log((k + 1.0) / tie_size);
  }
  return test.is_mostly_strict(0) && is_significant_match(log_arrangement_count, design);
}

// Whether the column has one value in all of `rows`, and in none of `other_rows`. It alternates
// between the two lists, so that it rejects an ordinary column early.
bool has_exclusive_value(const Design& design, int column, const std::vector<int>& rows,
                         const std::vector<int>& other_rows) {
  const double value = design.get_value(rows[0], column);
  for (std::size_t k = 0; k < std::max(rows.size(), other_rows.size()); ++k) {
    if (k < other_rows.size() && design.get_value(other_rows[k], column) == value) return false;
    if (k < rows.size() && design.get_value(rows[k], column) != value) return false;
  }
  return true;
}

}  // namespace

std::vector<int> find_time_leakage(const Design& design, VectorIn times, VectorIn weights) {
  std::vector<int> rows;
  rows.reserve(times.size());
  for (int i = 0; i < times.size(); ++i) {
    if (weights[i] > 0 && std::isfinite(times[i])) rows.push_back(i);
  }
  const std::vector<RowPair> pairs = sample_row_pairs(times, rows);
  if (pairs.empty()) return {};
  return find_matching_columns(design, [&](int j) {
    return is_monotone_on_sample(design, j, pairs) &&
           is_monotone_function_of_time(design, j, times, rows);
  });
}

std::vector<int> find_event_leakage(const Design& design, const Flags& has_event,
                                    VectorIn weights) {
  std::vector<int> event_rows;
  std::vector<int> censored_rows;
  for (int i = 0; i < has_event.size(); ++i) {
    std::vector<int>& rows = has_event[i] ? event_rows : censored_rows;
    if (weights[i] > 0) rows.push_back(i);
  }
  const std::size_t row_count = event_rows.size() + censored_rows.size();
  const std::size_t minority_count = std::min(event_rows.size(), censored_rows.size());
  if (minority_count < kMinClassSize) return {};
  if (!is_significant_match(bound_log_binomial(row_count, minority_count), design)) return {};
  return find_matching_columns(design, [&](int j) {
    return has_exclusive_value(design, j, censored_rows, event_rows) ||
           has_exclusive_value(design, j, event_rows, censored_rows);
  });
}

}  // namespace fcr
