#include "simd/dispatch.hpp"

#include <stdexcept>

namespace fcr::simd {

// Each is defined by one compilation of kernels.cpp.
extern const Kernels baseline;
extern const Kernels avx2;
extern const Kernels avx512;

namespace {

// Fastest first.
std::vector<const Kernels*> find_supported_kernels() {
  std::vector<const Kernels*> supported;
#ifdef FASTCENSREG_X86
  __builtin_cpu_init();
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  if (has_avx2 && has_avx512) supported.push_back(&avx512);
  if (has_avx2) supported.push_back(&avx2);
#endif
  supported.push_back(&baseline);
  return supported;
}

const Kernels* selected_kernels = find_supported_kernels().front();

}  // namespace

std::vector<std::string> get_instruction_sets() {
  std::vector<std::string> names;
  for (const Kernels* kernels : find_supported_kernels()) names.emplace_back(kernels->name);
  return names;
}

void select_instruction_set(const std::string& name) {
  for (const Kernels* kernels : find_supported_kernels()) {
    if (name == kernels->name) {
      selected_kernels = kernels;
      return;
    }
  }
  throw std::invalid_argument("Instruction set '" + name + "' is not supported on this CPU.");
}

const Kernels& get_kernels() { return *selected_kernels; }

}  // namespace fcr::simd
