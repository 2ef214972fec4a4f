#pragma once

// Run-time selection of the kernels' instruction set.

#include <string>
#include <type_traits>
#include <vector>

#include "simd/extended_double.hpp"
#include "simd/kernels.hpp"

namespace fcr::simd {

// The instruction sets that this CPU supports. The first is the fastest, and the default.
std::vector<std::string> get_instruction_sets();

// Not thread-safe: call it only while no Job runs. Throws if `name` is not supported.
void select_instruction_set(const std::string& name);

const Kernels& get_kernels();

// These support width 1 only.
extern const CoxKernels<ExtendedDouble> kExtendedCoxKernels;

template <class Real>
const AlgebraKernels<Real>& get_algebra_kernels() {
  if constexpr (std::is_same_v<Real, float>) {
    return get_kernels().algebra32;
  } else {
    return get_kernels().algebra64;
  }
}

template <class Real>
const CoxKernels<Real>& get_cox_kernels() {
  if constexpr (std::is_same_v<Real, float>) {
    return get_kernels().cox32;
  } else if constexpr (std::is_same_v<Real, double>) {
    return get_kernels().cox64;
  } else {
    return kExtendedCoxKernels;
  }
}

}  // namespace fcr::simd
