#include "survival/imputer.hpp"
#include "survival/radix_sorter.hpp"

namespace fcr {
namespace {

// Sort the residuals as e_1 <= ... <= e_n, with events before censored rows among ties. The hazard
// h_k is the weight of row k over the weight of rows k to n if row k is an event, and otherwise 0.
// Under the Kaplan-Meier estimate, the mean m_k of the mass from row k on satisfies
//
//   m_k = (1 - h_k) m_(k+1) + h_k e_k,    m_n = e_n,
//
// and a censored row is imputed by m_k. So one backward pass suffices, with no survival function.
// The initial value treats the largest residual as an event (Efron's tail correction).
//
// Left censoring is right censoring of the negated values.
class KaplanMeierImputer final : public Imputer {
 public:
  KaplanMeierImputer(const Intervals& intervals, int side) : side_(side) {
    // The sort is stable, so listing the events first orders the ties.
    rows_.reserve(intervals.weights.size());
    append_rows(intervals, /*is_exact=*/true);
    event_count_ = std::ssize(rows_);
    append_rows(intervals, /*is_exact=*/false);

    const Index count = std::ssize(rows_);
    bounds_.resize(count);
    values_.resize(count);
    conditional_means_.resize(count);
    weights_.resize(count);
    for (Index k = 0; k < count; ++k) {
      const int i = rows_[k];
      bounds_[k] = side > 0 ? intervals.lower[i] : -intervals.upper[i];
      weights_[k] = {intervals.weights[i], k < event_count_ ? intervals.weights[i] : 0};
    }
    bounds_.tail(count - event_count_).array() += intervals.tie_tolerance;
  }

  void impute_residuals(const Vector& fitted, double /*tolerance*/, Vector& residuals) override {
    const Index count = values_.size();
    const double side = side_;
    for (Index k = 0; k < count; ++k) values_[k] = bounds_[k] - side * fitted[rows_[k]];
    if (event_count_ < count) update_conditional_means();
    for (Index k = 0; k < event_count_; ++k) residuals[rows_[k]] = side * values_[k];
    for (Index k = event_count_; k < count; ++k) residuals[rows_[k]] = side * conditional_means_[k];
  }

  Distribution get_distribution() const override {
    RadixSorter sorter;
    const auto order = order_.empty() ? sorter.compute_order(values_) : order_;
    const Index count = values_.size();
    Vector hazards(count);
    double at_risk_weight = 0;
    for (Index rank = count - 1; rank >= 0; --rank) {
      at_risk_weight += weights_[order[rank]].at_risk;
      hazards[rank] = weights_[order[rank]].event / at_risk_weight;
    }
    Distribution distribution{Vector(count), Vector(count)};
    double survival = 1;
    for (Index rank = 0; rank < count; ++rank) {
      distribution.atoms[rank] = side_ * values_[order[rank]];
      distribution.masses[rank] = rank + 1 < count ? survival * hazards[rank] : survival;
      survival *= 1 - hazards[rank];
    }
    distribution.remove_zero_masses();
    if (side_ > 0) {
      distribution.upper_tail_mass = survival;
    } else {
      distribution.atoms.reverseInPlace();
      distribution.masses.reverseInPlace();
      distribution.lower_tail_mass = survival;
    }
    return distribution;
  }

 private:
  // Adjacent in memory, since the backward pass reads them in random order.
  struct RowWeights {
    double at_risk;
    double event;  // 0 for a censored row
  };

  void append_rows(const Intervals& intervals, bool is_exact) {
    for (int i = 0; i < intervals.weights.size(); ++i) {
      if (intervals.weights[i] > 0 && intervals.is_exact(i) == is_exact) rows_.push_back(i);
    }
  }

  void update_conditional_means() {
    order_ = sorter_.compute_order(values_);
    double mean = values_[order_.back()];
    double at_risk_weight = 0;
    for (Index rank = values_.size() - 1; rank >= 0; --rank) {
      const Index k = order_[rank];
      at_risk_weight += weights_[k].at_risk;
      const double hazard = weights_[k].event / at_risk_weight;
      mean = (1 - hazard) * mean + hazard * values_[k];
      conditional_means_[k] = mean;
    }
  }

  int side_;
  std::vector<int> rows_;  // those of positive weight: the events, and then the censored rows
  Index event_count_;

  // In the order of rows_. Under left censoring the first three are negated.
  Vector bounds_;
  Vector values_;  // bounds minus fitted values
  Vector conditional_means_;
  std::vector<RowWeights> weights_;

  RadixSorter sorter_;
  std::span<const std::uint32_t> order_;  // of values_; empty if no row is censored
};

}  // namespace

std::unique_ptr<Imputer> make_kaplan_meier_imputer(const Intervals& intervals, int side) {
  return std::make_unique<KaplanMeierImputer>(intervals, side);
}

}  // namespace fcr
