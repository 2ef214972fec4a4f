#include "penalty/reweighted_penalty.hpp"

#include <algorithm>
#include <stdexcept>

namespace fcr {
namespace {

// Replaces an infinite lambda, so that lambda * 0 is 0 and the float32 model stays finite.
constexpr double kMaxBlockLambda = 1e20;
// The relative rounding error that is allowed in l1 at norm = 0.
constexpr double kBlockLambdaTolerance = 1e-12;

}  // namespace

LaneLambdas ReweightedPenalty::reweight_lambdas(Index block, const LaneLambdas& lambdas,
                                                const LaneVector& norms) const {
  LaneLambdas result = lambdas;
  for (int lane = 0; lane < kSegmentSize; ++lane) {
    if (lambdas.l1[lane] == 0) continue;
    const auto [l1, l2] = compute_block_lambda(block, lambdas[lane], norms[lane]);
    const double min_l1 = norms[lane] == 0 ? (1 - kBlockLambdaTolerance) * lambdas.l1[lane] : 0;
    if (!(l1 >= min_l1 && l2 >= 0)) {
      throw std::invalid_argument(
          "compute_block_lambda must return l1 >= 0 and l2 >= 0, and l1 >= lambda.l1 at norm = 0.");
    }
    result.l1[lane] = std::min(l1, kMaxBlockLambda);
    result.l2[lane] = std::min(l2, kMaxBlockLambda);
  }
  return result;
}

}  // namespace fcr
