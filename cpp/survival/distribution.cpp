#include "survival/distribution.hpp"

#include <algorithm>

namespace fcr {

Vector Distribution::compute_conditional_means(VectorIn lower, VectorIn upper) const {
  Vector cumulative_masses = Vector::Zero(atoms.size() + 1);
  Vector cumulative_moments = Vector::Zero(atoms.size() + 1);
  for (Index j = 0; j < atoms.size(); ++j) {
    cumulative_masses[j + 1] = cumulative_masses[j] + masses[j];
    cumulative_moments[j + 1] = cumulative_moments[j] + masses[j] * atoms[j];
  }
  const double overall_mean = cumulative_moments[atoms.size()];
  const auto count_atoms_up_to = [&](double bound) {
    return std::upper_bound(atoms.begin(), atoms.end(), bound) - atoms.begin();
  };
  Vector means(lower.size());
  for (Index i = 0; i < means.size(); ++i) {
    if (lower[i] == upper[i]) {
      means[i] = lower[i];
      continue;
    }
    const Index begin = count_atoms_up_to(lower[i]);
    const Index end = count_atoms_up_to(upper[i]);
    const double mass = cumulative_masses[end] - cumulative_masses[begin];
    const double moment = cumulative_moments[end] - cumulative_moments[begin];
    means[i] = std::clamp(mass > 0 ? moment / mass : overall_mean, lower[i], upper[i]);
  }
  return means;
}

void Distribution::remove_zero_masses() {
  Index count = 0;
  for (Index j = 0; j < atoms.size(); ++j) {
    // Branchless, since zero masses occur at random: a slot is overwritten until it is counted.
    atoms[count] = atoms[j];
    masses[count] = masses[j];
    count += masses[j] > 0;
  }
  atoms.conservativeResize(count);
  masses.conservativeResize(count);
}

}  // namespace fcr
