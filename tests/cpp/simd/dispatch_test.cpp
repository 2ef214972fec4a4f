#include "simd/dispatch.hpp"

#include <doctest/doctest.h>

#include <stdexcept>

namespace fcr::tests {
namespace {

TEST_CASE("select_instruction_set accepts exactly the supported names") {
  const std::string initial_name = simd::get_kernels().name;
  CHECK(simd::get_instruction_sets().back() == "baseline");
  for (const std::string& name : simd::get_instruction_sets()) {
    simd::select_instruction_set(name);
    CHECK(simd::get_kernels().name == name);
  }
  simd::select_instruction_set(initial_name);
  CHECK_THROWS_WITH_AS(simd::select_instruction_set("mmx"),
                       "Instruction set 'mmx' is not supported on this CPU.",
                       std::invalid_argument);
  CHECK(simd::get_kernels().name == initial_name);
}

}  // namespace
}  // namespace fcr::tests
