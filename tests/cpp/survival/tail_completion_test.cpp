#include "survival/tail_completion.hpp"

#include "support.hpp"
#include "survival/imputer.hpp"
#include "survival/normal.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("tail completion restores the moments of a normal sample with half of it censored") {
  constexpr Index kRowCount = 1000;
  for (const int side : {1, -1}) {
    CAPTURE(side);
    Vector lower = Vector::Constant(kRowCount, side > 0 ? 0 : -kInfinity);
    Vector upper = Vector::Constant(kRowCount, side > 0 ? kInfinity : 0);
    for (Index i = 0; i < kRowCount / 2; ++i) {
      lower[i] = side * compute_normal_quantile((i + 0.5) / kRowCount);
      upper[i] = lower[i];
    }
    const Vector weights = Vector::Ones(kRowCount);
    const auto imputer = make_imputer({lower, upper, weights, 1e-12});
    Vector residuals(kRowCount);
    imputer->impute_residuals(Vector::Zero(kRowCount), 0, residuals);

    const Distribution completed =
        complete_tails(imputer->get_distribution(), lower, upper, weights);
    CHECK(std::is_sorted(completed.atoms.begin(), completed.atoms.end()));
    CHECK(std::abs(completed.masses.sum() - 1) < 1e-12);
    CHECK(std::abs(completed.masses.dot(completed.atoms)) < 0.01);
    CHECK(std::abs(completed.masses.dot(completed.atoms.cwiseAbs2()) - 1) < 0.02);
  }
}

TEST_CASE("tail completion leaves an uncensored distribution unchanged") {
  const Distribution estimate{Vector{{1, 2, 4}}, Vector{{0.25, 0.25, 0.5}}};
  const Distribution completed =
      complete_tails(estimate, estimate.atoms, estimate.atoms, Vector{{1, 1, 2}});
  check_close(completed.atoms, estimate.atoms, 0);
  check_close(completed.masses, estimate.masses, 0);
}

}  // namespace
}  // namespace fcr::tests
