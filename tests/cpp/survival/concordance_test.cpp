#include "survival/concordance.hpp"

#include "survival/random_outcome.hpp"

namespace fcr::tests {
namespace {

// Compares both counting functions with a loop over all ordered pairs. Risks have ties.
void check_pair_counts(const Vector& lower, const Vector& upper, const std::optional<Vector>& start,
                       const Vector& weights, const IntVector& strata) {
  const Index row_count = lower.size();
  const Vector risk = (8 * make_random_matrix(row_count, 1, 5).array()).floor();
  const auto is_earlier = [&](Index i, Index j) {
    const bool are_both_exact = lower[i] == upper[i] && lower[j] == upper[j];
    const bool is_ordered = are_both_exact ? upper[i] < lower[j] : upper[i] <= lower[j];
    return strata[i] == strata[j] && is_ordered && (!start || (*start)[j] < upper[i]);
  };
  const auto count_by_definition = [&](const Vector& earlier_weights) {
    Matrix counts = Matrix::Zero(row_count, 2);
    for (Index i = 0; i < row_count; ++i) {
      for (Index j = 0; j < row_count; ++j) {
        if (!is_earlier(i, j)) continue;
        const double weight = earlier_weights[i] * weights[j];
        for (const Index row : {i, j}) {
          if (risk[i] > risk[j]) counts(row, 0) += weight;
          if (risk[i] == risk[j]) counts(row, 0) += weight / 2;
          counts(row, 1) += weight;
        }
      }
    }
    return counts;
  };

  const Matrix expected = count_by_definition(weights);
  const PairCounts total = count_pairs(risk, lower, upper, start, weights, strata);
  CHECK(total.comparable > 0);
  check_close(Vector{{total.concordant, total.comparable}},
              Vector{{expected.col(0).sum() / 2, expected.col(1).sum() / 2}}, 1e-13);
  const Vector earlier_weights = weights.reverse();
  check_close(count_pairs_by_row(risk, lower, upper, start, earlier_weights, weights, strata),
              count_by_definition(earlier_weights), 1e-13);
}

TEST_CASE("pair counts match the quadratic definition under right censoring") {
  const RandomOutcome outcome(120, 15, true);
  const Vector upper = outcome.event.select(outcome.stop, kInfinity);
  SUBCASE("without delayed entry") {
    check_pair_counts(outcome.stop, upper, std::nullopt, outcome.weights, outcome.strata);
  }
  SUBCASE("with delayed entry") {
    check_pair_counts(outcome.stop, upper, outcome.start, outcome.weights, outcome.strata);
  }
}

TEST_CASE("pair counts match the quadratic definition under mixed censoring") {
  const RandomOutcome outcome(120, 15, true);
  Vector lower = outcome.start;
  Vector upper = outcome.stop;
  for (Index i = 0; i < lower.size(); i += 4) {
    lower[i] = upper[i];
    lower[i + 1] = -kInfinity;
    upper[i + 2] = kInfinity;
  }
  check_pair_counts(lower, upper, std::nullopt, outcome.weights, outcome.strata);
}

TEST_CASE("the concordance of rows without a comparable pair is one half") {
  const PairCounts counts = count_pairs(Vector{{1, 2}}, Vector{{3, 3}}, Vector{{3, 3}},
                                        std::nullopt, Vector::Ones(2), IntVector::Zero(2));
  CHECK(counts.comparable == 0);
  CHECK(counts.get_concordance() == 0.5);
}

}  // namespace
}  // namespace fcr::tests
