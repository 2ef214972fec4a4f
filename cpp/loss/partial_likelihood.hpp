#pragma once

#include "loss/cox_outcome.hpp"
#include "loss/loss.hpp"
#include "survival/risk_sets.hpp"

namespace fcr {

// The log likelihood of a fold's training and test rows together, for the first scores.size() lanes
// of one group. It may modify the test rows of `eta`. Scores::held_out is this minus the training
// rows' log likelihood (Verweij and van Houwelingen).
using HeldOutScore = std::function<void(Lanes<double> eta, std::span<double> scores)>;

// By event time, for a row with eta + offset = 0.
struct HazardSteps {
  Vector hazard;          // the increment of the cumulative hazard
  Vector variance;        // of that increment, if the coefficients were known
  Vector tie_correction;  // under Efron's approximation, a tied event's reduction of `variance`
  Matrix means;           // the increment times the risk set's mean of each covariate
};

// The negative log partial likelihood of the Cox model, divided by the sum of the weights. It
// implements the lanes of Loss with the kernels in simd/cox_loss.hpp, which has the formulas.
class PartialLikelihood final : public Loss {
 public:
  PartialLikelihood(const CoxOutcome& outcome, VectorIn weights, HeldOutScore held_out = {});

  Index get_effective_sample_size() const override { return event_count_; }
  bool compute_gradient(Lanes<float> eta) const override;
  void compute_gradient(Lanes<double> eta, std::span<Scores> scores) const override;
  LinearOperator<double> make_hessian(VectorIn eta) const override;
  LinearOperator<float> make_hessian_f32(VectorIn eta) const override;
  // Each row's expected weight of events.
  Vector compute_hessian_diagonal(VectorIn eta) const override;

  // Of the first values.size() lanes. NaN if the risks exceed even the extended range.
  void compute_log_likelihoods(Lanes<double> eta, std::span<double> values) const;
  // Returns the map from a covariate to its Schoenfeld residuals times the normalized weights.
  LinearOperator<double> make_schoenfeld_operator(VectorIn eta) const;
  // By event time, for a row with eta + offset = 0. The sum restarts in each stratum.
  Vector compute_log_cumulative_hazard(VectorIn eta, const TimeIndex& time_index) const;
  HazardSteps compute_hazard_steps(VectorIn eta, MatrixIn covariates) const;
  // Returns a copy in whose Hessian each event time is weighted by the factor of its events.
  // `factors` is by row, positive, and equal for tied events. Only the copy's Hessian is valid.
  PartialLikelihood scale_event_times(const Vector& factors) const;
  const RiskSets& get_risk_sets() const { return risk_sets_; }
  // The fraction of the total weight that is on rows with an event.
  double get_event_fraction() const override { return events_.sum(); }

 private:
  // The fraction of the exponent's range that risk totals may use. It is smaller for the gradient
  // alone, so that a diverging solver stops where the scores and the Hessian can still be computed.
  static constexpr double kExponentFraction = 0.7;
  static constexpr double kGradientExponentFraction = 0.6;

  template <class Real>
  struct HessianTerms;
  enum class RowOperation { kHessian, kSchoenfeld };

  simd::CoxRows get_kernel_rows() const;
  template <class Real>
  Index select_reference_row(Lanes<Real> eta) const;
  template <class Real>
  bool run_kernel(Lanes<Real> eta, bool should_differentiate, double exponent_fraction, Real* loss,
                  simd::CoxPoint<Real>* point = nullptr) const;
  double evaluate_extended(Lanes<double> eta, int lane, bool should_differentiate,
                           double exponent_fraction) const;
  void evaluate_lanes(Lanes<double> eta, bool should_differentiate,
                      std::span<double> log_likelihoods) const;

  template <class Real>
  bool fill_hessian_terms(VectorIn eta, HessianTerms<Real>& terms) const;
  template <class Visit>
  auto visit_hessian_terms(VectorIn eta, const Visit& visit) const;
  template <class Real, class Stored>
  LinearOperator<Real> make_operator(HessianTerms<Stored> terms, RowOperation operation) const;

  RiskSets risk_sets_;
  HeldOutScore held_out_;
  double total_weight_;
  Vector observed_;     // by row: the normalized weight times the event indicator
  Vector log_weights_;  // by row: log(normalized weight) + offset, or -infinity if never at risk
  Vector events_;       // by event time: the sum of observed_
  Index event_count_;
  double loss_constant_;     // the term of the loss that the kernel omits
  Index reference_row_ = 0;  // any row that is at risk
};

}  // namespace fcr
