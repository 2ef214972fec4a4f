#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <vector>

#include "simd/dispatch.hpp"

namespace fcr::tests {
namespace {

// Two rows of weight 1/2 are at risk at one time, where row 0 has an event. With eta = (0, x), the
// loss is log((1 + exp(x)) / 2) / 2, and its derivative in x is 1 / (2 + 2 exp(-x)).
template <class Real>
struct TwoRowProblem {
  static constexpr int kWidth = simd::kLanes<Real>;
  static constexpr int kCellCount = 1 + simd::RiskMaps::kDummyCellCount;

  alignas(simd::kRowBytes) Real eta[2 * kWidth] = {};
  alignas(simd::kRowBytes) Real loss[kWidth] = {};
  Real* x = eta + kWidth;

  // Overwrites `eta` with the gradient.
  bool evaluate_loss() {
    const int time_indices[] = {0, 0};
    const simd::RiskMaps::Run run{0, 1, 0, 1, 1};
    const std::vector<simd::RiskMaps::ExtraCell> sentinels(simd::RiskMaps::kExtraCellLookahead,
                                                           {-1, 0});
    simd::RiskMaps maps{};
    maps.row_count = 2;
    maps.time_count = 1;
    maps.cell_count = kCellCount;
    maps.run_count = 1;
    maps.first_cell = time_indices;
    maps.last_time = time_indices;
    maps.extra_cells = sentinels.data();
    maps.runs = &run;

    const double log_weight[] = {std::log(0.5), std::log(0.5)};
    const double observed[] = {0.5, 0};
    const double events[] = {0.5};
    alignas(simd::kRowBytes) Real risk[2 * kWidth];
    alignas(simd::kRowBytes) Real cells[kCellCount * kWidth];
    const simd::CoxPass<Real> pass{.width = kWidth,
                                   .reference_row = 0,
                                   .exponent_fraction = 0.7,
                                   .eta = eta,
                                   .risk = risk,
                                   .cells = cells,
                                   .should_differentiate = true,
                                   .loss = loss,
                                   .point = nullptr};
    return simd::get_cox_kernels<Real>().evaluate_loss({maps, log_weight, observed, events}, pass);
  }
};

TEST_CASE_TEMPLATE("evaluate_loss matches the logistic closed form in each lane", Real, float,
                   double) {
  constexpr double kTolerance = 8 * std::numeric_limits<Real>::epsilon();
  const auto get_argument = [](int lane) { return 3.25 * (lane - simd::kLanes<Real> / 2); };
  TwoRowProblem<Real> problem;
  for (int lane = 0; lane < problem.kWidth; ++lane) problem.x[lane] = get_argument(lane);
  REQUIRE(problem.evaluate_loss());
  for (int lane = 0; lane < problem.kWidth; ++lane) {
    const double x = get_argument(lane);
    CAPTURE(x);
    const double expected_loss = std::log((1 + std::exp(x)) / 2) / 2;
    const double expected_derivative = 1 / (2 + 2 * std::exp(-x));
    CHECK(std::abs(problem.loss[lane] - expected_loss) <= kTolerance * (1 + std::abs(x)));
    CHECK(std::abs(problem.x[lane] / expected_derivative - 1) <= kTolerance);
  }
}

TEST_CASE_TEMPLATE("evaluate_loss leaves eta unchanged if one lane overflows", Real, float,
                   double) {
  TwoRowProblem<Real> problem;
  problem.x[0] = 1;
  problem.x[3] = 1000;
  CHECK_FALSE(problem.evaluate_loss());
  CHECK(problem.x[0] == 1);
  CHECK(problem.x[3] == 1000);
}

}  // namespace
}  // namespace fcr::tests
