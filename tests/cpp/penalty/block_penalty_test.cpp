#include "penalty/block_penalty.hpp"

#include "penalty/critical_lambda_table.hpp"
#include "penalty/fixtures.hpp"
#include "penalty/smooth_block_penalty.hpp"

namespace fcr::tests {
namespace {

using ColumnPenalties = std::vector<ColumnPenalty>;

const ColumnPenalties kSingleton{{.positive_factor = 0.5, .negative_factor = 2, .l2_factor = 3}};
const ColumnPenalties kGroup{{1, 1, 1}, {0.3, 0.3, 2}, {2, 2, 0}};
const ColumnPenalties kBoundedGroup{{1, 1, 1, 0, 0.2}, {0.3, 0.3, 2, -0.1, 0}, {2, 2, 0}};

LaneLambdas make_lane_lambdas() {
  return {LaneVector::LinSpaced(2, 0), LaneVector::LinSpaced(0, 0.3)};
}

LaneMatrix make_random_lanes(const ColumnPenalties& columns, unsigned seed) {
  return make_random_matrix(kSegmentSize, std::ssize(columns), seed);
}

Vector get_lane(const LaneMatrix& matrix, int lane) { return matrix.row(lane).transpose(); }

TEST_CASE("BlockPenalty's norm and value difference match the definition") {
  const LaneLambdas lambdas = make_lane_lambdas();
  for (const ColumnPenalties& columns : {kSingleton, kGroup}) {
    const BlockPenalty penalty(columns, lambdas);
    const LaneMatrix from = make_random_lanes(columns, 1);
    const LaneMatrix to = make_random_lanes(columns, 2);
    const LaneVector norms = penalty.compute_norm(to.data());
    const LaneVector differences = penalty.compute_value_difference(from.data(), to.data());
    for (int lane = 0; lane < kSegmentSize; ++lane) {
      const double before = compute_reference_penalty(columns, lambdas[lane], get_lane(from, lane));
      const double after = compute_reference_penalty(columns, lambdas[lane], get_lane(to, lane));
      CHECK(std::abs(norms[lane] - compute_reference_norm(columns, get_lane(to, lane))) < 1e-14);
      CHECK(std::abs(differences[lane] - (after - before)) < 1e-14);
    }
  }
}

// The objective is convex, so a point that no perturbation improves is its minimizer.
void check_prox_minimizer(const ColumnPenalties& columns, Lambda lambda, const Vector& curvature,
                          const Vector& linear_term, const Vector& solution) {
  const auto compute_objective = [&](const Vector& b) {
    return compute_reference_penalty(columns, lambda, b) + curvature.dot(b.cwiseAbs2()) / 2 -
           linear_term.dot(b);
  };
  const double minimum = compute_objective(solution);
  REQUIRE(std::isfinite(minimum));
  const Matrix perturbations = 1e-5 * make_random_matrix(solution.size(), 100, 3);
  int improvement_count = 0;
  for (Index k = 0; k < perturbations.cols(); ++k) {
    Vector b = solution + perturbations.col(k);
    for (Index j = 0; j < b.size(); ++j)
      b[j] = std::clamp(b[j], columns[j].lower, columns[j].upper);
    if (!(compute_objective(b) >= minimum - 1e-15)) ++improvement_count;
  }
  CHECK(improvement_count == 0);
}

TEST_CASE("BlockPenalty's proximal operator minimizes its objective, with a zero subgradient") {
  const LaneLambdas lambdas = make_lane_lambdas();
  for (const ColumnPenalties& columns : {kGroup, kBoundedGroup}) {
    const BlockPenalty penalty(columns, lambdas);
    const LaneMatrix curvature = make_random_lanes(columns, 4) + 1.2;
    const LaneMatrix linear_term = make_random_lanes(columns, 5);
    LaneMatrix solution = linear_term;
    penalty.apply_prox(curvature.data(), solution.data());

    int zero_count = 0;
    for (int lane = 0; lane < kSegmentSize; ++lane) {
      CAPTURE(lane);
      check_prox_minimizer(columns, lambdas[lane], get_lane(curvature, lane),
                           get_lane(linear_term, lane), get_lane(solution, lane));
      if (get_lane(solution, lane).isZero(0)) ++zero_count;
    }
    CHECK(zero_count > 0);
    CHECK(zero_count < kSegmentSize);

    const LaneMatrix gradient = curvature * solution - linear_term;
    LaneMatrix subgradient = gradient;
    penalty.compute_min_norm_subgradient(solution.data(), gradient.data(), subgradient.data());
    check_close(subgradient, Matrix::Zero(kSegmentSize, 3), 1e-12);
  }
}

TEST_CASE("The critical lambda is the dual norm of the feasible part of the gradient") {
  const LaneLambdas lambdas = make_lane_lambdas();
  const auto check_critical_lambda = [&](const ColumnPenalties& columns, const Vector& gradient,
                                         double expected) {
    const LaneMatrix lanes = gradient.transpose().replicate(kSegmentSize, 1);
    const LaneVector actual = BlockPenalty(columns, lambdas).compute_critical_lambda(lanes.data());
    CHECK(std::abs(actual[0] - expected) < 1e-14);
    const TablePenalty penalty(columns, 1, std::ssize(columns));
    const CriticalLambdaTable table(penalty);
    CHECK(std::abs(table.compute_critical_lambdas(gradient.cast<float>())[0] - expected) < 1e-6);
  };
  check_critical_lambda(kSingleton, Vector::Constant(1, -1), 2);
  check_critical_lambda(kSingleton, Vector::Constant(1, 1), 0.5);
  check_critical_lambda(kGroup, Vector{{1, -0.6, 4}}, 3);
  // The bounds at 0 block the first two columns, and then neither.
  check_critical_lambda(kBoundedGroup, Vector{{1, -0.6, 4}}, 2);
  check_critical_lambda(kBoundedGroup, Vector{{-1, 0.6, 4}}, 3);
}

TEST_CASE("A zero group's subgradient is the part of the gradient beyond l1") {
  const LaneLambdas lambdas{LaneVector::Constant(1), LaneVector::Zero()};
  const Vector gradient{{1, -0.6, 4}};  // its critical lambda is 3
  const LaneMatrix lanes = gradient.transpose().replicate(kSegmentSize, 1);
  const LaneMatrix coef = LaneMatrix::Zero(kSegmentSize, 3);
  LaneMatrix subgradient = coef;
  BlockPenalty(kGroup, lambdas)
      .compute_min_norm_subgradient(coef.data(), lanes.data(), subgradient.data());
  check_close(get_lane(subgradient, 0), gradient * 2 / 3, 1e-15);
}

TEST_CASE("SmoothBlockPenalty's derivatives match finite differences") {
  constexpr double kStep = 1e-5;
  const Lambda lambda{0.7, 0.2};
  for (const ColumnPenalties& columns : {kSingleton, kGroup}) {
    const Index size = std::ssize(columns);
    const SmoothBlockPenalty penalty(columns, lambda);
    const auto compute_gradient = [&](const Vector& b) {
      Vector gradient = Vector::Zero(size);
      penalty.add_gradient(b, gradient);
      return gradient;
    };
    const Vector coef = Vector::LinSpaced(size, 0.8, -0.5);
    Matrix hessian = Matrix::Zero(size, size);
    penalty.add_coupling_hessian(coef, hessian);
    for (Index k = 0; k < size; ++k) {
      const Vector step = kStep * Vector::Unit(size, k);
      const double difference = compute_reference_penalty(columns, lambda, coef + step) -
                                compute_reference_penalty(columns, lambda, coef - step);
      CHECK(std::abs(compute_gradient(coef)[k] - difference / (2 * kStep)) < 1e-8);
      hessian(k, k) += penalty.get_separable_curvature(k);
      const Vector change = compute_gradient(coef + step) - compute_gradient(coef - step);
      check_close(hessian.col(k), change / (2 * kStep), 1e-8);
    }
  }
}

TEST_CASE("check_block_penalty rejects an asymmetric factor only in a group") {
  CHECK_NOTHROW(check_block_penalty(kSingleton));
  CHECK_NOTHROW(check_block_penalty(kGroup));
  const ColumnPenalties asymmetric_group{kGroup[0], kSingleton[0]};
  CHECK_THROWS_AS(check_block_penalty(asymmetric_group), std::invalid_argument);
}

}  // namespace
}  // namespace fcr::tests
