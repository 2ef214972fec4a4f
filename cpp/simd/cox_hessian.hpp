#pragma once

// Linear operators that are built from risk-set means, at the linear predictor of a CoxPoint.
//
// In the notation of cox_loss.hpp and efron.hpp, let V and U be the sums of r v over a risk set and
// over its tied rows. For event k of the tie, the risk-weighted mean of v is
//
//   m = (V - f U) q / S,
//
// which is V / S at an event time without ties.

#include "simd/risk_sums.hpp"

namespace fcr::simd {
namespace {

// Sets the cell of each event time to V, and that of each tie to U.
template <class Value, class Real>
void sum_risk_weighted_values(const RiskMaps& maps, const Real* risk, const Value* v,
                              Value* cells) {
  RiskSetAccumulator<Value> accumulator(maps, cells);
  accumulator.add_rows(0, maps.row_count, [=](Size i) { return v[i] * risk[i]; });
  accumulator.propagate_to_times();
}

// Sets the cells to the means over k of hazard times m, where event k has hazard e q / S for a row
// at risk, and the further term -e f q / S for a tied row:
//
//   event time:  (e / S^2) (V mean(q^2) - U mean(f q^2))
//   tie:         (e / S^2) (U mean(f^2 q^2) - V mean(f q^2)).
template <class Value, class Real>
void compute_hazard_weighted_means(const CoxRows& rows, const CoxPoint<Real>& point, const Value* v,
                                   Value* cells) {
  const RiskMaps& maps = rows.maps;
  const Real* inverse_total = point.inverse_total;
  const Real* hazard = point.hazard;
  const TieMeans<Real>* tie_means = point.means;
  sum_risk_weighted_values(maps, point.risk, v, cells);
  for (Size t = 0; t < maps.time_count; ++t) cells[t] = cells[t] * inverse_total[t] * hazard[t];
  for (Size k = 0; k < maps.tie_count; ++k) {
    const int t = maps.ties[k].time;
    const TieMeans<Real>& means = tie_means[k];
    Value& tie_cell = cells[maps.first_tie_cell + k];
    const Value tied_term = tie_cell * inverse_total[t] * hazard[t];
    tie_cell = tied_term * means.ffqq - cells[t] * means.fqq;
    cells[t] = cells[t] * means.qq - tied_term * means.fqq;
  }
}

// (H v)[i] = r[i] sum_t hazard[t] (v[i] - m[t]) = expected[i] v[i] - r[i] sum_t hazard[t] m[t],
// where t ranges over the times at which row i is at risk. `point` is a copy, so that stores to v
// cannot alias its members.
template <class Value, class Real>
void apply_hessian_as(const CoxRows& rows, const CoxPoint<Real> point, Value* v, Value* cells) {
  compute_hazard_weighted_means(rows, point, v, cells);
  sum_over_times(rows.maps, cells, [&](Size i, const Value& sum) {
    v[i] = v[i] * point.expected[i] - sum * point.risk[i];
  });
}

// v[i] = observed[i] (v[i] - mean(m)), where mean(m) = (V mean(q) - U mean(f q)) / S at the event
// time of row i.
template <class Value, class Real>
void compute_schoenfeld_residuals_as(const CoxRows& rows, const CoxPoint<Real>& point, Value* v,
                                     Value* cells) {
  const RiskMaps& maps = rows.maps;
  sum_risk_weighted_values(maps, point.risk, v, cells);
  for (Size k = 0; k < maps.tie_count; ++k) {
    Value& time_cell = cells[maps.ties[k].time];
    time_cell = time_cell * point.means[k].q - cells[maps.first_tie_cell + k] * point.means[k].fq;
  }
  for (Size i = 0; i < maps.row_count; ++i) {
    const int t = maps.last_time[i];
    if (rows.observed[i] > 0) {
      v[i] = (v[i] - cells[t] * point.inverse_total[t]) * Real(rows.observed[i]);
    } else {
      v[i] = Value(0);
    }
  }
}

}  // namespace
}  // namespace fcr::simd
