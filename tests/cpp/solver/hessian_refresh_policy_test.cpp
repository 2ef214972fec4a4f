#include "solver/hessian_refresh_policy.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

const HessianRefreshOptions kRefreshOptions{.initial_update_budget = 3,
                                            .diagonal_refresh_cost = 20,
                                            .budget_growth_factor = 2,
                                            .ideal_contraction = 0.01};

TEST_CASE("HessianRefreshPolicy rebuilds once slow iterations have cost as much") {
  HessianRefreshPolicy policy(kRefreshOptions);
  policy.record_iteration(0.001, 100);
  CHECK_FALSE(policy.has_excess_cost());
  // These make half of the ideal progress and none of it, so their excess costs are 50 and 100.
  policy.record_iteration(0.1, 100);
  policy.record_iteration(1.5, 100);
  CHECK(policy.should_rebuild(149));
  CHECK_FALSE(policy.should_rebuild(151));
  policy.record_rebuild();
  CHECK_FALSE(policy.should_rebuild(1));
}

TEST_CASE("HessianRefreshPolicy allows an update within a budget that can grow") {
  HessianRefreshPolicy policy(kRefreshOptions);
  CHECK(policy.is_update_affordable(29, 10));
  CHECK_FALSE(policy.is_update_affordable(31, 10));
  policy.increase_update_budget();
  CHECK(policy.is_update_affordable(59, 10));
  CHECK_FALSE(policy.is_update_affordable(61, 10));
}

}  // namespace
}  // namespace fcr::tests
