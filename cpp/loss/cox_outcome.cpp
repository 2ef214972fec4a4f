#include "loss/cox_outcome.hpp"

#include <stdexcept>
#include <string>

namespace fcr {

CoxOutcome::CoxOutcome(TimeIndex times, Flags event_flags, Flags competing_flags, Vector offsets,
                       bool uses_efron)
    : time_index(std::move(times)),
      event(std::move(event_flags)),
      has_competing_event(std::move(competing_flags)),
      offset(std::move(offsets)),
      efron(uses_efron) {
  for (Index i = 0; i < time_index.get_row_count(); ++i) {
    if (event[i] && time_index.start[i] >= time_index.stop[i]) {
      throw std::invalid_argument("Row " + std::to_string(i) +
                                  " has an event, but its start and time differ by rounding only.");
    }
  }
}

}  // namespace fcr
