#pragma once

#include "simd/dispatch.hpp"

namespace fcr {

// out[i] = (values[i] - center) * factor, by the kernel for the storage type Value.
template <class Value, class Real>
void standardize_values(const Value* values, simd::Size count, const simd::Scaling& scaling,
                        Real* out) {
  const auto& kernels = simd::get_algebra_kernels<Real>();
  if constexpr (std::is_same_v<Value, double>) {
    kernels.standardize_doubles(values, count, scaling, out);
  } else if constexpr (std::is_same_v<Value, float>) {
    kernels.standardize_floats(values, count, scaling, out);
  } else {
    kernels.standardize_bytes(values, count, scaling, out);
  }
}

}  // namespace fcr
