#include "models/cox/score_residuals.hpp"

#include "models/cox/censoring_influence.hpp"

namespace fcr {
namespace {

// Returns null where psi does not apply. Under delayed entry the weights have another form, and the
// variance estimator without psi is used (Geskus, 2011).
std::shared_ptr<const CensoringInfluence> make_censoring_influence(
    const CoxOutcome& outcome, const PartialLikelihood& likelihood, const Vector& weights,
    const Vector& eta) {
  if (!outcome.has_competing_event.any()) return nullptr;
  auto influence = std::make_shared<CensoringInfluence>(outcome, likelihood, weights, eta);
  if (influence->has_delayed_entry()) return nullptr;
  return influence;
}

}  // namespace

// The jump of dM_i gives the Schoenfeld residual, and its compensator is the Hessian in eta times
// z.
LinearOperator<double> make_score_residual_operator(const CoxOutcome& outcome,
                                                    const PartialLikelihood& likelihood,
                                                    const Vector& weights, const Vector& eta) {
  return [censoring = make_censoring_influence(outcome, likelihood, weights, eta),
          apply_schoenfeld = likelihood.make_schoenfeld_operator(eta),
          apply_hessian = likelihood.make_hessian(eta)](Lanes<double> z) {
    const LaneBuffer<double> compensator(z.length, z.width);
    std::copy_n(z.data, z.get_group_size(), compensator.data);
    apply_hessian(compensator);
    if (censoring) censoring->subtract_influence(z, compensator);
    apply_schoenfeld(z);
    for (Index k = 0; k < z.get_group_size(); ++k) z.data[k] -= compensator.data[k];
  };
}

}  // namespace fcr
