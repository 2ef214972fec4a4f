#include "loss/partial_likelihood.hpp"
#include "path/fixtures.hpp"
#include "penalty/reweighted_penalty.hpp"

namespace fcr::tests {
namespace {

constexpr double kMcpGamma = 3;

// The minimax concave penalty, by local linear approximation.
class MinimaxConcavePenalty final : public ReweightedPenalty {
 public:
  using ReweightedPenalty::ReweightedPenalty;

  Lambda compute_block_lambda(Index, Lambda lambda, double norm) const override {
    return {std::max(lambda.l1 - norm / kMcpGamma, 0.0), lambda.l2};
  }
};

// l1^2 * log(t) by reweighted ridge, as in broken adaptive ridge. A zero block stays zero.
class LogRidgePenalty final : public ReweightedPenalty {
 public:
  using ReweightedPenalty::ReweightedPenalty;

  Lambda compute_block_lambda(Index, Lambda lambda, double norm) const override {
    if (norm < 1e-3 * lambda.l1) return {kInfinity, 0};
    return {0, lambda.l1 * lambda.l1 / (2 * norm * norm)};
  }
};

// The violation of MCP's stationarity conditions over l1, for unit factors.
double compute_mcp_error(const Blocks& blocks, double l1, const Vector& coef,
                         const Vector& gradient) {
  double violation = 0;
  for (Index block = 0; block < blocks.get_count(); ++block) {
    const Vector b = gather_values(coef, blocks[block]);
    Vector residual = gather_values(gradient, blocks[block]);
    if (b.norm() == 0) {
      violation = max_with_nan(violation, residual.norm() - l1);
      continue;
    }
    if (b.norm() < kMcpGamma * l1) residual += l1 * b / b.norm() - b / kMcpGamma;
    violation = max_with_nan(violation, residual.cwiseAbs().maxCoeff<Eigen::PropagateNaN>());
  }
  return violation / l1;
}

TEST_CASE("Every point of an MCP path is stationary over all columns") {
  const RegressionProblem problem(100, 200);
  auto base = make_uniform_penalty(200);
  SolverOptions options{1e-6, 1000};
  SUBCASE("with the default options") {}
  SUBCASE("without predictions") { options = disable_screening_predictions(options); }
  SUBCASE("with groups") { base = make_uniform_penalty(200, 40, 2); }
  bool requires_newton = false;
  SUBCASE("with active-set Newton") {
    options.cost_model.column_in_lanes = 1e6;
    requires_newton = true;
  }
  PathSolver path(problem.make_objective(std::make_shared<MinimaxConcavePenalty>(base)), options);
  const auto& solutions = solve_path(*problem.design, path, make_lambda_grid(1.2, 0.88, 24));
  for (const Solution& solution : solutions) {
    const Vector coef = densify_coefficients(solution.coef, 200);
    const Vector gradient = problem.compute_gradient(coef);
    CHECK(solution.kkt_error <= options.tol);
    CHECK(compute_mcp_error(base->get_blocks(), solution.lambda.l1, coef, gradient) <= options.tol);
  }
  if (requires_newton) CHECK(path.get_statistics().newton_step_count > 0);
  // Unlike the lasso, MCP does not shrink the large effect of column 0.
  const Vector last_coef = densify_coefficients(solutions.back().coef, 200);
  CHECK(last_coef[0] > 0.8);
  CHECK(std::abs(problem.compute_gradient(last_coef)[0]) < 1e-6);
}

TEST_CASE("MCP recovers the least squares fit of the true support") {
  const RegressionProblem problem(400, 50);
  const auto penalty = std::make_shared<MinimaxConcavePenalty>(make_uniform_penalty(50));
  PathSolver path(problem.make_objective(penalty), {1e-8, 1000});
  const Solution solution = solve_path(*problem.design, path, {{0.06, 0}})[0];
  const std::vector<int> support{0, 10, 20, 30, 40};
  REQUIRE(solution.coef.columns == support);
  check_close(solution.coef.values, problem.solve_ridge(support, 0), 1e-8);
}

TEST_CASE("Every point of a reweighted ridge path on the Cox loss is a fixed point") {
  constexpr Index kRowCount = 200;
  const RegressionProblem problem(kRowCount, 120);
  const Vector noise = 2 * make_random_matrix(kRowCount, 1, 3);
  const Vector times = (noise - problem.response).array().exp();
  const CoxOutcome outcome({Vector::Zero(kRowCount), times, IntVector::Zero(kRowCount)},
                           Flags::Ones(kRowCount), Flags::Zero(kRowCount), Vector::Zero(kRowCount),
                           false);
  const PartialLikelihood loss(outcome, Vector::Ones(kRowCount));
  const auto penalty = std::make_shared<LogRidgePenalty>(make_uniform_penalty(120));
  PathSolver path({*problem.design, *problem.float32_design, loss, penalty}, {1e-6, 1000});
  const auto& solutions = solve_path(*problem.design, path, make_lambda_grid(0.4, 0.9, 20));

  for (const Solution& solution : solutions) {
    Vector derivative = multiply_matrices(problem.z, densify_coefficients(solution.coef, 120));
    loss.compute_gradient({derivative.data(), kRowCount}, {});
    const double l1 = solution.lambda.l1;
    for (Index k = 0; k < solution.coef.values.size(); ++k) {
      const double gradient = problem.z.col(solution.coef.columns[k]).dot(derivative);
      CHECK(std::abs(gradient + l1 * l1 / solution.coef.values[k]) <= 1e-6 * l1);
    }
  }
  CHECK(solutions.back().coef.columns.size() >= 3);
  CHECK(solutions.back().coef.columns.size() <= 20);
}

}  // namespace
}  // namespace fcr::tests
