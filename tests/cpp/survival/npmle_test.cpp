#include "survival/npmle.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

// Rows cover random ranges of cells, which include ranges at both ends.
Npmle make_random_npmle(int cell_count, int row_count, int exact_cell_count) {
  const Matrix uniform = (make_random_matrix(row_count, 3, 7).array() + 1) / 2;
  const double total_weight = uniform.col(2).sum() + exact_cell_count;
  Npmle npmle;
  npmle.cell_count = cell_count;
  npmle.masses = Vector::Zero(cell_count);
  npmle.exact_weights = Vector::Zero(cell_count);
  for (int k = 0; k < exact_cell_count; ++k) npmle.exact_weights[3 * k] = 1 / total_weight;
  for (int i = 0; i < row_count; ++i) {
    const int begin = static_cast<int>(uniform(i, 0) * cell_count);
    const int length = 1 + static_cast<int>(uniform(i, 1) * cell_count / 2);
    npmle.censored_rows.push_back(
        {begin, std::min(begin + length, cell_count), uniform(i, 2) / total_weight});
  }
  return npmle;
}

// The log likelihood is concave, and the weights sum to 1. So masses on the simplex are optimal if
// and only if each derivative is at most 1, with equality where the mass is positive.
void check_npmle_kkt_conditions(const Npmle& npmle) {
  Vector derivatives = Vector::Zero(npmle.cell_count);
  for (const auto& [begin, end, weight] : npmle.censored_rows) {
    const double probability = npmle.masses.segment(begin, end - begin).sum();
    for (int j = begin; j < end; ++j) derivatives[j] += weight / probability;
  }
  double cumulative_mass = 0;
  for (Index j = 0; j < npmle.cell_count; ++j) {
    CAPTURE(j);
    if (npmle.exact_weights[j] > 0) derivatives[j] += npmle.exact_weights[j] / npmle.masses[j];
    CHECK(npmle.masses[j] >= 0);
    CHECK(derivatives[j] < 1 + 1e-7);
    CHECK(npmle.masses[j] * (1 - derivatives[j]) < 1e-8);
    cumulative_mass += npmle.masses[j];
    CHECK(std::abs(npmle.get_cdf()[j + 1] - cumulative_mass) < 1e-14);
  }
  CHECK(std::abs(cumulative_mass - 1) < 1e-12);
}

TEST_CASE("the NPMLE satisfies its KKT conditions from cold and degenerate starts") {
  for (const int exact_cell_count : {0, 8}) {
    CAPTURE(exact_cell_count);
    Npmle npmle = make_random_npmle(30, 300, exact_cell_count);
    REQUIRE(npmle.maximize_likelihood(1e-11));
    check_npmle_kkt_conditions(npmle);
    npmle.masses.setZero();
    npmle.masses[4] = 1;
    REQUIRE(npmle.maximize_likelihood(1e-11));
    check_npmle_kkt_conditions(npmle);
  }
}

TEST_CASE("the NPMLE of current-status data is the isotonic regression of the event fractions") {
  // At three inspection times the fractions are 0.2, 0.7 and 0.5, so the last two are pooled.
  Npmle npmle;
  npmle.cell_count = 4;
  npmle.masses = Vector::Zero(4);
  npmle.exact_weights = Vector::Zero(4);
  const double fractions[] = {0.2, 0.7, 0.5};
  for (int k = 1; k <= 3; ++k) {
    npmle.censored_rows.push_back({0, k, fractions[k - 1] / 3});
    npmle.censored_rows.push_back({k, 4, (1 - fractions[k - 1]) / 3});
  }
  REQUIRE(npmle.maximize_likelihood(1e-12));
  check_close(npmle.masses, Vector{{0.2, 0.4, 0, 0.4}}, 1e-10);
}

TEST_CASE("the NPMLE reports a tolerance that it cannot reach") {
  CHECK_FALSE(make_random_npmle(4, 10, 0).maximize_likelihood(-1));
}

}  // namespace
}  // namespace fcr::tests
