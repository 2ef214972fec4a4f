#include "prediction/incidence_integrator.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

IncidenceIntegrator::State integrate_stepwise(const Matrix& increments, const Vector& measure,
                                              const double* risks, int begin_step, int end_step) {
  IncidenceIntegrator::State state{end_step};
  for (int k = begin_step; k < end_step; ++k) {
    const double hazard = risks[0] * increments(0, k) + risks[1] * increments(1, k);
    state.integral += measure[k] * state.survival * -std::expm1(-hazard) / hazard;
    state.survival *= std::exp(-hazard);
  }
  return state;
}

TEST_CASE("IncidenceIntegrator matches the stepwise sum over wide ranges of risk") {
  constexpr int kStepCount = 5003;
  // Each step belongs to one cause, and the second cause becomes more frequent with time.
  const Matrix uniform = (make_random_matrix(kStepCount, 2, 2).array() + 1) / 2;
  Matrix increments = Matrix::Zero(2, kStepCount);
  for (int k = 0; k < kStepCount; ++k) {
    const int cause = uniform(k, 0) * kStepCount < k ? 1 : 0;
    increments(cause, k) = (1 + uniform(k, 1)) / kStepCount;
  }
  const Vector measure = increments.row(0).transpose();
  const IncidenceIntegrator integrator(increments, measure);
  for (const double scale : {1e-6, 0.01, 1.0, 30.0, 1e5}) {
    for (const int begin_step : {0, 37}) {
      CAPTURE(scale);
      CAPTURE(begin_step);
      const double risks[] = {scale, 3 * scale};
      IncidenceIntegrator::State state{begin_step};
      for (const int end_step : {begin_step, 100, 2049, kStepCount}) {
        integrator.advance_state(state, risks, end_step);
        const auto expected = integrate_stepwise(increments, measure, risks, begin_step, end_step);
        CHECK(risks[0] * std::abs(state.integral - expected.integral) < 1e-7);
        CHECK(std::abs(state.survival - expected.survival) < 1e-12);
      }
    }
  }
}

TEST_CASE("IncidenceIntegrator sums the measure where the hazard is 0") {
  const IncidenceIntegrator integrator(Matrix::Zero(1, 5), Vector{{1, 2, 4, 8, 16}});
  const double risk = 1;
  IncidenceIntegrator::State state{1};
  integrator.advance_state(state, &risk, 5);
  CHECK(state.integral == 30);
  CHECK(state.survival == 1);
}

}  // namespace
}  // namespace fcr::tests
