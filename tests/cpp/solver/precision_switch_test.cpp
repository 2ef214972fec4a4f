#include "solver/precision_switch.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("PrecisionSwitch selects float64 for the last iteration, and after float32 fails") {
  KktErrors kkt;
  kkt.error = 1e-3;
  kkt.violation = 1e-5;
  const LaneFlags unconverged = LaneFlags::Ones();
  PrecisionSwitch precision({});
  const auto should_use_float64 = [&](double contraction) {
    return precision.should_use_float64(kkt, unconverged, LaneVector::Constant(contraction), 1e-4);
  };
  CHECK(should_use_float64(0.05));
  CHECK_FALSE(should_use_float64(0.5));

  SUBCASE("overflow") { precision.record_overflow(); }
  SUBCASE("two stalled iterations") {
    precision.record_progress(kkt, unconverged, LaneVector::Ones(), true);
    CHECK_FALSE(should_use_float64(0.5));
    precision.record_progress(kkt, unconverged, LaneVector::Ones(), true);
  }
  CHECK(should_use_float64(0.5));
}

}  // namespace
}  // namespace fcr::tests
