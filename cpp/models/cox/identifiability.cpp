#include "models/cox/identifiability.hpp"

#include "models/cox/information.hpp"

namespace fcr {
namespace {

// Thresholds on the information per event along a unit direction of standardised coefficients. An
// unconverged solver has moved less far along a divergent direction, so more information remains.
constexpr double kMaxNullInformation = 1e-7;
constexpr double kMaxNullInformationIfUnconverged = 1e-4;
// Thresholds on the same quantity at beta = 0.
constexpr double kMaxAliasedInformation = 1e-11;
constexpr double kMinDivergentInformation = 1e-4;
// A column is involved in a unit direction if its component is at least this.
constexpr double kMinDirectionComponent = 1e-2;

}  // namespace

NonIdentifiable find_non_identifiable(const Design& design, const PartialLikelihood& likelihood,
                                      VectorIn eta, Columns columns, bool is_converged) {
  const Matrix information = compute_information(design, likelihood, eta, columns);
  return classify_null_directions(design, likelihood, information, columns, is_converged);
}

// An aliased direction has no information at any beta. Under monotone likelihood, a direction has
// information at beta = 0, which decays exponentially as the coefficients diverge along it.
NonIdentifiable classify_null_directions(const Design& design, const PartialLikelihood& likelihood,
                                         const Matrix& information, Columns columns,
                                         bool is_converged) {
  const double event_fraction = likelihood.get_event_fraction();
  const double threshold = is_converged ? kMaxNullInformation : kMaxNullInformationIfUnconverged;
  std::vector<Vector> directions = find_null_directions(information, event_fraction * threshold);
  if (directions.empty()) return {};

  const Matrix information_at_zero =
      compute_information(design, likelihood, Vector::Zero(design.get_row_count()), columns);
  const std::vector<Vector> aliased_directions =
      find_null_directions(information_at_zero, event_fraction * kMaxAliasedInformation);
  std::erase_if(directions, [&](const Vector& direction) {
    return direction.dot(information_at_zero * direction) <=
           event_fraction * kMinDivergentInformation;
  });

  const Index count = std::ssize(columns);
  const Flags is_aliased = mark_involved_columns(aliased_directions, count, kMinDirectionComponent);
  const Flags is_divergent = mark_involved_columns(directions, count, kMinDirectionComponent);
  NonIdentifiable result;
  for (Index k = 0; k < count; ++k) {
    if (is_aliased[k]) result.aliased.push_back(columns[k]);
    if (is_divergent[k]) result.divergent.push_back(columns[k]);
  }
  return result;
}

}  // namespace fcr
