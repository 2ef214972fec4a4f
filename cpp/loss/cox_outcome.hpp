#pragma once

#include <optional>

#include "survival/time_index.hpp"

namespace fcr {

// The data of a Cox model other than X and the weights. A row is at risk on (start, stop]. If any
// row ends in a competing event, the model is Fine and Gray's.
struct CoxOutcome {
  // Throws std::invalid_argument if a row has an event but is never at risk.
  CoxOutcome(TimeIndex time_index, Flags event, Flags has_competing_event, Vector offset,
             bool efron);

  TimeIndex time_index;
  Flags event;
  Flags has_competing_event;
  Vector offset;
  bool efron;  // Efron's approximation for tied events, rather than Breslow's
  // The same times, with Fine and Gray's censoring groups as the strata. If it is empty, censoring
  // is estimated within the strata of `time_index`.
  std::optional<TimeIndex> censoring_index;
};

}  // namespace fcr
