#include "loss/scalar_loss.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

// The mean of exp(eta) - y * eta, with only the methods that ScalarLoss requires.
class PoissonLoss final : public ScalarLoss {
 public:
  explicit PoissonLoss(const Vector& counts) : ScalarLoss(counts.size()), counts_(counts) {}

  Index get_effective_sample_size() const override { return counts_.size(); }
  double compute_value(VectorIn eta) const override {
    return compute_hessian_diagonal(eta).sum() - counts_.dot(eta) / counts_.size();
  }
  Vector compute_derivative(VectorIn eta) const override {
    return compute_hessian_diagonal(eta) - counts_ / counts_.size();
  }
  Vector compute_hessian_diagonal(VectorIn eta) const override {
    return eta.array().exp() / counts_.size();
  }
  double compute_held_out_score(VectorIn eta) const override { return eta[0]; }

 private:
  Vector counts_;
};

TEST_CASE("ScalarLoss evaluates a plain loss in every lane and precision") {
  const Vector counts = Vector::LinSpaced(9, 0, 8);
  const PoissonLoss loss(counts);
  const Matrix etas = make_random_matrix(9, 5, 1);
  const Matrix means = etas.array().exp();
  const Matrix expected = (means.colwise() - counts) / 9;

  Scores scores[5];
  const auto float64_lanes = pack_into_lanes<double>(etas);
  loss.compute_gradient(float64_lanes, scores);
  check_close(unpack_lanes(float64_lanes, 5), expected, 1e-15, "float64");
  for (int lane = 0; lane < 5; ++lane) {
    const double log_likelihood = counts.dot(etas.col(lane)) - means.col(lane).sum();
    CHECK(std::abs(scores[lane].log_likelihood - log_likelihood) < 1e-13);
    CHECK(scores[lane].held_out == etas(0, lane));
  }

  const auto float32_lanes = pack_into_lanes<float>(etas);
  CHECK(loss.compute_gradient(float32_lanes));
  check_close(unpack_lanes(float32_lanes, 5), expected, 1e-7, "float32");
  CHECK_FALSE(loss.compute_gradient(pack_into_lanes<float>(200 * etas)));
}

TEST_CASE("ScalarLoss uses the diagonal as the default Hessian") {
  const PoissonLoss loss(Vector::Ones(9));
  const Vector eta = make_random_matrix(9, 1, 2);
  const Matrix vectors = make_random_matrix(9, 3, 3);
  const Matrix expected = vectors.array().colwise() * eta.array().exp() / 9;

  const auto float64_lanes = pack_into_lanes<double>(vectors);
  loss.make_hessian(eta)(float64_lanes);
  check_close(unpack_lanes(float64_lanes, 3), expected, 1e-15, "float64");
  const auto float32_lanes = pack_into_lanes<float>(vectors);
  loss.make_hessian_f32(eta)(float32_lanes);
  check_close(unpack_lanes(float32_lanes, 3), expected, 1e-7, "float32");
}

}  // namespace
}  // namespace fcr::tests
