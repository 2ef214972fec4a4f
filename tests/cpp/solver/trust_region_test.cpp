#include "solver/trust_region.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("TrustRegion truncates long steps and discards non-finite ones") {
  LaneMatrix change = LaneMatrix::Zero(kSegmentSize, 2);
  change.topRows(4) = Matrix{{0.6, 0.8}, {-6, 8}, {kNaN, 1}, {kInfinity, 1}};
  const TrialStep step = TrustRegion({.initial_radius = 5}).truncate_step(change);
  check_close(step.change.topRows(4), Matrix{{0.6, 0.8}, {-3, 4}, {0, 0}, {0, 0}}, 1e-15);
  check_close(step.length.head(4), Vector{{1, 5, 0, 0}}, 1e-15);
  CHECK_FALSE(step.is_truncated[0]);
  CHECK(step.is_truncated.count() == 3);
}

TEST_CASE("TrustRegion grows after an accepted step and shrinks after a rejected one") {
  TrustRegion region({.initial_radius = 4,
                      .growth_factor = 3,
                      .shrink_factor = 0.5,
                      .overflow_shrink_factor = 0.25});
  LaneVector length = LaneVector::Constant(2);
  length[0] = 1;
  LaneFlags is_rejected = LaneFlags::Zero();
  is_rejected.segment(2, 2) = true;
  LaneFlags is_finite = LaneFlags::Ones();
  is_finite[3] = false;
  region.update_radius(length, is_rejected, is_finite);
  check_close(region.get_radius().head(4), Vector{{4, 6, 1, 0.5}}, 0);
}

TEST_CASE("TrustRegion's estimate bounds the change of exp, and is accurate for short steps") {
  LaneVector length;
  for (int lane = 0; lane < kSegmentSize; ++lane) length[lane] = 1e-3 * std::pow(2, lane);
  for (const double sign : {-1, 1}) {
    const LaneVector step = sign * length;
    const LaneVector change = step.exp() - 1;
    const LaneVector estimate = TrustRegion({}).estimate_loss_change(length, step, step * change);
    CHECK((estimate >= change).all());
    CHECK(estimate[0] - change[0] < 2e-9);
  }
}

}  // namespace
}  // namespace fcr::tests
