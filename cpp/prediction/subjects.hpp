#pragma once

#include <functional>

#include "runtime/job.hpp"
#include "types.hpp"

namespace fcr {

// How a curve continues after the end of follow-up: as the model gives it, constant, or with a
// constant hazard rate.
enum class Extrapolation { kUnspecified, kLevel, kHazard };

// The rows for which curves are predicted.
struct Subjects {
  Index get_count() const { return linear_predictor.size(); }

  // Calls body(begin, end) on ranges of subjects, in parallel and with cancellation checks.
  template <class Body>
  void for_each_chunk(const Body& body) const {
    constexpr Index kChunkSize = 4096;
    parallel_for_chunks(get_count(), kChunkSize, body);
  }

  // Calls body(stratum, subject indices) for each stratum that has subjects.
  void for_each_stratum(const std::function<void(int, std::span<const int>)>& body) const;

  Vector linear_predictor;  // including any offset or intercept
  IntVector strata;
  Extrapolation extrapolation = Extrapolation::kUnspecified;
};

}  // namespace fcr
