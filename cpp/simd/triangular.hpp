#pragma once

// The kernels of a Cholesky factor: blocked triangular solves, and Givens rotations.

#include "simd/dense_products.hpp"

namespace fcr::simd {
namespace {

// A panel of this many columns is solved by substitution, and coupled to the rows below it by one
// tile product.
constexpr Size kPanelWidth = 6;

// A zero pivot marks an aliased column, whose element of the solution is 0.
template <class Real>
[[gnu::always_inline]] inline Real invert_pivot(Real pivot) {
  return pivot == 0 ? 0 : 1 / pivot;
}

template <class Value, class Real>
void solve_lower_as(const Real* lower, Size stride, Size size, Value* x) {
  constexpr int kWidth = kValueWidth<Value, Real>;
  for (Size begin = 0; begin < size; begin += kPanelWidth) {
    const Size end = select_min(begin + kPanelWidth, size);
    const Real* subcolumns[kPanelWidth];
    Value negated_x[kPanelWidth];
    for (Size j = begin; j < end; ++j) {
      const Real* column = lower + j * stride;
      x[j] = x[j] * invert_pivot(column[j]);
      negated_x[j - begin] = Value(0) - x[j];
      for (Size i = j + 1; i < end; ++i) x[i] += negated_x[j - begin] * column[i];
      subcolumns[j - begin] = column + end;
    }
    const Tile<Real> below_panel{subcolumns, end - begin, size - end};
    accumulate_combination(below_panel, kWidth, reinterpret_cast<Real*>(negated_x),
                           reinterpret_cast<Real*>(x + end), kWidth);
  }
}

template <class Real>
void solve_lower(const Real* lower, Size stride, Size size, int width, Real* x) {
  if (width == 1) {
    solve_lower_as(lower, stride, size, x);
  } else {
    solve_lower_as(lower, stride, size, cast_to_rows(x));
  }
}

template <class Real>
void solve_lower_transposed(const Real* lower, Size stride, Size size, Real* x) {
  for (Size end = size; end > 0; end -= kPanelWidth) {
    const Size begin = select_max<Size>(end - kPanelWidth, 0);
    const Real* subcolumns[kPanelWidth];
    Real solved_terms[kPanelWidth] = {};
    for (Size j = begin; j < end; ++j) subcolumns[j - begin] = lower + j * stride + end;
    const Tile<Real> below_panel{subcolumns, end - begin, size - end};
    accumulate_dot_products(below_panel, 1, x + end, solved_terms);
    for (Size j = end; j-- > begin;) {
      const Real* column = lower + j * stride;
      Real residual = x[j] - solved_terms[j - begin];
      for (Size i = end - 1; i > j; --i) residual -= column[i] * x[i];
      x[j] = residual * invert_pivot(column[j]);
    }
  }
}

template <class Real>
void apply_rotation(const Real* x, Real* x_out, Real* y, Size count, Real cosine, Real sine) {
#pragma omp simd
  for (Size i = 0; i < count; ++i) {
    x_out[i] = cosine * x[i] + sine * y[i];
    y[i] = cosine * y[i] - sine * x[i];
  }
}

}  // namespace
}  // namespace fcr::simd
