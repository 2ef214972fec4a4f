#include "solver/proximal_newton.hpp"

#include "solver/fixtures.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("ProximalNewtonSolver solves a segment beyond the resolution of float32") {
  const RegressionProblem problem(80, 20);
  const auto penalty = make_mixed_penalty(20);
  SolverOptions options{1e-10, 300};
  bool expects_gram = true;
  SUBCASE("with a Gram matrix") {}
  SUBCASE("with a diagonal") {
    options.cost_model.min_column_limit = 0;
    options.cost_model.max_column_limit = 0;
    expects_gram = false;
  }
  SUBCASE("with a small trust region") { options.trust_region.initial_radius = 1e-4; }
  SolverContext context{problem.make_objective(penalty), options};
  const std::vector<Lambda> lambdas = make_lambda_grid(0.8, 0.75, kSegmentSize, 0.1);
  PathSegment segment = make_full_segment(context, lambdas);
  ProximalNewtonSolver solver(context);
  solver.solve_segment(segment, [](const auto&) { return false; });

  CHECK(solver.has_gram() == expects_gram);
  for (int lane = 0; lane < kSegmentSize; ++lane) {
    const Vector coef = segment.coef.row(lane).transpose();
    CHECK(segment.kkt.error[lane] <= 1e-10);
    CHECK(compute_reference_kkt_error(problem, *penalty, lambdas[lane], coef) < 1.01e-10);
  }
}

TEST_CASE("ProximalNewtonSolver stops at max_iter with the true error, or when interrupted") {
  const RegressionProblem problem(80, 20);
  const auto penalty = make_uniform_penalty(20);
  SolverContext context{problem.make_objective(penalty), {1e-12, 2}};
  const Lambda lambda{0.01, 0};
  for (const Index limit : {1, 100}) {
    PathSegment segment = make_full_segment(context, {lambda});
    const ProximalNewtonProgress result = ProximalNewtonSolver(context).solve_segment(
        segment, [&](const auto& progress) { return progress.iteration_count == limit; });
    CHECK(result.is_interrupted == (limit == 1));
    CHECK(result.iteration_count == std::min<Index>(limit, 2));
    if (result.is_interrupted) continue;
    const double expected =
        compute_reference_kkt_error(problem, *penalty, lambda, segment.coef.row(0).transpose());
    CHECK(expected > 1e-10);
    CHECK(std::abs(segment.kkt.error[0] - expected) < 1e-12);
  }
}

}  // namespace
}  // namespace fcr::tests
