#include "penalty/reweighted_penalty.hpp"

#include "penalty/fixtures.hpp"

namespace fcr::tests {
namespace {

// Divides l1 by (norm + offset).
class InverseNormPenalty final : public ReweightedPenalty {
 public:
  explicit InverseNormPenalty(double offset)
      : ReweightedPenalty(std::make_shared<TablePenalty>(std::vector<ColumnPenalty>(1))),
        offset_(offset) {}

  Lambda compute_block_lambda(Index, Lambda lambda, double norm) const override {
    return {lambda.l1 / (norm + offset_), lambda.l2};
  }

 private:
  double offset_;
};

TEST_CASE("ReweightedPenalty gives each lane a finite lambda, and skips l1 = 0") {
  const LaneLambdas lambdas{LaneVector::LinSpaced(15, 0), LaneVector::Constant(3)};
  LaneVector norms = LaneVector::LinSpaced(0, 15);
  norms[15] = 0;
  const LaneLambdas result = InverseNormPenalty(0).reweight_lambdas(0, lambdas, norms);
  CHECK(result.l1[0] > 1e15);
  CHECK(std::isfinite(result.l1[0]));
  CHECK(result.l1[5] == 2);
  CHECK(result.l2[5] == 3);
  CHECK(result.l1[15] == 0);
}

TEST_CASE("ReweightedPenalty rejects a lambda that would invalidate screening") {
  const LaneLambdas lambdas{LaneVector::Ones(), LaneVector::Zero()};
  const InverseNormPenalty penalty(2);
  CHECK_NOTHROW(penalty.reweight_lambdas(0, lambdas, LaneVector::Ones()));
  CHECK_THROWS_AS(penalty.reweight_lambdas(0, lambdas, LaneVector::Zero()), std::invalid_argument);
}

}  // namespace
}  // namespace fcr::tests
