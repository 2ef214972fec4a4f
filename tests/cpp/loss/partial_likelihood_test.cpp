#include "loss/partial_likelihood.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

constexpr Index kCoxRowCount = 140;

struct CoxSample {
  Vector start;
  Vector stop;
  IntVector strata;
  Flags event;
  Vector weights;
  bool efron;

  CoxOutcome make_outcome() const {
    return {
        {start, stop, strata}, event, Flags::Zero(event.size()), Vector::Zero(event.size()), efron};
  }
};

// About 70% of the rows have an event, and 10% have weight 0.
CoxSample make_cox_sample(bool efron, bool has_ties, bool has_delayed_entry, bool has_strata) {
  const Matrix uniform = (make_random_matrix(kCoxRowCount, 5, 6).array() + 1) / 2;
  CoxSample sample{.start = Vector::Constant(kCoxRowCount, -kInfinity),
                   .stop = (uniform.col(2).array() * (has_ties ? 30 : 1e6)).ceil() + 1,
                   .strata = IntVector::Zero(kCoxRowCount),
                   .event = uniform.col(0).array() < 0.7,
                   .weights = (uniform.col(1).array() - 0.1).max(0.0),
                   .efron = efron};
  if (has_delayed_entry) sample.start = (sample.stop.array() * uniform.col(3).array()).floor();
  if (has_strata) sample.strata = (uniform.col(4) * 3).cast<int>();
  return sample;
}

struct CoxReference {
  double log_likelihood;
  Vector derivative;
  Matrix hessian;
};

// Evaluates the definition, by listing the risk set of each event.
CoxReference compute_cox_reference(const CoxSample& sample, const Vector& eta) {
  const auto& [start, stop, strata, event, weights, efron] = sample;
  Vector derivative = -(event.cast<double>() * weights.array());
  Matrix hessian = Matrix::Zero(eta.size(), eta.size());
  double log_likelihood = -derivative.dot(eta);
  for (Index i = 0; i < eta.size(); ++i) {
    if (!event[i] || weights[i] == 0) continue;
    const Flags is_at_risk =
        strata.array() == strata[i] && start.array() < stop[i] && stop.array() >= stop[i];
    const Flags is_tied = is_at_risk && event && stop.array() == stop[i] && weights.array() > 0;
    const double tie_size = is_tied.count();
    const double removed_fraction = efron ? is_tied.head(i).count() / tie_size : 0;
    const double weight = efron ? is_tied.select(weights, 0).sum() / tie_size : weights[i];
    const Vector risks = is_at_risk.select(
        weights.array() * eta.array().exp() * (1 - removed_fraction * is_tied.cast<double>()), 0);
    const Vector probabilities = risks / risks.sum();
    log_likelihood -= weight * std::log(risks.sum());
    derivative += weight * probabilities;
    hessian += weight * (Matrix(probabilities.asDiagonal()) -
                         multiply_matrices(probabilities, probabilities.transpose()));
  }
  return {log_likelihood, derivative / weights.sum(), hessian / weights.sum()};
}

void check_cox_gradient(const PartialLikelihood& loss, const Matrix& etas, int lane,
                        const CoxReference& expected) {
  Scores scores[8];
  const auto float64_lanes = pack_into_lanes<double>(etas);
  loss.compute_gradient(float64_lanes, scores);
  CHECK(std::abs(scores[lane].log_likelihood - expected.log_likelihood) < 1e-11);
  check_close(float64_lanes.get_vector(lane), expected.derivative, 1e-15, "float64 lanes");

  const auto single_vector = pack_into_lanes<double>(etas.col(lane));
  loss.compute_gradient(single_vector, {});
  check_close(single_vector.get_vector(0), expected.derivative, 1e-15, "single vector");

  const auto float32_lanes = pack_into_lanes<float>(etas);
  CHECK(loss.compute_gradient(float32_lanes));
  check_close(float32_lanes.get_vector(lane).cast<double>(), expected.derivative, 1e-7, "float32");
}

void check_cox_hessian(const PartialLikelihood& loss, const Matrix& etas, int lane,
                       const CoxReference& expected) {
  const Matrix expected_products = multiply_matrices(expected.hessian, etas);
  const auto float64_lanes = pack_into_lanes<double>(etas);
  loss.make_hessian(etas.col(lane))(float64_lanes);
  check_close(unpack_lanes(float64_lanes, 8), expected_products, 1e-15, "float64 Hessian");

  const auto float32_lanes = pack_into_lanes<float>(etas);
  loss.make_hessian_f32(etas.col(lane))(float32_lanes);
  check_close(unpack_lanes(float32_lanes, 8), expected_products, 1e-7, "float32 Hessian");
}

TEST_CASE("PartialLikelihood matches its definition") {
  constexpr int kLane = 5;
  const Matrix etas = 2 * make_random_matrix(kCoxRowCount, 8, 7);
  for (int features = 0; features < 16; ++features) {
    CAPTURE(features);
    const CoxSample sample =
        make_cox_sample(features & 1, features & 2, features & 4, features & 8);
    const PartialLikelihood loss(sample.make_outcome(), sample.weights);
    const CoxReference expected = compute_cox_reference(sample, etas.col(kLane));
    check_cox_gradient(loss, etas, kLane, expected);
    check_cox_hessian(loss, etas, kLane, expected);
    CHECK_FALSE(loss.compute_gradient(pack_into_lanes<float>(100 * etas)));
  }
}

TEST_CASE("PartialLikelihood is exact where the risks overflow float64") {
  // The likelihood is invariant to a shift of eta within a stratum.
  const CoxSample sample = make_cox_sample(true, true, false, true);
  const Vector eta = make_random_matrix(kCoxRowCount, 1, 8);
  const CoxReference expected = compute_cox_reference(sample, eta);
  const PartialLikelihood loss(sample.make_outcome(), sample.weights);
  const Vector shifted_eta = eta + 1000 * sample.strata.cast<double>();

  Scores scores[1];
  const auto lanes = pack_into_lanes<double>(shifted_eta);
  loss.compute_gradient(lanes, scores);
  CHECK(std::abs(scores[0].log_likelihood - expected.log_likelihood) < 1e-8);
  check_close(lanes.get_vector(0), expected.derivative, 1e-12, "derivative");

  const auto vector = pack_into_lanes<double>(eta);
  loss.make_hessian(shifted_eta)(vector);
  check_close(vector.get_vector(0), multiply_matrices(expected.hessian, eta), 1e-12, "Hessian");
}

}  // namespace
}  // namespace fcr::tests
