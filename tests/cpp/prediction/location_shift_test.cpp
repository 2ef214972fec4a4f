#include "prediction/location_shift.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

// The errors -1, 0 and 2 have the probabilities 0.25, 0.25 and 0.5. Follow-up ends at the time 11.
LocationShiftCurves make_three_atom_curves(bool is_log_time) {
  return {Vector{{-1, 0, 2}}, Vector{{1, 0.75, 0.5, 0}}, 0, is_log_time, 11};
}

Subjects make_one_subject(double eta, Extrapolation extrapolation = Extrapolation::kUnspecified) {
  return {Vector::Constant(1, eta), IntVector::Zero(1), extrapolation};
}

RowMajorMatrix make_single_time(double time) { return RowMajorMatrix::Constant(1, 1, time); }

TEST_CASE("location-shift survival is that of the errors, shifted by the linear predictor") {
  const LocationShiftCurves curves = make_three_atom_curves(false);
  const RowMajorMatrix times{{8, 9, 10.5, 12}};
  RowMajorMatrix hazards(1, 4);
  curves.compute_cumulative_hazards(make_one_subject(10), times, hazards);
  check_close((-hazards).array().exp(), Matrix{{1, 0.75, 0.5, 0}}, 1e-15);
  curves.compute_cumulative_hazards(make_one_subject(10, Extrapolation::kLevel), times, hazards);
  check_close((-hazards).array().exp(), Matrix{{1, 0.75, 0.5, 0.5}}, 1e-15);
  CHECK_MESSAGE(curves.compute_survival(0.1 + 0.2, 0.3) == 0.5, "a step up to rounding error");
}

TEST_CASE("location-shift quantiles are the shifted atoms") {
  const Vector levels{{0.1, 0.5, 0.6}};
  RowMajorMatrix quantiles(1, 3);
  make_three_atom_curves(true).compute_quantiles(make_one_subject(1), levels,
                                                 make_single_time(-kInfinity), quantiles);
  check_close(quantiles, Matrix{{1, std::exp(1), std::exp(3)}}, 1e-15);
  make_three_atom_curves(false).compute_quantiles(make_one_subject(10, Extrapolation::kLevel),
                                                  levels, make_single_time(-kInfinity), quantiles);
  CHECK(quantiles == RowMajorMatrix{{9, 10, kInfinity}});
}

TEST_CASE("location-shift restricted means match a hand computation on both time scales") {
  // In both cases the landmark time excludes the first atom, and the horizon truncates the last.
  const Vector linear_mean = make_three_atom_curves(false).compute_restricted_means(
      make_one_subject(10), make_single_time(9.5), make_single_time(11));
  CHECK(std::abs(linear_mean[0] - (10 + 2 * 11) / 3.0) < 1e-14);
  const Vector log_mean = make_three_atom_curves(true).compute_restricted_means(
      make_one_subject(1), make_single_time(2), make_single_time(5));
  CHECK(std::abs(log_mean[0] - (std::exp(1) + 2 * 5) / 3) < 1e-14);
}

TEST_CASE("a subject with survival 0 at its landmark time has the event at that time") {
  const LocationShiftCurves curves = make_three_atom_curves(false);
  const Subjects subject = make_one_subject(0);
  RowMajorMatrix result(1, 2);
  curves.compute_conditional_hazards(subject, RowMajorMatrix{{5, 6}}, make_single_time(5), result);
  CHECK(result == RowMajorMatrix{{0, kInfinity}});
  curves.compute_quantiles(subject, Vector{{0.1, 0.9}}, make_single_time(5), result);
  CHECK(result == RowMajorMatrix{{5, 5}});
  CHECK(curves.compute_restricted_means(subject, make_single_time(5), make_single_time(8))[0] == 5);
}

}  // namespace
}  // namespace fcr::tests
