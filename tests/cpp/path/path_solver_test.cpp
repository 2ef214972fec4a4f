#include "path/fixtures.hpp"

namespace fcr::tests {
namespace {

// A lasso whose negative coefficients cost three times as much, written as a user of the seam
// would.
class AsymmetricLasso final : public Penalty {
 public:
  explicit AsymmetricLasso(std::shared_ptr<const Penalty> base) : Penalty(*base), base_(base) {}

  ColumnPenalty get_column_penalty(Index block, int column) const override {
    ColumnPenalty result = base_->get_column_penalty(block, column);
    result.negative_factor *= 3;
    return result;
  }

 private:
  std::shared_ptr<const Penalty> base_;
};

TEST_CASE("PathSolver matches a plain solver on squared error") {
  const RegressionProblem problem(100, 25);
  const Matrix hessian = problem.compute_hessian();
  const Vector gradient = problem.compute_gradient(Vector::Zero(25));
  const std::shared_ptr<const Penalty> penalties[] = {
      make_uniform_penalty(25), make_mixed_penalty(25),
      std::make_shared<AsymmetricLasso>(make_uniform_penalty(25))};
  for (const auto& penalty : penalties) {
    PathSolver path(problem.make_objective(penalty), {1e-8, 1000});
    const std::vector<Lambda> lambdas = make_lambda_grid(1, 0.75, 20, 0.1);
    for (const Solution& solution : solve_path(*problem.design, path, lambdas)) {
      CHECK(solution.kkt_error <= 1e-8);
      check_close(densify_coefficients(solution.coef, 25),
                  solve_reference_problem(hessian, gradient, *penalty, solution.lambda), 1e-7);
    }
  }
}

TEST_CASE("PathSolver matches the closed form of ridge regression") {
  const RegressionProblem problem(30, 40);
  PathSolver path(problem.make_objective(make_uniform_penalty(40)), {1e-9, 1000});
  for (const Solution& solution :
       solve_path(*problem.design, path, {{0, 1}, {0, 0.1}, {0, 0.01}})) {
    const Vector expected = problem.solve_ridge(make_index_range(40), solution.lambda.l2);
    check_close(solution.coef.values, expected, 1e-8);
    const Vector eta = multiply_matrices(problem.z, expected);
    // 24 rows have weight 1.
    CHECK(solution.log_likelihood == doctest::Approx(-24 * problem.loss->compute_value(eta)));
  }
}

TEST_CASE("PathSolver satisfies the KKT conditions over all columns of wide data") {
  const RegressionProblem problem(50, 300);
  auto penalty = make_mixed_penalty(300);
  SolverOptions options{1e-6, 1000};
  std::vector<Lambda> lambdas = make_lambda_grid(1, 0.8, 20);
  SUBCASE("with the default options") {}
  SUBCASE("without active-set Newton") { options.accelerate = false; }
  SUBCASE("without predictions") { options = disable_screening_predictions(options); }
  SUBCASE("with continuation steps") { lambdas = {lambdas.back()}; }
  SUBCASE("with groups") { penalty = make_uniform_penalty(300, 50, 3); }
  PathSolver path(problem.make_objective(penalty), options);
  for (const Solution& solution : solve_path(*problem.design, path, lambdas)) {
    const Vector coef = densify_coefficients(solution.coef, 300);
    // The reference takes the Euclidean norm over a group of 3, and the solver the maximum.
    const double tol = options.tol * (penalty->get_blocks().has_groups() ? std::sqrt(3) : 1);
    CHECK(compute_reference_kkt_error(problem, *penalty, solution.lambda, coef) <= tol);
  }
}

TEST_CASE("PathSolver's lambda_max is where the first coefficient enters") {
  const RegressionProblem problem(50, 100);
  PathSolver path(problem.make_objective(make_uniform_penalty(100)), {1e-9, 1000});
  solve_null_model(*problem.design, path);
  int first_column = 0;
  const double expected =
      problem.compute_gradient(Vector::Zero(100)).cwiseAbs().maxCoeff(&first_column);
  CHECK(std::abs(path.get_lambda_max() - expected) < 1e-14);
  CHECK(path.get_top_ranked_blocks().size() == 12);
  CHECK(std::ranges::binary_search(path.get_top_ranked_blocks(), first_column));

  const auto& solutions =
      solve_path(*problem.design, path, {{expected, 0}, {(1 - 1e-6) * expected, 0}});
  CHECK(solutions[0].coef.columns.empty());
  CHECK(solutions[1].coef.columns == std::vector{first_column});
}

TEST_CASE("PathSolver ends at the first point that does not converge") {
  const RegressionProblem problem(50, 20);
  PathSolver path(problem.make_objective(make_uniform_penalty(20)), {1e-12, 1});
  path.set_lambdas({{10, 0}, {0.01, 0}, {0.005, 0}});
  ResumablePathSolver* solvers[] = {&path};
  while (path.set_target_count(3)) run_batched_step(*problem.design, solvers);
  CHECK(path.has_failed());
  REQUIRE(path.get_solutions().size() == 2);
  CHECK(path.get_solutions()[1].kkt_error > 1e-12);
}

}  // namespace
}  // namespace fcr::tests
