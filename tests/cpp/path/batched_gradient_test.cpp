#include "path/fixtures.hpp"

namespace fcr::tests {
namespace {

// Requests the products of random vectors with every column in [0, 30) that `stride` divides, or
// with no column if it is 0.
class ProductRecorder final : public ResumablePathSolver {
 public:
  ProductRecorder(Index row_count, int vector_count, int stride)
      : vectors(make_random_matrix(vector_count, row_count, vector_count + stride)) {
    for (int j = 0; stride > 0 && j < 30; j += stride) columns.push_back(j);
  }

  GradientRequest solve_next_segment() override { return {vectors.cast<float>(), columns}; }
  void check_kkt(const GradientResult& result) override {
    ++check_count;
    products.resize(vectors.rows(), std::ssize(columns));
    for (Index k = 0; k < products.cols(); ++k) {
      const float* lanes = result.get_lanes(columns[k]) + result.first_lane;
      for (Index lane = 0; lane < products.rows(); ++lane) products(lane, k) = lanes[lane];
    }
  }

  Matrix vectors;
  std::vector<int> columns;
  Matrix products;
  int check_count = 0;
};

TEST_CASE("run_batched_step shares passes, and gives each solver the bits that it gets alone") {
  const RegressionProblem problem(50, 30);
  std::vector<ProductRecorder> recorders;
  for (int k = 0; k < 40; ++k) recorders.emplace_back(50, 1 + k * 7 % kSegmentSize, k % 4);
  std::vector<ResumablePathSolver*> solvers;
  for (ProductRecorder& recorder : recorders) solvers.push_back(&recorder);

  const double initial_pass_count = problem.design->get_pass_count();
  run_batched_step(*problem.design, solvers);
  CHECK(problem.design->get_pass_count() - initial_pass_count <= 3);

  for (ProductRecorder& recorder : recorders) {
    CHECK(recorder.check_count == 1);
    if (recorder.columns.empty()) continue;
    const Matrix batched = recorder.products;
    const Matrix all_products = multiply_matrices(recorder.vectors, problem.z);
    for (Index k = 0; k < batched.cols(); ++k) {
      check_close(batched.col(k), all_products.col(recorder.columns[k]), 1e-5);
    }
    ResumablePathSolver* single[] = {&recorder};
    run_batched_step(*problem.design, single);
    check_close(recorder.products, batched, 0);
  }
}

}  // namespace
}  // namespace fcr::tests
