#include "survival/kaplan_meier.hpp"

#include "survival/random_outcome.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("KaplanMeier matches a hand computation with an event and a censoring tied") {
  const TimeIndex index(Vector::Constant(5, -kInfinity), Vector{{1, 2, 2, 3, 4}},
                        IntVector::Zero(5));
  const KaplanMeier estimate(index, Flags{{true, true, false, true, false}}, Vector::Ones(5));
  CHECK_FALSE(estimate.has_delayed_entry);
  check_close(estimate.at_risk_weights, Vector{{0, 5, 4, 2, 1}}, 0);
  check_close(estimate.event_weights, Vector{{0, 1, 1, 1, 0}}, 0);
  check_close(estimate.net_censored_weights, Vector{{-5, 0, 1, 0, 1}}, 0);
  check_close(estimate.survival, Vector{{1, 0.8, 0.6, 0.3, 0.3}}, 1e-15);
  check_close(estimate.observation_probability, Vector{{1, 1, 1, 0.75, 0.75}}, 1e-15);
  CHECK(std::abs(estimate.get_ipcw_weight(3) - 0.3) < 1e-15);
}

TEST_CASE("KaplanMeier survival matches its definition with weights, strata and delayed entry") {
  for (const bool has_delayed_entry : {false, true}) {
    const RandomOutcome outcome(150, 12, has_delayed_entry);
    const TimeIndex index(outcome.start, outcome.stop, outcome.strata);
    const KaplanMeier estimate(index, outcome.event, outcome.weights);
    CHECK(estimate.has_delayed_entry == has_delayed_entry);
    Vector at_risk(index.get_rank_count());
    Vector survival(index.get_rank_count());
    for (Index rank = 0; rank < index.get_rank_count(); ++rank) {
      const int stratum = index.stratum[rank];
      at_risk[rank] = outcome.sum_at_risk_weights(stratum, index.time[rank]);
      survival[rank] = outcome.compute_product_limit(outcome.event, stratum, index.time[rank]);
    }
    check_close(estimate.at_risk_weights, at_risk, 1e-14);
    check_close(estimate.survival, survival, 1e-14);
  }
}

TEST_CASE("KaplanMeier under delayed entry has R(t) proportional to S(t-) G(t)") {
  const RandomOutcome outcome(150, 12, true);
  const TimeIndex index(outcome.start, outcome.stop, IntVector::Zero(150));
  const KaplanMeier estimate(index, outcome.event, outcome.weights);
  const Index first_rank = 2;
  REQUIRE(index.time[first_rank] == 1);
  for (Index rank = first_rank; rank < index.get_rank_count(); ++rank) {
    const double product =
        estimate.get_survival_before(rank) * estimate.observation_probability[rank];
    const double ratio = estimate.at_risk_weights[rank] / estimate.at_risk_weights[first_rank];
    CHECK(std::abs(product / ratio - 1) < 1e-12);
  }
}

TEST_CASE("KaplanMeier under delayed entry is constant across an empty risk set") {
  const TimeIndex index(Vector{{0, 0, 2, 2, 3}}, Vector{{1, 1, 3, 4, 4}}, IntVector::Zero(5));
  const KaplanMeier estimate(index, Flags{{true, false, true, true, true}},
                             Vector{{0.1, 0.3, 0.7, 0.7, 0.7}});
  // The ranks have the times -infinity, 0, 1, 2, 3 and 4.
  CHECK(estimate.at_risk_weights[3] == 0);
  CHECK(estimate.get_ipcw_weight(3) == 0);
  check_close(estimate.survival, Vector{{1, 1, 0.75, 0.75, 0.375, 0}}, 1e-15);
  check_close(estimate.observation_probability, Vector{{1, 1, 1, 1, 1, 2}}, 1e-15);
}

TEST_CASE("KaplanMeier detects a late entry into an empty risk set") {
  const TimeIndex index(Vector{{0, 0, 3, 3}}, Vector{{1, 2, 4, 5}}, IntVector::Zero(4));
  CHECK(KaplanMeier(index, Flags{{true, false, true, false}}, Vector::Ones(4)).has_delayed_entry);
}

TEST_CASE("KaplanMeier is unchanged by splitting rows") {
  // The rows of the hand computation, with the last two split at the tied time 2.
  const TimeIndex index(Vector{{0, 0, 0, 0, 0, 2, 2}}, Vector{{1, 2, 2, 2, 2, 3, 4}},
                        IntVector::Zero(7));
  const KaplanMeier estimate(index, Flags{{true, true, false, false, false, true, false}},
                             Vector::Ones(7));
  CHECK_FALSE(estimate.has_delayed_entry);
  check_close(estimate.observation_probability, Vector{{1, 1, 1, 1, 0.75, 0.75}}, 1e-15);
}

TEST_CASE("find_next_rank matches a linear search") {
  const RandomOutcome outcome(150, 40, true);
  const TimeIndex index(outcome.start, outcome.stop, outcome.strata);
  for (int stratum = 0; stratum <= outcome.strata.maxCoeff(); ++stratum) {
    for (double time = -0.5; time < 45; time += 0.5) {
      Index expected = 0;
      while (expected < index.get_rank_count() &&
             std::pair(index.stratum[expected], index.time[expected]) < std::pair(stratum, time)) {
        ++expected;
      }
      CHECK(find_next_rank(index, stratum, time) == expected);
      CHECK(find_next_rank(index, stratum, time, expected / 2) == expected);
    }
  }
}

}  // namespace
}  // namespace fcr::tests
