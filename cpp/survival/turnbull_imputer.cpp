#include <algorithm>
#include <utility>

#include "survival/imputer.hpp"
#include "survival/npmle.hpp"
#include "survival/radix_sorter.hpp"

namespace fcr {
namespace {

// The NPMLE has mass only on the innermost intervals of Turnbull (1976), here called cells: the
// exact values, and each interval from a lower endpoint to an upper endpoint that directly follows
// it in sorted order. A cell's mass is placed at its midpoint, or at its finite end if it is
// unbounded.
//
// The cells change with the fitted values. For a warm start, each cell's mass is stored with its
// upper endpoint, and returns to the cell that ends at or before that endpoint in the next call.
class TurnbullImputer final : public Imputer {
 public:
  explicit TurnbullImputer(const Intervals& intervals) {
    const double total_weight = intervals.weights.sum();
    std::vector<int> censored_rows;
    for (int i = 0; i < intervals.weights.size(); ++i) {
      if (intervals.weights[i] == 0) continue;
      if (intervals.is_exact(i)) {
        const double weight = intervals.weights[i] / total_weight;
        add_endpoint(i, intervals.lower[i],
                     {.exact_weight = weight, .is_lower = true, .is_upper = true});
      } else {
        censored_rows.push_back(i);
      }
    }
    exact_count_ = std::ssize(endpoints_);
    // Grouping the rows by censoring type makes the branches in loops over them predictable.
    std::ranges::stable_sort(censored_rows, {}, [&](int i) {
      return std::pair(intervals.upper[i] == kInfinity, intervals.lower[i] != -kInfinity);
    });
    for (const int i : censored_rows) {
      censored_intervals_.push_back({.row = i});
      npmle_.censored_rows.push_back({0, 0, intervals.weights[i] / total_weight});
    }
    add_censored_endpoints(intervals);
    allocate_buffers();
  }

  void impute_residuals(const Vector& fitted, double tolerance, Vector& residuals) override {
    for (Index k = 0; k < values_.size(); ++k) values_[k] = bounds_[k] - fitted[endpoint_rows_[k]];
    const double upper_tail_mass = get_upper_tail_mass();
    find_cells();
    load_warm_start(upper_tail_mass);
    update_row_cells();
    has_converged_ = npmle_.maximize_likelihood(tolerance);
    store_warm_start();
    for (Index k = 0; k < exact_count_; ++k) residuals[endpoint_rows_[k]] = values_[k];
    impute_censored_rows(residuals);
  }

  Distribution get_distribution() const override {
    Distribution distribution{.atoms = atoms_.head(npmle_.cell_count),
                              .masses = npmle_.masses.head(npmle_.cell_count),
                              .lower_tail_mass = is_unbounded_below_ ? npmle_.masses[0] : 0,
                              .upper_tail_mass = get_upper_tail_mass()};
    distribution.remove_zero_masses();
    return distribution;
  }

  bool has_converged() const override { return has_converged_; }

 private:
  // The index of an infinite endpoint, which is not stored.
  static constexpr int kNoEndpoint = -1;

  // An exact value is both a lower and an upper endpoint.
  struct Endpoint {
    double exact_weight = 0;
    double warm_start_mass = 0;
    bool is_lower = false;
    bool is_upper = false;
  };

  struct CensoredInterval {
    int row;
    int lower_endpoint = kNoEndpoint;
    int upper_endpoint = kNoEndpoint;
  };

  // Returns the index of the new endpoint.
  int add_endpoint(int row, double bound, const Endpoint& endpoint) {
    endpoint_rows_.push_back(row);
    bounds_.push_back(bound);
    endpoints_.push_back(endpoint);
    return static_cast<int>(endpoints_.size() - 1);
  }

  // The shifts by tie_tolerance sort tied endpoints in this order: the strict upper bounds of
  // left-censored rows, exact values, inclusive upper bounds, lower bounds.
  void add_censored_endpoints(const Intervals& intervals) {
    const double shift = intervals.tie_tolerance;
    for (CensoredInterval& interval : censored_intervals_) {
      const bool is_strict = intervals.lower[interval.row] == -kInfinity;
      const double bound = intervals.upper[interval.row] + (is_strict ? -shift : shift);
      if (bound < kInfinity) {
        interval.upper_endpoint = add_endpoint(interval.row, bound, {.is_upper = true});
      }
    }
    for (CensoredInterval& interval : censored_intervals_) {
      const double bound = intervals.lower[interval.row] + 2 * shift;
      if (bound > -kInfinity) {
        interval.lower_endpoint = add_endpoint(interval.row, bound, {.is_lower = true});
      }
    }
  }

  void allocate_buffers() {
    const Index cell_capacity = exact_count_ + std::ssize(censored_intervals_) + 2;
    for (Vector* buffer : {&atoms_, &cumulative_moments_, &npmle_.exact_weights, &npmle_.masses}) {
      buffer->setZero(cell_capacity);
    }
    cell_upper_endpoints_.resize(cell_capacity);
    values_.resize(std::ssize(endpoints_));
    completed_cell_counts_.resize(endpoints_.size());
  }

  double get_upper_tail_mass() const {
    return is_unbounded_above_ ? npmle_.masses[npmle_.cell_count - 1] : 0;
  }

