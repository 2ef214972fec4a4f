#pragma once

#include "prediction/proportional_hazards.hpp"

namespace fcr {

// The cause-specific hazard model of one competing cause, and the subjects with their linear
// predictors under it. Subjects have the same strata for every cause.
struct CauseCurves {
  const ProportionalCurves& curves;
  Subjects subjects;
};

// The cumulative incidence P(T <= t, cause = cause_index | T > s) at each of the `times`, for the
// landmark time s (see Curves).
void compute_incidences(std::span<const CauseCurves> causes, int cause_index,
                        RowMajorMatrixIn times, RowMajorMatrixIn landmark_times,
                        RowMajorMatrixOut incidences);

}  // namespace fcr
