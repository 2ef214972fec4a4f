#pragma once

// The negative log partial likelihood and its gradient in eta. Value is Real or LaneRow<Real>.
//
// Let r[i] = exp(eta[i] + log_weight[i]) be the risk of row i, S[t] the sum of r over the risk set
// of event time t, and e[t] the weight of its events. With Breslow's approximation,
//
//   loss        = sum_t e[t] log S[t] - sum_i observed[i] eta[i]
//   hazard[t]   = e[t] / S[t]
//   expected[i] = r[i] * (the sum of hazard[t] over the times at which row i is at risk)
//   gradient[i] = expected[i] - observed[i].
//
// To avoid overflow, every r is divided by that of a reference row, which leaves these unchanged
// except for the scale of `hazard`.

#include "simd/efron.hpp"
#include "simd/elementary.hpp"
#include "simd/risk_sums.hpp"

namespace fcr::simd {
namespace {

// Risks are exponentiated and summed in chunks of this many rows, which stay in the L1 cache.
constexpr Size kRiskChunkSize = 128;

// Whether 1 / limit <= min_total and sum_of_totals <= limit in every lane. False for NaN.
template <class Real, class Value>
bool is_in_exponent_range(const Value& min_total, const Value& sum_of_totals,
                          double exponent_fraction) {
  constexpr int kWidth = kValueWidth<Value, Real>;
  const int max_exponent = static_cast<int>(exponent_fraction * FloatTraits<Real>::kExponentRange);
  const Real limit = FloatTraits<Real>::make_power_of_two(max_exponent);
  Real minima[kWidth];
  Real sums[kWidth];
  __builtin_memcpy(minima, &min_total, sizeof(Value));
  __builtin_memcpy(sums, &sum_of_totals, sizeof(Value));
  for (int lane = 0; lane < kWidth; ++lane) {
    if (!(minima[lane] >= 1 / limit && sums[lane] <= limit)) return false;
  }
  return true;
}

// Computes r, and its sums over each risk set (S) and tie (T) into the cells. Adds the term of the
// loss that is linear in eta. Unless a later stage reads r, all chunks reuse the start of
// pass.risk.
template <class Value, class Real>
[[gnu::always_inline]] inline void sum_risks(const CoxRows& rows, const CoxPass<Real>& pass,
                                             Value* cells, RunningSum<Value>& loss) {
  const RiskMaps& maps = rows.maps;
  const double* log_weight = rows.log_weight;
  const double* observed = rows.observed;
  const Value* eta = reinterpret_cast<Value*>(pass.eta);
  const Value reference_eta = eta[pass.reference_row];
  const double reference_log_weight = log_weight[pass.reference_row];
  const bool should_keep_risks = pass.should_differentiate || pass.point;

  RiskSetAccumulator<Value> accumulator(maps, cells);
  for (Size begin = 0; begin < maps.row_count; begin += kRiskChunkSize) {
    const Size end = select_min(maps.row_count, begin + kRiskChunkSize);
    Value* risk = reinterpret_cast<Value*>(pass.risk) + (should_keep_risks ? begin : 0);
    Value linear_term = 0;
    for (Size i = begin; i < end; ++i) {
      const Value relative_eta = eta[i] - reference_eta;
      linear_term += relative_eta * Real(observed[i]);
      risk[i - begin] = relative_eta + Real(log_weight[i] - reference_log_weight);
    }
    loss.add_term(Value(0) - linear_term);
    exponentiate_values(reinterpret_cast<Real*>(risk), (end - begin) * kValueWidth<Value, Real>);
    accumulator.add_rows(begin, end, [&](Size i) { return risk[i - begin]; });
  }
  accumulator.propagate_to_times();
}

// Replaces S by e / S in the cell of each event time, and adds e log S to the loss. Returns false
// if any S is out of range.
template <class Value, class Real>
[[gnu::always_inline]] inline bool compute_hazards(const CoxRows& rows, const CoxPass<Real>& pass,
                                                   Value* cells, RunningSum<Value>& loss) {
  const double* events = rows.events;
  const double reference_log_weight = rows.log_weight[pass.reference_row];
  const bool needs_loss = pass.loss != nullptr;
  Value min_total = 1;
  Value sum_of_totals = 0;
  for (Size t = 0; t < rows.maps.time_count; ++t) {
    const Value total = cells[t];
    min_total = select_min(min_total, total);
    sum_of_totals += total;
    if (needs_loss) {
      loss.add_term((compute_log(total) + Real(reference_log_weight)) * Real(events[t]));
    }
    cells[t] = Real(events[t]) / total;
    if constexpr (kValueWidth<Value, Real> == 1) {
      if (pass.point) {
        pass.point->inverse_total[t] = 1 / total;
        pass.point->hazard[t] = cells[t];
      }
    }
  }
  return is_in_exponent_range<Real>(min_total, sum_of_totals, pass.exponent_fraction);
}

// At a tie, log S becomes the mean of log(S / q), in the notation of efron.hpp. So the loss gains
// -e mean(log q), and the hazard becomes (e / S) mean(q) for every row at risk. The tied rows get
// the further term -(e / S) mean(f q), which replaces T in the cell of the tie.
template <class Value, class Real>
[[gnu::always_inline]] inline void apply_efron_correction(const CoxRows& rows,
                                                          const CoxPass<Real>& pass, Value* cells,
                                                          RunningSum<Value>& loss) {
  constexpr bool kIsScalar = kValueWidth<Value, Real> == 1;
  const RiskMaps& maps = rows.maps;
  const double* events = rows.events;
  const bool needs_loss = pass.loss != nullptr;
  for (Size k = 0; k < maps.tie_count; ++k) {
    const auto [t, event_count] = maps.ties[k];
    Value& tie_cell = cells[maps.first_tie_cell + k];
    TieMeans<Value> means;
    const Value tied_fraction = tie_cell * cells[t] * Real(1 / events[t]);
    const bool needs_squares = kIsScalar && pass.point;
    const Value mean_log_q =
        compute_tie_means<Real>(tied_fraction, event_count, needs_loss, needs_squares, means);
    loss.add_term(mean_log_q * Real(-events[t]));
    tie_cell = Value(0) - cells[t] * means.fq;
    cells[t] = cells[t] * means.q;
    if constexpr (kIsScalar) {
      if (pass.point) pass.point->means[k] = means;
    }
  }
}

// From the hazards in the cells, writes the gradient or point->expected, if `pass` requests either.
template <class Value, class Real>
[[gnu::always_inline]] inline void write_row_outputs(const CoxRows& rows, const CoxPass<Real>& pass,
                                                     Value* cells) {
  const Value* risk = reinterpret_cast<Value*>(pass.risk);
  if (pass.should_differentiate) {
    const double* observed = rows.observed;
    Value* gradient = reinterpret_cast<Value*>(pass.eta);
    sum_over_times(rows.maps, cells, [&](Size i, const Value& cumulative_hazard) {
      gradient[i] = risk[i] * cumulative_hazard - Real(observed[i]);
    });
  } else if constexpr (kValueWidth<Value, Real> == 1) {
    if (!pass.point) return;
    sum_over_times(rows.maps, cells, [&](Size i, Real cumulative_hazard) {
      pass.point->expected[i] = risk[i] * cumulative_hazard;
    });
  }
}

template <class Value, class Real>
bool evaluate_loss_as(const CoxRows& rows, const CoxPass<Real>& pass) {
  Value* cells = reinterpret_cast<Value*>(pass.cells);
  RunningSum<Value> loss;
  sum_risks(rows, pass, cells, loss);
  if (!compute_hazards(rows, pass, cells, loss)) return false;
  apply_efron_correction(rows, pass, cells, loss);
  if (pass.loss) *reinterpret_cast<Value*>(pass.loss) = loss.add_term(0);
  write_row_outputs(rows, pass, cells);
  return true;
}

}  // namespace
}  // namespace fcr::simd
