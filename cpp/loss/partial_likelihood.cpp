// The value and gradient. partial_likelihood_hessian.cpp has the second-order quantities.

#include "loss/partial_likelihood.hpp"

#include <cmath>

#include "simd/dispatch.hpp"

namespace fcr {

using simd::ExtendedDouble;

PartialLikelihood::PartialLikelihood(const CoxOutcome& outcome, VectorIn weights,
                                     HeldOutScore held_out)
    : risk_sets_(outcome.time_index, outcome.event, outcome.has_competing_event, weights,
                 outcome.efron, outcome.censoring_index),
      held_out_(std::move(held_out)),
      total_weight_(weights.sum()),
      observed_(outcome.event.cast<double>() * weights.array() / total_weight_),
      log_weights_(Vector::Constant(weights.size(), -kInfinity)),
      events_(Vector::Zero(risk_sets_.get_event_time_count())),
      event_count_((observed_.array() > 0).count()) {
  // Consecutive rows usually have equal weights, so the last logarithm is cached.
  double weight = 0;
  double log_weight = 0;
  for (Index i = 0; i < weights.size(); ++i) {
    const int time = risk_sets_.get_last_time(i);
    if (time < 0 && !risk_sets_.is_in_subdistribution_risk_set(i)) continue;
    if (weights[i] != weight) {
      weight = weights[i];
      log_weight = std::log(weight / total_weight_);
    }
    log_weights_[i] = log_weight + outcome.offset[i];
    if (time >= 0) events_[time] += observed_[i];
    reference_row_ = i;
  }
  loss_constant_ = events_.sum() * std::log(total_weight_) - observed_.dot(outcome.offset);
}

simd::CoxRows PartialLikelihood::get_kernel_rows() const {
  return {risk_sets_.get_maps(), log_weights_.data(), observed_.data(), events_.data()};
}

// Risks are relative to this row's. A fixed row almost always keeps them in range, so only the
// extended type, which is the fallback, searches for the largest.
template <class Real>
Index PartialLikelihood::select_reference_row(Lanes<Real> eta) const {
  Index row = reference_row_;
  if constexpr (std::is_same_v<Real, ExtendedDouble>) {
    for (Index i = 0; i < eta.length; ++i) {
      if (eta.data[i] + log_weights_[i] > eta.data[row] + log_weights_[row]) row = i;
    }
  }
  return row;
}

// See simd::CoxPass. Returns false, and leaves eta unchanged, if any lane is out of range.
template <class Real>
bool PartialLikelihood::run_kernel(Lanes<Real> eta, bool should_differentiate,
                                   double exponent_fraction, Real* loss,
                                   simd::CoxPoint<Real>* point) const {
  if (risk_sets_.get_event_time_count() == 0) {
    if (should_differentiate) eta.set_zero();
    if (loss) std::fill_n(loss, eta.width, Real(0));
    return true;
  }
  const simd::CoxRows rows = get_kernel_rows();
  const std::size_t row_bytes = eta.width * sizeof(Real);
  const Buffer cells(rows.maps.cell_count * row_bytes);
  const Buffer risks(point ? 0 : eta.length * row_bytes);
  const simd::CoxPass<Real> pass{.width = eta.width,
                                 .reference_row = select_reference_row(eta),
                                 .exponent_fraction = exponent_fraction,
                                 .eta = eta.data,
                                 .risk = point ? point->risk : risks.get_data<Real>(),
                                 .cells = cells.get_data<Real>(),
                                 .should_differentiate = should_differentiate,
                                 .loss = loss,
                                 .point = point};
  return simd::get_cox_kernels<Real>().evaluate_loss(rows, pass);
}

// For partial_likelihood_hessian.cpp.
template Index PartialLikelihood::select_reference_row(Lanes<double>) const;
template Index PartialLikelihood::select_reference_row(Lanes<ExtendedDouble>) const;
template bool PartialLikelihood::run_kernel(Lanes<double>, bool, double, double*,
                                            simd::CoxPoint<double>*) const;
template bool PartialLikelihood::run_kernel(Lanes<ExtendedDouble>, bool, double, ExtendedDouble*,
                                            simd::CoxPoint<ExtendedDouble>*) const;

// Evaluates one lane with an extended exponent, and returns the kernel's loss. If that overflows
// too, the results are NaN.
double PartialLikelihood::evaluate_extended(Lanes<double> eta, int lane, bool should_differentiate,
                                            double exponent_fraction) const {
  auto vector = eta.get_vector(lane);
  std::vector<ExtendedDouble> values(vector.begin(), vector.end());
  ExtendedDouble loss = kNaN;
  if (!run_kernel<ExtendedDouble>({values.data(), eta.length}, should_differentiate,
                                  exponent_fraction, &loss)) {
    std::ranges::fill(values, kNaN);
  }
  if (should_differentiate) {
    for (Index i = 0; i < eta.length; ++i) vector[i] = static_cast<double>(values[i]);
  }
  return static_cast<double>(loss);
}

// Evaluates one group in float64, or lane by lane if any is out of range.
void PartialLikelihood::evaluate_lanes(Lanes<double> eta, bool should_differentiate,
                                       std::span<double> log_likelihoods) const {
  const bool needs_loss = !log_likelihoods.empty();
  const double exponent_fraction = needs_loss ? kExponentFraction : kGradientExponentFraction;
  alignas(simd::kRowBytes) double losses[kLanes<double>];
  if (!run_kernel(eta, should_differentiate, exponent_fraction, needs_loss ? losses : nullptr)) {
    for (int lane = 0; lane < eta.width; ++lane) {
      losses[lane] = evaluate_extended(eta, lane, should_differentiate, exponent_fraction);
    }
  }
  for (std::size_t lane = 0; lane < log_likelihoods.size(); ++lane) {
    log_likelihoods[lane] = -total_weight_ * (losses[lane] + loss_constant_);
  }
}

bool PartialLikelihood::compute_gradient(Lanes<float> eta) const {
  return run_kernel<float>(eta, true, kGradientExponentFraction, nullptr);
}

void PartialLikelihood::compute_gradient(Lanes<double> eta, std::span<Scores> scores) const {
  double held_out[kLanes<double>] = {};
  if (held_out_ && !scores.empty()) held_out_(eta, {held_out, scores.size()});
  double log_likelihoods[kLanes<double>];
  evaluate_lanes(eta, true, {log_likelihoods, scores.size()});
  for (std::size_t lane = 0; lane < scores.size(); ++lane) {
    if (held_out_) held_out[lane] -= log_likelihoods[lane];
    scores[lane] = {log_likelihoods[lane], held_out[lane]};
  }
}

void PartialLikelihood::compute_log_likelihoods(Lanes<double> eta, std::span<double> values) const {
  evaluate_lanes(eta, false, values);
}

// W = diag(expected) - (a positive semidefinite matrix), and the gradient is expected - observed.
Vector PartialLikelihood::compute_hessian_diagonal(VectorIn eta) const {
  Vector derivative = eta;
  compute_gradient({derivative.data(), derivative.size()}, {});
  return derivative + observed_;
}

PartialLikelihood PartialLikelihood::scale_event_times(const Vector& factors) const {
  PartialLikelihood result = *this;
  for (Index i = 0; i < factors.size(); ++i) {
    if (observed_[i] == 0) continue;
    const int time = risk_sets_.get_last_time(i);
    result.events_[time] = events_[time] * factors[i];
  }
  return result;
}

}  // namespace fcr
