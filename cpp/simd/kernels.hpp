#pragma once

// The table of kernels that is compiled for each instruction set, and their plain-data arguments.
//
// Several vectors are interleaved in SIMD lanes: each position has a 64-byte lane row, which holds
// one element of each vector. A kernel's `width` is kLanes for lane rows, or 1 for a single vector.
// No lane's result depends on the other lanes.

#include <cstddef>
#include <cstdint>

namespace fcr::simd {

using Size = std::ptrdiff_t;

inline constexpr int kRowBytes = 64;
template <class Real>
inline constexpr int kLanes = kRowBytes / sizeof(Real);

// A submatrix, as `slice_count` contiguous slices (columns or rows) of `length` positions each.
template <class Real>
struct Tile {
  const Real* const* slices;
  Size slice_count;
  Size length;
  // Optional: for each slice, the source data of the next tile, and its bits per position.
  const char* const* prefetch_addresses = nullptr;
  int prefetch_bits = 0;
  // Optional, for width 1 only: for each slice, a value to subtract from its elements.
  const Real* centers = nullptr;
};

// Consecutive stored entries of one sparse column.
template <class Real>
struct SparseSlice {
  const int* row_indices;
  const Real* values;  // null if every value is 1
  Size count;
  const int* prefetch_indices;  // `count` row indices that a later call will read
};

// No int8 equals this code.
inline constexpr int kNoMissingCode = 256;

// The parameters of z = (value - center) * factor.
struct Scaling {
  const double* center;
  const double* factor;
  bool is_elementwise;  // `center` and `factor` are arrays by position, not scalars
  // A byte equal to `missing_code` gives z = `imputed_value`.
  int missing_code = kNoMissingCode;
  double imputed_value = 0;
};

template <class Real>
struct AlgebraKernels {
  // out[s] += sum_i tile[s][i] * in[i], for each slice s.
  void (*accumulate_dot_products)(const Tile<Real>& tile, int width, const Real* in, Real* out);
  // out[i] += sum_s tile[s][i] * in[s], for each position i. Consecutive lane rows of `in` and of
  // `out` are `stride` elements apart.
  void (*accumulate_combination)(const Tile<Real>& tile, int width, const Real* in, Real* out,
                                 Size stride);
  // sums[0] = sum_k values[k] * in[row_indices[k]], and sums[1] = sum_k in[row_indices[k]].
  void (*gather_sums)(const SparseSlice<Real>& slice, int width, const Real* in, Real* sums);
  // out[row_indices[k]] += values[k] * in[0]
  void (*scatter_products)(const SparseSlice<Real>& slice, int width, const Real* in, Real* out);

  // out[i] = (values[i] - center) * factor
  void (*standardize_doubles)(const double* values, Size count, const Scaling& scaling, Real* out);
  void (*standardize_floats)(const float* values, Size count, const Scaling& scaling, Real* out);
  void (*standardize_bytes)(const std::int8_t* values, Size count, const Scaling& scaling,
                            Real* out);
  // out[i] = table[code i], for 2-bit codes that fill each byte from its lowest bits.
  void (*decode_packed_codes)(const std::uint8_t* codes, Size count, const Real* table, Real* out);
  // out[i] = values[i]^2
  void (*square_values)(const Real* values, Size count, Real* out);

  // Overwrite x with the solution y of L y = x, or of L' y = x. Column j of the lower triangular L
  // starts at lower + j * stride. A zero pivot gives y[j] = 0.
  void (*solve_lower)(const Real* lower, Size stride, Size size, int width, Real* x);
  void (*solve_lower_transposed)(const Real* lower, Size stride, Size size, Real* x);
  // A Givens rotation: (x_out, y) = (cosine * x + sine * y, cosine * y - sine * x).
  void (*apply_rotation)(const Real* x, Real* x_out, Real* y, Size count, Real cosine, Real sine);
};

// The terms of a penalized quadratic model that involve only one coordinate, as a function of its
// step d from the current point. Each member is a lane row.
struct alignas(kRowBytes) Coordinate {
  using Row = float[kLanes<float>];
  // The derivatives at d = 0 of the objective's smooth branches right and left of `breakpoint`.
  Row right_slope;
  Row left_slope;
  Row breakpoint;  // the d at which the penalty is not differentiable
  Row lower_bound;
  Row upper_bound;
  Row ridge;              // the second derivative of the penalty
  Row inverse_curvature;  // 1 / (H_jj + ridge)
  Row error_weight;       // converts a change of d into a relative KKT error
};

// The Hessian H = scale * gram + sum over pairs of (u u' - v v') of a quadratic model, and the
// state of coordinate descent on it. All lanes share `gram`; each has its own scale, u, v and d.
struct Quadratic {
  Size size;
  Size stride;            // between columns of `gram`
  const float* gram;      // null if the matrix is diagonal
  const float* diagonal;  // of `gram`
  const float* scale;
  int pair_count;
  const float* corrections;  // for each coordinate, the elements of u and v of each pair
  float* projections;        // for each pair, u'd and -v'd
  float* step;               // d
};

// The sparse factorization of the matrix that says which rows are at risk at which event times.
// RiskSets builds it, and risk_sums.hpp defines the cells and applies it.
//
// The cell array starts with one cell per event time, then kDummyCellCount dummy cells, then one
// cell per tie. Any other cells follow.
struct RiskMaps {
  // A cell of `row` after its first.
  struct ExtraCell {
    int row;
    int cell;
  };
  // A prefix sum: for k < length, cell number `cell + k * cell_stride` is the sum of the cells
  // numbered `source + m * source_stride` for m <= k.
  struct Run {
    int source;
    int source_stride;
    int cell;
    int cell_stride;
    int length;
  };
  // The event times of one stratum, for the rows of one censoring group. Time `first_time + m` has
  // competing cell number `offset + m`, for m < length.
  struct CompetingRun {
    int first_time;
    int offset;
    int length;
    int group;
  };
  // An event time with `count` > 1 events.
  struct Tie {
    int time;
    int count;
  };
  // A row that has no cell of some kind points to a dummy cell, so that loops need no branch.
  // Consecutive rows use different ones, which avoids a dependency chain through memory.
  static constexpr int kDummyCellCount = 8;
  // The prefetch distance in `extra_cells`, which ends with this many sentinels of row -1.
  static constexpr int kExtraCellLookahead = 32;

