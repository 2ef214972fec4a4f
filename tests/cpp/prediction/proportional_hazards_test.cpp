#include "prediction/proportional_hazards.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

// Stratum 0 has H0 = 0.1, 0.3 and 0.7 at the times 1, 2 and 4, and the tail rate 0.5 after the time
// 5. Stratum 1 has H0 = 1 at the time 3, and the tail rate 1 after it.
ProportionalCurves make_two_stratum_curves() {
  return ProportionalCurves({.times = Vector{{1, 2, 4, 3}},
                             .log_cumulative_hazard = Vector{{0.1, 0.3, 0.7, 1}}.array().log(),
                             .stratum_starts = IntVector{{0, 3, 4}},
                             .follow_up_end = Vector{{5, 3}},
                             .log_tail_rate = Vector{{std::log(0.5), 0}}});
}

// The relative risks are 1 and 2 in stratum 0, and 1 in stratum 1.
Subjects make_three_subjects(Extrapolation extrapolation) {
  return {Vector{{0, std::log(2), 0}}, IntVector{{0, 0, 1}}, extrapolation};
}

TEST_CASE("proportional cumulative hazards match a hand computation") {
  const ProportionalCurves curves = make_two_stratum_curves();
  const RowMajorMatrix times{{0.5, 2, 3, 7}};
  RowMajorMatrix hazards(3, 4);
  SUBCASE("constant after follow-up") {
    curves.compute_cumulative_hazards(make_three_subjects(Extrapolation::kLevel), times, hazards);
    check_close(hazards, Matrix{{0, 0.3, 0.3, 0.7}, {0, 0.6, 0.6, 1.4}, {0, 0, 1, 1}}, 1e-15);
  }
  SUBCASE("with a constant hazard rate after follow-up") {
    curves.compute_cumulative_hazards(make_three_subjects(Extrapolation::kHazard), times, hazards);
    check_close(hazards, Matrix{{0, 0.3, 0.3, 1.7}, {0, 0.6, 0.6, 3.4}, {0, 0, 1, 5}}, 1e-15);
  }
  SUBCASE("with times for each subject") {
    const RowMajorMatrix subject_times{{1, 1, 1, 2}, {4, 2, 1, 0}, {3, 2, 3, 2}};
    curves.compute_cumulative_hazards(make_three_subjects(Extrapolation::kLevel), subject_times,
                                      hazards);
    check_close(hazards, Matrix{{0.1, 0.1, 0.1, 0.3}, {1.4, 0.6, 0.2, 0}, {1, 0, 1, 0}}, 1e-15);
  }
  SUBCASE("conditional on a landmark time") {
    curves.compute_conditional_hazards(make_three_subjects(Extrapolation::kLevel), times,
                                       RowMajorMatrix{{1}, {2}, {3}}, hazards);
    check_close(hazards, Matrix{{0, 0.2, 0.2, 0.6}, {0, 0, 0, 0.8}, {0, 0, 0, 0}}, 1e-15);
  }
}

TEST_CASE("proportional cumulative hazards are accurate where their factors overflow") {
  const ProportionalCurves curves({Vector{{1, 2}}, Vector{{-900, 0}}, IntVector{{0, 2}},
                                   Vector::Constant(1, 2), Vector::Zero(1)});
  RowMajorMatrix hazards(1, 2);
  curves.compute_cumulative_hazards({Vector::Constant(1, 901), IntVector::Zero(1)},
                                    RowMajorMatrix{{0, 1}}, hazards);
  check_close(hazards, Matrix{{0, std::exp(1)}}, 1e-15);
}

TEST_CASE("proportional quantiles invert the cumulative hazard") {
  const ProportionalCurves curves = make_two_stratum_curves();
  const Vector levels{{1 - std::exp(-0.15), 1 - std::exp(-1.2)}};
  const RowMajorMatrix no_landmark = RowMajorMatrix::Constant(1, 1, -kInfinity);
  const RowMajorMatrix landmark_times{{2}, {2}, {4}};
  RowMajorMatrix quantiles(3, 2);
  curves.compute_quantiles(make_three_subjects(Extrapolation::kHazard), levels, no_landmark,
                           quantiles);
  check_close(quantiles, Matrix{{2, 6}, {1, 4}, {3, 3.2}}, 1e-14);
  curves.compute_quantiles(make_three_subjects(Extrapolation::kHazard), levels, landmark_times,
                           quantiles);
  check_close(quantiles, Matrix{{4, 6.6}, {4, 5.4}, {4.15, 5.2}}, 1e-14);
  curves.compute_quantiles(make_three_subjects(Extrapolation::kLevel), levels, no_landmark,
                           quantiles);
  CHECK(quantiles == RowMajorMatrix{{2, kInfinity}, {1, 4}, {3, kInfinity}});
}

TEST_CASE("proportional restricted means equal the area under the conditional survival curve") {
  const ProportionalCurves curves = make_two_stratum_curves();
  const RowMajorMatrix landmark_time = RowMajorMatrix::Constant(1, 1, 1.5);
  const RowMajorMatrix horizon = RowMajorMatrix::Constant(1, 1, 7);
  const Vector level_means{{2 + 2 * std::exp(-0.2) + 3 * std::exp(-0.6),
                            2 + 2 * std::exp(-0.4) + 3 * std::exp(-1.2), 3 + 4 * std::exp(-1)}};
  check_close(curves.compute_restricted_means(make_three_subjects(Extrapolation::kLevel),
                                              landmark_time, horizon),
              level_means, 1e-14);
  const Vector hazard_means{{2 + 2 * std::exp(-0.2) + std::exp(-0.6) * (3 - 2 * std::exp(-1)),
                             2 + 2 * std::exp(-0.4) + std::exp(-1.2) * (2 - std::exp(-2)),
                             3 + std::exp(-1) * (1 - std::exp(-4))}};
  check_close(curves.compute_restricted_means(make_three_subjects(Extrapolation::kHazard),
                                              landmark_time, horizon),
              hazard_means, 1e-14);
}

}  // namespace
}  // namespace fcr::tests
