#include "solver/subspace_newton.hpp"

#include "solver/fixtures.hpp"

namespace fcr::tests {
namespace {

Vector take_subspace_steps(const RegressionProblem& problem, std::shared_ptr<const Penalty> penalty,
                           Lambda lambda, Vector coef, int step_count) {
  const SolverContext context{problem.make_objective(std::move(penalty)), {1e-6, 1}};
  PathSegment segment = make_full_segment(context, {lambda});
  segment.set_coefficients(0, {make_index_range(coef.size()), coef});
  for (int step = 0; step < step_count; ++step) {
    coef = compute_subspace_newton_step(segment, 0, problem.compute_hessian(),
                                        problem.compute_gradient(coef), coef, {});
  }
  return coef;
}

TEST_CASE("Subspace Newton steps converge for groups of nearly collinear columns") {
  const RegressionProblem problem(60, 10, 5);
  const auto penalty = make_uniform_penalty(10, 2, 5);
  const Lambda lambda{0.002, 0.001};
  const Vector start = problem.solve_ridge(make_index_range(10), 0.01);
  CHECK(compute_reference_kkt_error(problem, *penalty, lambda, start) > 1);
  const Vector coef = take_subspace_steps(problem, penalty, lambda, start, 5);
  CHECK(compute_reference_kkt_error(problem, *penalty, lambda, coef) < 1e-8);
}

TEST_CASE("A subspace Newton step stops coefficients at breakpoints, and optimizes the rest") {
  const RegressionProblem problem(60, 10);
  std::vector<ColumnPenalty> columns(10);
  columns[0].upper = 0.5;
  const auto penalty = std::make_shared<TablePenalty>(columns);
  const Lambda lambda{0.05, 0};
  // The effect of column 0 is 1, that of column 2 is -0.7 and that of column 4 is 0.49.
  Vector start = Vector::Constant(10, 0.1);
  start[4] = 0;
  const Vector coef = take_subspace_steps(problem, penalty, lambda, start, 1);
  CHECK(coef[0] == 0.5);
  CHECK(coef[2] == 0);
  CHECK(coef[4] == 0);

  const Vector gradient = problem.compute_gradient(coef);
  int free_count = 0;
  for (int j = 1; j < 10; ++j) {
    CHECK(coef[j] >= 0);
    if (coef[j] == 0) continue;
    ++free_count;
    CHECK(compute_reference_violation(*penalty, j, lambda, coef, gradient) < 1e-5);
  }
  CHECK(free_count > 0);
}

}  // namespace
}  // namespace fcr::tests
