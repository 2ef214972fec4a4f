#include "linalg/secant_history.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("SecantHistory satisfies the secant equation of its newest pair") {
  constexpr std::size_t kCapacity = 3;
  const Matrix steps = make_random_matrix(6, 5, 14);
  const Vector hessian_diagonal = Vector::LinSpaced(6, 1, 30);
  SecantHistory<Vector> history(kCapacity);
  for (Index k = 0; k < steps.cols(); ++k) {
    const Vector step = steps.col(k);
    const Vector gradient_change = hessian_diagonal.cwiseProduct(step);
    history.add_pair({step, gradient_change, gradient_change.dot(step)});
    Vector solution = gradient_change;
    history.apply_inverse(solution, [](Vector&) {});
    check_close(solution, step, 1e-13);
  }
  CHECK(history.get_pairs().size() == kCapacity);
}

}  // namespace
}  // namespace fcr::tests
