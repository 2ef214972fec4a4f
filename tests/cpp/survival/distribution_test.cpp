#include "survival/distribution.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("conditional means of a discrete distribution match a hand computation") {
  const Distribution distribution{Vector{{1, 2, 4}}, Vector{{0.5, 0.25, 0.25}}};
  // Unbounded, open below, closed above, exact, and without mass on each side of the mean.
  const Vector lower{{-kInfinity, 1, 0, 7, 2.5, -3}};
  const Vector upper{{kInfinity, kInfinity, 2, 7, 3, 0}};
  check_close(distribution.compute_conditional_means(lower, upper),
              Vector{{2, 3, 4.0 / 3, 7, 2.5, 0}}, 1e-15);
}

TEST_CASE("remove_zero_masses keeps the other atoms in order") {
  Distribution distribution{Vector{{1, 2, 3, 4, 5}}, Vector{{0, 0.25, 0, 0.75, 0}}};
  distribution.remove_zero_masses();
  check_close(distribution.atoms, Vector{{2, 4}}, 0);
  check_close(distribution.masses, Vector{{0.25, 0.75}}, 0);
}

}  // namespace
}  // namespace fcr::tests
