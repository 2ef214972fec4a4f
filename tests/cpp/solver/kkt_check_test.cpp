#include "solver/fixtures.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("update_kkt_errors gives the largest violation over l1, and lists the violators") {
  const RegressionProblem problem(40, 12);
  const auto penalty = make_mixed_penalty(12);
  const SolverContext context{problem.make_objective(penalty), {1e-6, 100}};
  const std::vector<Lambda> lambdas = make_lambda_grid(0.9, 0.8, 3, 0.5);
  PathSegment segment = make_full_segment(context, lambdas);
  const Coefficients coef{{0, 2, 5}, Vector{{0.4, -0.3, 0.1}}};
  for (int lane = 0; lane < 3; ++lane) segment.set_coefficients(lane, coef);
  certify_working_set(segment);

  const Vector dense = densify_coefficients(coef, 12);
  for (int lane = 0; lane < 3; ++lane) {
    const double expected = compute_reference_kkt_error(problem, *penalty, lambdas[lane], dense);
    CHECK(std::abs(segment.kkt.error[lane] - expected) < 1e-12);
  }
  const Vector gradient = problem.compute_gradient(dense);
  std::vector<int> expected_violators;
  for (int j = 0; j < 12; ++j) {
    const double violation = compute_reference_violation(*penalty, j, lambdas[2], dense, gradient);
    if (dense[j] == 0 && violation > 0) expected_violators.push_back(j);
  }
  std::vector<int> violators;
  for (const auto& violator : segment.kkt.violators) violators.push_back(violator.block);
  CHECK_FALSE(violators.empty());
  CHECK(violators == expected_violators);
}

TEST_CASE("The KKT error is relative to the ridge gradient where l1 = 0, and keeps NaN") {
  const RegressionProblem problem(40, 5);
  const SolverContext context{problem.make_objective(make_uniform_penalty(5)), {1e-6, 100}};
  PathSegment segment = make_full_segment(context, {{0, 0.25}, {1, 0}});
  segment.set_coefficients(0, {{1}, Vector::Constant(1, 0.2)});
  segment.gradient.setZero();
  segment.gradient(0, 1) = -0.07;
  segment.gradient(1, 4) = kNaN;
  update_kkt_errors(segment);
  // The ridge gradient is 2 * 0.25 * 0.2 = 0.1.
  CHECK(segment.kkt.error[0] == doctest::Approx(0.3));
  CHECK(std::isnan(segment.kkt.error[1]));
  CHECK(segment.find_unconverged_lanes()[1]);
}

}  // namespace
}  // namespace fcr::tests
