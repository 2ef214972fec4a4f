#pragma once

#include "inference/sampling_units.hpp"
#include "inference/score_test.hpp"
#include "models/buckley_james/refit.hpp"

namespace fcr::buckley_james {

// The survival function of the errors at the two bounds of a row's residual.
struct IntervalSurvival {
  double get_probability() const { return at_lower - at_upper; }
  // Whether the probability is too small to divide by.
  bool is_point() const { return get_probability() < 1e-9; }

  double at_lower = 1;
  double at_upper = 0;
};

// A score test of homoscedasticity: that the scale of the errors does not depend on any column.
// `intervals` has one entry for each row of the refit's sample.
ScoreTest compute_homoscedasticity_test(const BuckleyJamesRefit& refit,
                                        const ResidualDistribution& distribution,
                                        std::span<const IntervalSurvival> intervals,
                                        const SamplingUnits& units, bool is_clustered);

}  // namespace fcr::buckley_james
