#include "simd/extended_double.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace fcr::tests {
namespace {

using simd::ExtendedDouble;

void check_log_equals(ExtendedDouble x, double expected) {
  CHECK(std::abs(compute_log(x) - expected) <= 1e-15 * (1 + std::abs(expected)));
}

TEST_CASE("ExtendedDouble arithmetic equals float64 arithmetic within its range") {
  for (const double a : {0.0, -2.5, 1e-120, 3e130}) {
    for (const double b : {0.3, -7e100, 1e-150}) {
      const ExtendedDouble x = a;
      const ExtendedDouble y = b;
      CHECK(static_cast<double>(x + y) == a + b);
      CHECK(static_cast<double>(x - y) == a - b);
      CHECK(static_cast<double>(x * y) == a * b);
      CHECK(static_cast<double>(x / y) == a / b);
      CHECK((x < y) == (a < b));
    }
  }
}

TEST_CASE("ExtendedDouble represents exponentials beyond the range of float64") {
  const ExtendedDouble large = ExtendedDouble::compute_exp(5000);
  const ExtendedDouble small = ExtendedDouble::compute_exp(-3000);
  check_log_equals(large * small, 2000);
  check_log_equals(large / small, 8000);
  check_log_equals(large + small, 5000);
  check_log_equals(small + small, -3000 + std::log(2.0));
  check_log_equals(small + 0.0, -3000);
  CHECK((small > 0.0));
  CHECK((small < large));
  CHECK(std::isinf(static_cast<double>(large)));
  CHECK(static_cast<double>(small) == 0);
}

}  // namespace
}  // namespace fcr::tests
