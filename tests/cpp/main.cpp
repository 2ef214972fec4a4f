// Runs every test once for each instruction set that this CPU supports.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>

#include "simd/dispatch.hpp"

int main(int argc, char** argv) {
  for (const std::string& instruction_set : fcr::simd::get_instruction_sets()) {
    std::cout << "Instruction set: " << instruction_set << '\n';
    fcr::simd::select_instruction_set(instruction_set);
    if (const int status = doctest::Context(argc, argv).run(); status != 0) return status;
  }
  return 0;
}
