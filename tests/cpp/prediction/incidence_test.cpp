#include "prediction/incidence.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

ProportionalCurves make_cause_curves(const Vector& times, const Vector& cumulative_hazard) {
  return ProportionalCurves({times, cumulative_hazard.array().log(), IntVector{{0, 2}},
                             Vector::Constant(1, 3), Vector::Zero(1)});
}

TEST_CASE("cumulative incidences match a hand computation with a tied event time") {
  // With the relative risks 2 and 1, the first cause has the hazards 0.2 and 0.4 at the times 1 and
  // 2. The second has 0.1 and 0.3 at the times 2 and 3.
  const ProportionalCurves first = make_cause_curves(Vector{{1, 2}}, Vector{{0.1, 0.3}});
  const ProportionalCurves second = make_cause_curves(Vector{{2, 3}}, Vector{{0.1, 0.4}});
  const CauseCurves causes[] = {{first, {Vector::Constant(2, std::log(2)), IntVector::Zero(2)}},
                                {second, {Vector::Zero(2), IntVector::Zero(2)}}};
  const RowMajorMatrix times{{3, 0.5, 2, 1}};
  const RowMajorMatrix landmark_times = Vector{{-kInfinity, 1}};
  // The conditional probabilities of an event at each time, and the survival after the first.
  const double p1 = 1 - std::exp(-0.2);
  const double p2 = 1 - std::exp(-0.5);
  const double p3 = 1 - std::exp(-0.3);
  const double s1 = 1 - p1;

  RowMajorMatrix incidences(2, 4);
  compute_incidences(causes, 0, times, landmark_times, incidences);
  const double first_total = p1 + s1 * 0.8 * p2;
  check_close(incidences, Matrix{{first_total, 0, first_total, p1}, {0.8 * p2, 0, 0.8 * p2, 0}},
              1e-14);

  compute_incidences(causes, 1, times, landmark_times, incidences);
  const double second_total = 0.2 * p2 + (1 - p2) * p3;
  check_close(incidences,
              Matrix{{s1 * second_total, 0, s1 * 0.2 * p2, 0}, {second_total, 0, 0.2 * p2, 0}},
              1e-14);
}

}  // namespace
}  // namespace fcr::tests
