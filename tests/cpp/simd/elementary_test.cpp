// These templates are compiled here for the baseline instruction set. cox_kernels_test.cpp covers
// their use in the others.

#include "simd/elementary.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <vector>

namespace fcr::tests {
namespace {

// It is odd, so that exponentiate_values has a remainder after the last whole pack.
constexpr int kGridSize = 2001;

// Evenly spaced points in [-limit, limit].
template <class Real>
std::vector<Real> make_symmetric_grid(double limit) {
  std::vector<Real> grid(kGridSize);
  for (int i = 0; i < kGridSize; ++i) grid[i] = limit * (2.0 * i / (kGridSize - 1) - 1);
  return grid;
}

template <class Real>
void check_relative_error(Real actual, long double expected) {
  constexpr Real kTolerance = 4 * std::numeric_limits<Real>::epsilon();
  REQUIRE(std::abs(actual - expected) <= kTolerance * std::abs(expected));
}

TEST_CASE_TEMPLATE("exponentiate_values matches std::exp", Real, float, double) {
  for (const double limit : {1e-3, 1.0, simd::kMaxExpArgument<Real>}) {
    const std::vector<Real> arguments = make_symmetric_grid<Real>(limit);
    std::vector<Real> results = arguments;
    simd::exponentiate_values(results.data(), kGridSize);
    for (int i = 0; i < kGridSize; ++i) {
      CAPTURE(arguments[i]);
      check_relative_error(results[i], std::exp(static_cast<long double>(arguments[i])));
    }
  }
}

TEST_CASE_TEMPLATE("exponentiate_values clamps infinities and propagates NaN", Real, float,
                   double) {
  using Limits = std::numeric_limits<Real>;
  Real values[] = {-Limits::infinity(), Limits::infinity(), Limits::quiet_NaN()};
  simd::exponentiate_values(values, 3);
  const long double max_argument = static_cast<Real>(simd::kMaxExpArgument<Real>);
  check_relative_error(values[0], std::exp(-max_argument));
  check_relative_error(values[1], std::exp(max_argument));
  CHECK(std::isnormal(values[0]));
  CHECK(std::isnan(values[2]));
}

TEST_CASE_TEMPLATE("compute_pack_log matches std::log", Real, float, double) {
  for (const double limit : {1e-3, 1.0, simd::kMaxExpArgument<Real>}) {
    for (const Real exponent : make_symmetric_grid<Real>(limit)) {
      const Real x = std::exp(exponent);
      CAPTURE(x);
      const Real result = simd::compute_pack_log<Real>(simd::broadcast_value(x))[0];
      check_relative_error(result, std::log(static_cast<long double>(x)));
    }
  }
}

}  // namespace
}  // namespace fcr::tests
