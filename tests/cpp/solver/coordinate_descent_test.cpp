#include "solver/coordinate_descent.hpp"

#include "solver/fixtures.hpp"

namespace fcr::tests {
namespace {

// Minimizes the model at zero. For squared error the model is the loss, up to float32 rounding.
LaneMatrix run_descent(SolverContext& context, const std::vector<Lambda>& lambdas,
                       const LaneFlags& unconverged, int max_sweeps) {
  PathSegment segment = make_full_segment(context, lambdas);
  for (int block = 0; block < segment.working_set.get_count(); ++block) {
    segment.activate_block(block);
  }
  QuadraticModel model(context);
  model.update_hessian(segment);
  REQUIRE(model.get_shared_hessian().has_gram());
  CoordinateDescent descent(context, segment, model, unconverged);
  descent.run_sweeps(LaneVector::Constant(1e-5), max_sweeps);
  LaneMatrix solution = segment.coef;
  descent.write_solution(solution);
  return solution;
}

TEST_CASE("One sweep applies a singleton's proximal operator, with exact zeros and bounds") {
  const RegressionProblem problem(40, 1);
  const double curvature = problem.compute_hessian()(0, 0);
  const double gradient = problem.compute_gradient(Vector::Zero(1))[0];
  REQUIRE(gradient < -0.5);
  const std::vector<ColumnPenalty> columns{
      {.positive_factor = 0.5, .negative_factor = 9, .l2_factor = 2, .upper = 0.3}};
  SolverContext context{problem.make_objective(std::make_shared<TablePenalty>(columns)), {1e-6, 1}};
  const std::vector<Lambda> lambdas{{-2.1 * gradient, 0}, {-1.6 * gradient, 0.1}, {0.01, 0}};
  const LaneMatrix solution = run_descent(context, lambdas, LaneFlags::Ones(), 1);
  CHECK(solution(0, 0) == 0);
  CHECK(std::abs(solution(1, 0) - -0.2 * gradient / (curvature + 0.4)) < 1e-6);
  CHECK(solution(2, 0) == 0.3);
}

TEST_CASE("CoordinateDescent matches a plain solver, and leaves converged lanes unchanged") {
  const RegressionProblem problem(60, 15);
  const auto penalty = make_mixed_penalty(15);
  SolverContext context{problem.make_objective(penalty), {1e-6, 1}};
  const std::vector<Lambda> lambdas = make_lambda_grid(0.5, 0.5, 6, 0.2);
  LaneFlags unconverged = LaneFlags::Ones();
  unconverged[5] = false;
  const LaneMatrix solution = run_descent(context, lambdas, unconverged, 500);
  for (int lane = 0; lane < 5; ++lane) {
    const Vector expected = solve_reference_problem(problem.compute_hessian(),
                                                    problem.compute_gradient(Vector::Zero(15)),
                                                    *penalty, lambdas[lane]);
    check_close(solution.row(lane).transpose(), expected, 1e-5);
  }
  CHECK(solution.row(5).isZero(0));
}

TEST_CASE("CoordinateDescent satisfies the KKT conditions of groups and singletons") {
  const RegressionProblem problem(60, 15);
  const auto penalty = make_uniform_penalty(15, 3, 4);
  SolverContext context{problem.make_objective(penalty), {1e-6, 1}};
  const std::vector<Lambda> lambdas = make_lambda_grid(1, 0.5, 6, 0.2);
  const LaneMatrix solution = run_descent(context, lambdas, LaneFlags::Ones(), 500);
  for (int lane = 0; lane < 6; ++lane) {
    const Vector coef = solution.row(lane).transpose();
    CHECK(compute_reference_kkt_error(problem, *penalty, lambdas[lane], coef) < 1e-4);
  }
}

TEST_CASE("QuadraticModel's BFGS corrections satisfy the secant equation") {
  const RegressionProblem problem(60, 6);
  SolverContext context{problem.make_objective(make_uniform_penalty(6)), {1e-6, 1}};
  PathSegment segment = make_full_segment(context, {{0.1, 0}});
  for (int block = 0; block < 6; ++block) segment.activate_block(block);
  QuadraticModel model(context);
  model.update_hessian(segment);
  LaneMatrix step;
  LaneMatrix gradient_change;
  for (unsigned seed = 0; seed < 6; ++seed) {
    step = make_random_matrix(kSegmentSize, 6, seed);
    gradient_change = step * (2 + make_random_matrix(kSegmentSize, 6, 10).array());
    model.add_secant_pair(segment, step, gradient_change);
  }
  model.update_hessian(segment);
  CHECK(model.get_correction_count() == 8);

  for (int lane = 0; lane < kSegmentSize; ++lane) {
    Matrix hessian = model.get_scale()[lane] * problem.compute_hessian();
    for (Index number = 0; number < model.get_correction_count(); ++number) {
      Vector correction(6);
      for (Index k = 0; k < 6; ++k) correction[k] = model.get_correction(k, number)[lane];
      hessian += QuadraticModel::get_correction_sign(number) *
                 multiply_matrices(correction, correction.transpose());
    }
    check_close(multiply_matrices(hessian, step.row(lane).transpose()),
                gradient_change.row(lane).transpose(), 1e-5);
  }
}

}  // namespace
}  // namespace fcr::tests
