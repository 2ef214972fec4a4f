#include "solver/breakpoint_walk.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("BreakpointWalk reaches the box-constrained minimum of a separable quadratic") {
  // With H = I, the unconstrained minimizer is (-3, 3, 0.5, 6). The last coordinate is not free.
  const std::vector<Interval> intervals(4, {0, 2});
  BreakpointWalk walk(Vector::Ones(4), Vector{{4, -2, 0.5, -5}}, intervals, {2, 0, 1});
  std::vector<int> fixed;
  std::vector<double> lengths;
  while (lengths.empty() || lengths.back() < 1) {
    const Vector direction = -walk.get_gradient();
    lengths.push_back(walk.compute_max_length(direction));
    walk.advance_point(direction, lengths.back(),
                       [&](Index position) { fixed.push_back(walk.get_free_indices()[position]); });
  }
  check_close(walk.get_point(), Vector{{0, 2, 0.5, 1}}, 1e-15);
  check_close(as_vector(lengths), Vector{{0.25, 1 / 3.0, 1}}, 1e-15);
  CHECK(fixed == std::vector{0, 1});
  CHECK(walk.get_free_indices() == std::vector{2});
}

}  // namespace
}  // namespace fcr::tests
