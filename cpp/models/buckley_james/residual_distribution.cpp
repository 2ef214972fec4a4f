#include "models/buckley_james/residual_distribution.hpp"

#include "survival/tail_completion.hpp"

namespace fcr::buckley_james {

ResidualDistribution::ResidualDistribution(const Response& response,
                                           const WeightedResponse& weighted_response,
                                           const ImputedFit& fit, const Distribution& estimate) {
  const Distribution completed =
      complete_tails(estimate, response.lower - fit.fitted, response.upper - fit.fitted,
                     weighted_response.total_weight * weighted_response.normalized_weights);
  const double mean = completed.masses.dot(completed.atoms);
  intercept = response.center + mean;
  atoms = completed.atoms.array() - mean;
  tail_mass = completed.lower_tail_mass + completed.upper_tail_mass;

  // Summing from the upper end keeps small survival probabilities accurate.
  survival.setZero(atoms.size() + 1);
  for (Index k = atoms.size() - 1; k > 0; --k) {
    survival[k] = std::min(survival[k + 1] + completed.masses[k], 1.0);
  }
  survival[0] = 1;
}

}  // namespace fcr::buckley_james
