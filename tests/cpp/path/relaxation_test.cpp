#include "path/relaxation.hpp"

#include "path/fixtures.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("compute_relaxed_path gives the ridge or least squares fit of each support") {
  const RegressionProblem problem(40, 30);
  const Objective objective = problem.make_objective(make_uniform_penalty(30));
  const SolverOptions options{1e-6, 1000};
  for (const double l2_ratio : {0.0, 0.5}) {
    PathSolver path(objective, options);
    const auto& solutions =
        solve_path(*problem.design, path, make_lambda_grid(0.5, 0.8, 24, l2_ratio));
    SolverStatistics statistics;
    const std::vector<Solution> refits = compute_relaxed_path(
        objective, solutions, objective.loss.get_effective_sample_size(), options, statistics);
    CHECK(statistics.outer_iteration_count > 0);

    // Without a ridge, refits stop beyond half of the 32 training rows.
    const auto end = std::ranges::find_if(solutions, [](const Solution& solution) {
      return solution.lambda.l2 == 0 && solution.coef.columns.size() > 16;
    });
    CHECK((end == solutions.end()) == (l2_ratio > 0));
    REQUIRE(std::ssize(refits) == end - solutions.begin());
    for (std::size_t k = 0; k < refits.size(); ++k) {
      const std::vector<int>& support = solutions[k].coef.columns;
      CHECK(refits[k].lambda.l1 == 0);
      REQUIRE(refits[k].coef.columns == support);
      check_close(refits[k].coef.values, problem.solve_ridge(support, solutions[k].lambda.l2),
                  1e-6);
    }
  }
}

}  // namespace
}  // namespace fcr::tests
