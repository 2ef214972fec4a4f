#pragma once

#include "types.hpp"

namespace fcr {

// Times whose relative difference is below this are tied: they differ only by rounding error.
inline constexpr double kTieTolerance = 1e-12;

// Each row's start and stop times as ranks among the distinct (stratum, time) pairs, in ascending
// order. The first rank of every stratum has the time -infinity.
//
// The ranks do not depend on row weights, so one sort serves all folds and resamples of a fit.
struct TimeIndex {
  // Times may be infinite. `strata` holds codes from 0.
  TimeIndex(VectorIn start_times, VectorIn stop_times, const IntVector& strata);

  Index get_row_count() const { return stop.size(); }
  Index get_rank_count() const { return std::ssize(time); }
  bool is_stratum_start(Index rank) const {
    return rank == 0 || stratum[rank] != stratum[rank - 1];
  }

  // By row: the ranks of its times.
  IntVector start;
  IntVector stop;
  // By rank. Tied times are represented by the smallest.
  std::vector<double> time;
  std::vector<int> stratum;
};

}  // namespace fcr
