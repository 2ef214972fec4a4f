#include "path/fixtures.hpp"

namespace fcr::tests {
namespace {

// Certifies the point b = 0 at given lambdas, with an empty working set.
class ZeroPointChecker final : public ResumablePathSolver {
 public:
  ZeroPointChecker(const SolverContext& context, const std::vector<Lambda>& lambdas)
      : screening(context), segment(context.objective, {}, lambdas, context.options.tol) {}

  GradientRequest solve_next_segment() override {
    certify_working_set(segment);
    return screening.make_gradient_request(segment);
  }
  void check_kkt(const GradientResult& result) override {
    certified_count = screening.certify_lanes(segment, result);
  }

  Screening screening;
  PathSegment segment;
  int certified_count = -1;
};

struct CriticalBlock {
  int block = 0;
  double lambda = 0;
};

// Finds by bisection the l1 below which each block violates its condition at 0.
CriticalBlock find_first_entering_block(const RegressionProblem& problem, const Penalty& penalty) {
  const Vector zero = Vector::Zero(problem.z.cols());
  const Vector gradient = problem.compute_gradient(zero);
  CriticalBlock result;
  for (int block = 0; block < penalty.get_blocks().get_count(); ++block) {
    const auto is_violated = [&](double l1) {
      return compute_reference_violation(penalty, block, {l1, 0}, zero, gradient) > 0;
    };
    if (!is_violated(result.lambda)) continue;
    result.block = block;
    for (double step = 8; step > 1e-15; step /= 2) {
      if (is_violated(result.lambda + step)) result.lambda += step;
    }
  }
  return result;
}

TEST_CASE("Screening never certifies a violator, even below the resolution of float32") {
  for (Index row_count = 40; row_count < 50; ++row_count) {
    const RegressionProblem problem(row_count, 60);
    const std::vector<ColumnPenalty> asymmetric(60, {.positive_factor = 7, .negative_factor = 0.3});
    const std::shared_ptr<const Penalty> penalties[] = {make_uniform_penalty(60),
                                                        make_uniform_penalty(60, 15, 4),
                                                        std::make_shared<TablePenalty>(asymmetric)};
    for (const auto& penalty : penalties) {
      const auto [block, l1] = find_first_entering_block(problem, *penalty);
      const SolverContext context{problem.make_objective(penalty),
                                  disable_screening_predictions({1e-6, 100})};
      // The second checker's lanes follow the first's in the shared pass.
      ZeroPointChecker first(context, {{2 * l1, 0}, {1.01 * l1, 0}});
      ZeroPointChecker second(context, {{1.01 * l1, 0}, {(1 - 1e-12) * l1, 0}});
      ResumablePathSolver* solvers[] = {&first, &second};
      run_batched_step(*problem.design, solvers);
      CHECK(first.certified_count == 2);
      CHECK(second.certified_count == 1);
      CHECK(second.segment.kkt.error[1] > 0);

      const std::vector<Lambda> next{{l1, 0}};
      CHECK(first.screening.make_segment({}, l1, next, 1e-6).block_ids.empty());
      CHECK(std::ranges::binary_search(second.screening.make_segment({}, l1, next, 1e-6).block_ids,
                                       block));
    }
  }
}

}  // namespace
}  // namespace fcr::tests
