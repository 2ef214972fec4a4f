// Compiled once for each instruction set. FASTCENSREG_BUILD is the name of the resulting table.
//
// Everything else has internal linkage, and no library template is used. Otherwise the linker would
// keep one copy of each shared inline function, possibly one with instructions that the CPU lacks.

#include "simd/kernels.hpp"

#include "simd/conversions.hpp"
#include "simd/cox_kernels.hpp"
#include "simd/dense_products.hpp"
#include "simd/sparse_products.hpp"
#include "simd/sweep.hpp"
#include "simd/triangular.hpp"

namespace fcr::simd {
namespace {

template <class Real>
constexpr AlgebraKernels<Real> kAlgebraKernels{
    .accumulate_dot_products = accumulate_dot_products<Real>,
    .accumulate_combination = accumulate_combination<Real>,
    .gather_sums = gather_sums<Real>,
    .scatter_products = scatter_products<Real>,
    .standardize_doubles = standardize_reals<double, Real>,
    .standardize_floats = standardize_reals<float, Real>,
    .standardize_bytes = standardize_bytes<Real>,
    .decode_packed_codes = decode_packed_codes<Real>,
    .square_values = square_values<Real>,
    .solve_lower = solve_lower<Real>,
    .solve_lower_transposed = solve_lower_transposed<Real>,
    .apply_rotation = apply_rotation<Real>,
};

}  // namespace

extern const Kernels FASTCENSREG_BUILD;
constinit const Kernels FASTCENSREG_BUILD{
    .name = FASTCENSREG_BUILD_NAME,
    .algebra32 = kAlgebraKernels<float>,
    .algebra64 = kAlgebraKernels<double>,
    .cox32 = kCoxKernels<float>,
    .cox64 = kCoxKernels<double>,
    .sweep_coordinates = sweep_coordinates,
};

}  // namespace fcr::simd
