#pragma once

// The entries of CoxKernels, which map a run-time width to the Value type of a template.

#include "simd/cox_hessian.hpp"
#include "simd/cox_loss.hpp"

namespace fcr::simd {
namespace {

template <class Value>
struct TypeTag {};

// Returns callback(TypeTag<Value>). float is always in lanes, and ExtendedDouble never is.
template <class Real, class Callback>
auto dispatch_on_width(int width, const Callback& callback) {
  if constexpr (__is_same(Real, float)) {
    return callback(TypeTag<LaneRow<Real>>{});
  } else if constexpr (__is_same(Real, double)) {
    return width == 1 ? callback(TypeTag<Real>{}) : callback(TypeTag<LaneRow<Real>>{});
  } else {
    return callback(TypeTag<Real>{});
  }
}

template <class Real>
bool evaluate_loss(const CoxRows& rows, const CoxPass<Real>& pass) {
  return dispatch_on_width<Real>(
      pass.width, [&]<class Value>(TypeTag<Value>) { return evaluate_loss_as<Value>(rows, pass); });
}

template <class Real>
void apply_hessian(const CoxRows& rows, const CoxPoint<Real>& point, int width, Real* v,
                   Real* cells) {
  dispatch_on_width<Real>(width, [&]<class Value>(TypeTag<Value>) {
    apply_hessian_as(rows, point, reinterpret_cast<Value*>(v), reinterpret_cast<Value*>(cells));
  });
}

template <class Real>
void compute_schoenfeld_residuals(const CoxRows& rows, const CoxPoint<Real>& point, int width,
                                  Real* v, Real* cells) {
  dispatch_on_width<Real>(width, [&]<class Value>(TypeTag<Value>) {
    compute_schoenfeld_residuals_as(rows, point, reinterpret_cast<Value*>(v),
                                    reinterpret_cast<Value*>(cells));
  });
}

template <class Real>
constexpr CoxKernels<Real> kCoxKernels{
    .evaluate_loss = evaluate_loss<Real>,
    .apply_hessian = apply_hessian<Real>,
    .compute_schoenfeld_residuals = compute_schoenfeld_residuals<Real>,
    .compute_hazard_weighted_means = compute_hazard_weighted_means<Real, Real>,
};

}  // namespace
}  // namespace fcr::simd
