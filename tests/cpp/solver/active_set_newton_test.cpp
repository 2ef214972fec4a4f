#include "solver/active_set_newton.hpp"

#include "solver/fixtures.hpp"
#include "solver/path_extrapolator.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("ActiveSetNewtonSolver converges on collinear columns with each Hessian model") {
  const RegressionProblem problem(50, 30, 3);
  const auto penalty = make_mixed_penalty(30);
  SolverOptions options{1e-9, 1000};
  bool expects_rebuilds = true;
  SUBCASE("Cholesky") {}
  SUBCASE("Woodbury") {
    options.cost_model.min_column_limit = 0;
    options.cost_model.max_column_limit = 0;
  }
  SUBCASE("diagonal") {
    options.cost_model.min_column_limit = 0;
    options.cost_model.max_column_limit = 0;
    options.cost_model.max_woodbury_rows = 0;
    expects_rebuilds = false;
  }
  SolverContext context{problem.make_objective(penalty), options};
  const Lambda lambda{0.005, 0.002};
  PathSegment segment = make_full_segment(context, {lambda});
  ActiveSetNewtonSolver solver(context);
  // Each reference point gains a few digits.
  for (int pass = 0; pass < 5; ++pass) {
    solver.set_reference_point(segment, 0, true);
    solver.solve_lane(0, options.tol, options.max_iter);
    segment.set_coefficients(0, solver.get_coefficients());
  }
  const Vector coef = segment.coef.row(0).transpose();
  CHECK(compute_reference_kkt_error(problem, *penalty, lambda, coef) < 1.01e-9);
  CHECK((context.statistics.rebuild_count > 0) == expects_rebuilds);
}

TEST_CASE("ActiveSetNewtonSolver accepts only a warm start that lowers the objective") {
  const RegressionProblem problem(50, 10);
  SolverContext context{problem.make_objective(make_uniform_penalty(10)), {1e-6, 100}};
  const PathSegment segment = make_full_segment(context, {{10, 0}, {0.01, 0}});
  const Coefficients start{{0}, problem.solve_ridge({0}, 0)};
  ActiveSetNewtonSolver solver(context);
  solver.set_reference_point(segment, 0, false);
  solver.try_warm_start(start, 0);
  solver.try_warm_start({{0}, -start.values}, 1);
  CHECK(solver.get_coefficients().columns.empty());
  solver.try_warm_start(start, 1);
  check_close(solver.get_coefficients().values, start.values, 0);
}

TEST_CASE("PathExtrapolator is exact for a parabola, and stops at a breakpoint") {
  const RegressionProblem problem(20, 5);
  const SolverContext context{problem.make_objective(make_uniform_penalty(5)), {1e-6, 100}};
  PathSegment segment = make_full_segment(context, {{5, 0}, {4, 0}, {3, 0}, {1, 0}});
  PathExtrapolator extrapolator;
  for (int lane = 0; lane < 3; ++lane) {
    const double l1 = segment.lambdas.l1[lane];
    segment.set_coefficients(lane, {{1, 3}, Vector{{30 - l1 * l1, l1 - 2}}});
    extrapolator.add_solution(segment, lane);
  }
  CHECK_FALSE(extrapolator.is_predictable(segment, 2));
  REQUIRE(extrapolator.is_predictable(segment, 3));
  check_close(extrapolator.predict_solution(segment, 3).values, Vector{{29, 0}}, 1e-15);
}

}  // namespace
}  // namespace fcr::tests