  Size row_count;
  Size time_count;
  Size cell_count;
  Size run_count;
  Size tie_count;
  const int* first_cell;         // by row
  const int* tie_cell;           // by row; null if there are no ties
  const int* last_time;          // by row: its last event time at risk, or -1
  const ExtraCell* extra_cells;  // sorted by row
  const Run* runs;
  const Tie* ties;
  Size first_tie_cell;

  // Fine-Gray. A row with a competing event stays in the subdistribution risk set at each later
  // event time of its stratum, with weight competing_scale[row] * time_scale[k], where
  // first_competing_cell + k is the cell of that time in the row's CompetingRun.
  // By row: the cell of the first such time. Null if there are no competing events.
  const int* competing_cell;
  const double* competing_scale;
  const double* time_scale;
  Size first_competing_cell;
  const CompetingRun* competing_runs;
  Size competing_run_count;
};

// The data of a partial likelihood, with row weights that sum to 1.
struct CoxRows {
  RiskMaps maps;
  const double* log_weight;  // by row: log(weight) + offset
  const double* observed;    // by row: weight times event indicator
  const double* events;      // by event time: the sum of `observed`
};

// The means over one tie of q, f q, q^2, f q^2 and f^2 q^2, which efron.hpp defines.
template <class Value>
struct TieMeans {
  Value q;
  Value fq;
  Value qq;
  Value fqq;
  Value ffqq;
};

// The terms of the Hessian at one linear predictor, in the notation of cox_loss.hpp.
template <class Real>
struct CoxPoint {
  Real* risk;             // by row: r
  Real* expected;         // by row: r times its cumulative hazard
  Real* inverse_total;    // by event time: 1 / S
  Real* hazard;           // by event time: e / S, without Efron's correction
  TieMeans<Real>* means;  // by tie
};

// The arguments of one evaluation of a partial likelihood.
template <class Real>
struct CoxPass {
  int width;
  Size reference_row;        // risks are relative to this row's
  double exponent_fraction;  // the fraction of Real's exponent range that risk totals may use
  Real* eta;
  Real* risk;                 // scratch, by row
  Real* cells;                // scratch, by cell
  bool should_differentiate;  // overwrite eta with the gradient
  Real* loss;                 // optional output, by lane, less a term that is constant in eta
  CoxPoint<Real>* point;      // optional output, for width 1; point->risk must equal `risk`
};

// `cells` is scratch for maps.cell_count * width elements.
template <class Real>
struct CoxKernels {
  // Returns false, and leaves eta unchanged, if a risk total is out of range in any lane.
  bool (*evaluate_loss)(const CoxRows& rows, const CoxPass<Real>& pass);
  // Overwrites v with H v, where H is the Hessian of the loss in eta.
  void (*apply_hessian)(const CoxRows& rows, const CoxPoint<Real>& point, int width, Real* v,
                        Real* cells);
  // Overwrites v[i] with observed[i] * (v[i] - the mean of v over the risk set of row i's event).
  void (*compute_schoenfeld_residuals)(const CoxRows& rows, const CoxPoint<Real>& point, int width,
                                       Real* v, Real* cells);
  // Sets cells[t] to the hazard at event time t times the mean of v over its risk set. Width is 1.
  void (*compute_hazard_weighted_means)(const CoxRows& rows, const CoxPoint<Real>& point,
                                        const Real* v, Real* cells);
};

struct Kernels {
  const char* name;
  AlgebraKernels<float> algebra32;
  AlgebraKernels<double> algebra64;
  CoxKernels<float> cox32;
  CoxKernels<double> cox64;
  // Minimizes the model over each coordinate in [begin, end) in turn. Raises each lane of
  // `max_error` to the maximum of error_weight * |change of d|.
  void (*sweep_coordinates)(const Quadratic& model, const Coordinate* coordinates, Size begin,
                            Size end, float* max_error);
};

}  // namespace fcr::simd