  void find_cells() {
    const auto order = sorter_.compute_order(values_);
    int cell_count = 0;
    bool is_cell_open = true;
    int repeat_count = 0;
    double previous_value = values_[order.front()];
    // Branchless, since endpoint types occur at random: every endpoint overwrites the next cell,
    // which is counted only if that endpoint completes it.
    for (const std::uint32_t k : order) {
      const Endpoint& endpoint = endpoints_[k];
      const double value = values_[k];
      const double cell_starts[] = {previous_value, value};
      atoms_[cell_count] = (cell_starts[endpoint.is_lower] + value) / 2;
      npmle_.exact_weights[cell_count] = endpoint.exact_weight;
      cell_upper_endpoints_[cell_count] = k;
      cell_count += endpoint.is_upper & (is_cell_open | endpoint.is_lower);
      completed_cell_counts_[k] = cell_count;
      is_cell_open = !endpoint.is_upper;
      repeat_count += value == previous_value;
      previous_value = value;
    }
    has_ties_ = repeat_count > 1;  // the first value is compared with itself
    is_unbounded_below_ = !endpoints_[order.front()].is_lower;
    is_unbounded_above_ = is_cell_open;
    if (is_unbounded_above_) {
      atoms_[cell_count] = previous_value;
      npmle_.exact_weights[cell_count] = 0;
      cell_upper_endpoints_[cell_count] = kNoEndpoint;
      ++cell_count;
    }
    npmle_.cell_count = cell_count;
  }

  // The last cell that is complete at an upper endpoint lies within that endpoint's row.
  void load_warm_start(double upper_tail_mass) {
    double* masses = npmle_.masses.data();
    std::fill_n(masses, npmle_.cell_count, 0.0);
    for (std::size_t k = 0; k < endpoints_.size() && endpoints_[k].is_upper; ++k) {
      masses[completed_cell_counts_[k] - 1] += std::exchange(endpoints_[k].warm_start_mass, 0);
    }
    masses[npmle_.cell_count - 1] += upper_tail_mass;
  }

  void update_row_cells() {
    const auto cell_count = static_cast<int>(npmle_.cell_count);
    for (std::size_t c = 0; c < censored_intervals_.size(); ++c) {
      const int lower = censored_intervals_[c].lower_endpoint;
      const int upper = censored_intervals_[c].upper_endpoint;
      Npmle::CensoredRow& row = npmle_.censored_rows[c];
      row.begin_cell = lower == kNoEndpoint ? 0 : completed_cell_counts_[lower];
      row.end_cell = upper == kNoEndpoint ? cell_count : completed_cell_counts_[upper];
    }
  }

  void store_warm_start() {
    for (Index j = 0; j < npmle_.cell_count; ++j) {
      const int endpoint = cell_upper_endpoints_[j];
      if (endpoint != kNoEndpoint) endpoints_[endpoint].warm_start_mass = npmle_.masses[j];
    }
    if (has_ties_) split_tied_masses();
  }

  // Divides a cell's mass by weight among all censored rows that end at its upper endpoint, so that
  // the warm start does not depend on the order of the rows.
  void split_tied_masses() {
    const auto for_each_tied_endpoint = [&](const auto& visit) {
      for (std::size_t c = 0; c < censored_intervals_.size(); ++c) {
        const int endpoint = censored_intervals_[c].upper_endpoint;
        if (endpoint == kNoEndpoint) continue;
        const int cell = npmle_.censored_rows[c].end_cell - 1;
        const int cell_endpoint = cell_upper_endpoints_[cell];
        if (values_[endpoint] == values_[cell_endpoint] && cell_endpoint >= exact_count_) {
          visit(endpoints_[endpoint], cell, npmle_.censored_rows[c].weight);
        }
      }
    };
    Vector cell_weights = Vector::Zero(npmle_.cell_count);
    for_each_tied_endpoint(
        [&](Endpoint&, int cell, double weight) { cell_weights[cell] += weight; });
    for_each_tied_endpoint([&](Endpoint& endpoint, int cell, double weight) {
      endpoint.warm_start_mass = npmle_.masses[cell] * (weight / cell_weights[cell]);
    });
  }

  // The conditional mean over the cells [begin, end) is a ratio of differences of cumulative sums.
  void impute_censored_rows(Vector& residuals) {
    const Vector& cdf = npmle_.get_cdf();
    for (Index j = 0; j < npmle_.cell_count; ++j) {
      cumulative_moments_[j + 1] = cumulative_moments_[j] + (cdf[j + 1] - cdf[j]) * atoms_[j];
    }
    for (std::size_t c = 0; c < censored_intervals_.size(); ++c) {
      const int begin = npmle_.censored_rows[c].begin_cell;
      const int end = npmle_.censored_rows[c].end_cell;
      const double mean =
          (cumulative_moments_[end] - cumulative_moments_[begin]) / (cdf[end] - cdf[begin]);
      // Unlike std::clamp, this argument order also replaces the NaN of a mass that rounds to 0.
      residuals[censored_intervals_[c].row] =
          std::min(atoms_[end - 1], std::max(atoms_[begin], mean));
    }
  }

  // By finite endpoint: the exact values, then the upper bounds, and then the lower bounds.
  std::vector<Endpoint> endpoints_;
  std::vector<int> endpoint_rows_;
  std::vector<double> bounds_;
  Vector values_;                           // bounds minus fitted values
  std::vector<int> completed_cell_counts_;  // the cells that end at or before the endpoint
  Index exact_count_;

  std::vector<CensoredInterval> censored_intervals_;  // in the order of npmle_.censored_rows

  // By cell.
  Vector atoms_;
  Vector cumulative_moments_;
  std::vector<int> cell_upper_endpoints_;

  bool is_unbounded_below_ = false;  // the first cell
  bool is_unbounded_above_ = false;  // the last cell
  bool has_ties_ = false;
  bool has_converged_ = true;
  RadixSorter sorter_;
  Npmle npmle_;
};

}  // namespace

std::unique_ptr<Imputer> make_turnbull_imputer(const Intervals& intervals) {
  return std::make_unique<TurnbullImputer>(intervals);
}

}  // namespace fcr
