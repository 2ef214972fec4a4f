#pragma once

// Cyclic coordinate descent on a penalized quadratic model, with one problem in each lane. See
// Quadratic and Coordinate for the notation.

#include "simd/dense_products.hpp"

namespace fcr::simd {
namespace {

using FloatRow = LaneRow<float>;

// One product gives (gram d)[j] for a block of this many coordinates. Within the block, each
// update then corrects that value for the later coordinates.
constexpr int kSweepBlockSize = 8 / kPacksPerRow;

// Returns ridge_term + the sum over pairs of (u[j] u'd - v[j] v'd)
[[gnu::always_inline]] inline FloatRow add_low_rank_terms(const FloatRow& ridge_term,
                                                          const FloatRow* corrections,
                                                          const FloatRow* projections, int rank) {
  FloatRow u_terms = ridge_term;
  FloatRow v_terms = 0;
  for (int k = 0; k < rank; k += 2) {
    u_terms += corrections[k] * projections[k];
    v_terms += corrections[k + 1] * projections[k + 1];
  }
  return u_terms + v_terms;
}

// Returns the optimal d[j], given its current value and slope = (H d)[j] + ridge d[j].
//
// Each branch of the objective is minimized by one Newton step, and right <= left by convexity. The
// minimizer is `right` if that exceeds the breakpoint, `left` if that is below it, and otherwise
// the breakpoint: this is soft thresholding. It is then clamped to the bounds.
[[gnu::always_inline]] inline FloatRow minimize_coordinate(const Coordinate& coordinate,
                                                           const FloatRow& current,
                                                           const FloatRow& slope) {
  const FloatRow inverse_curvature = *cast_to_rows(coordinate.inverse_curvature);
  const FloatRow right =
      current - (*cast_to_rows(coordinate.right_slope) + slope) * inverse_curvature;
  const FloatRow left =
      current - (*cast_to_rows(coordinate.left_slope) + slope) * inverse_curvature;
  const FloatRow unbounded =
      select_min(select_max(right, *cast_to_rows(coordinate.breakpoint)), left);
  return select_min(select_max(unbounded, *cast_to_rows(coordinate.lower_bound)),
                    *cast_to_rows(coordinate.upper_bound));
}

// Updates u'd and -v'd after d[j] has changed by `delta`.
[[gnu::always_inline]] inline void update_projections(const FloatRow* corrections,
                                                      const FloatRow& delta, int rank,
                                                      FloatRow* projections) {
  for (int k = 0; k < rank; k += 2) {
    projections[k] += corrections[k] * delta;
    projections[k + 1] = projections[k + 1] - corrections[k + 1] * delta;
  }
}

void sweep_coordinates(const Quadratic& model, const Coordinate* coordinates, Size begin, Size end,
                       float* max_error) {
  FloatRow* step = cast_to_rows(model.step);
  FloatRow* projections = cast_to_rows(model.projections);
  const FloatRow scale = *cast_to_rows(model.scale);
  const int rank = 2 * model.pair_count;
  FloatRow running_max = *cast_to_rows(max_error);
  for (Size first = begin; first < end; first += kSweepBlockSize) {
    // An incomplete block repeats its last coordinate.
    const float* gram_columns[kSweepBlockSize] = {};
    FloatRow gram_products[kSweepBlockSize];
#pragma GCC unroll 8
    for (int k = 0; k < kSweepBlockSize; ++k) {
      const Size j = select_min(first + k, end - 1);
      if (model.gram) gram_columns[k] = model.gram + j * model.stride;
      gram_products[k] = model.gram ? FloatRow(0) : step[j] * model.diagonal[j];
    }
    if (model.gram) {
      add_partial_dots<kSweepBlockSize>(gram_columns, step, 0, model.size, gram_products);
    }

#pragma GCC unroll 8
    for (int k = 0; k < kSweepBlockSize; ++k) {
      const Size j = first + k;
      if (j >= end) break;
      const Coordinate& coordinate = coordinates[j];
      const FloatRow* corrections = cast_to_rows(model.corrections) + j * rank;
      const FloatRow previous = step[j];
      const FloatRow ridge_term = *cast_to_rows(coordinate.ridge) * previous;
      const FloatRow lane_terms = add_low_rank_terms(ridge_term, corrections, projections, rank);
      step[j] = minimize_coordinate(coordinate, previous, lane_terms + scale * gram_products[k]);

      const FloatRow delta = step[j] - previous;
      const FloatRow error = delta * *cast_to_rows(coordinate.error_weight);
      running_max = select_max(select_max(error, 0 - error), running_max);
      update_projections(corrections, delta, rank, projections);
      if (!model.gram) continue;
#pragma GCC unroll 8
      for (int later = k + 1; later < kSweepBlockSize; ++later) {
        gram_products[later] += delta * gram_columns[later][j];
      }
    }
  }
  *cast_to_rows(max_error) = running_max;
}

}  // namespace
}  // namespace fcr::simd
