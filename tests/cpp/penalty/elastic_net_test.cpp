#include "penalty/elastic_net.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("ElasticNet converts the user's settings to the design's scale") {
  const Matrix x = 10 * make_random_matrix(30, 6, 1);
  const auto design = make_dense_design(x.data(), 30, 6, 1, 30, Vector::Ones(30));
  const Vector& scales = design->get_scales();
  // Columns 0 and 3 are a group. Column 1 is unpenalized, 4 is excluded and 5 is constant.
  PenaltyOptions options{.factors = Vector{{2, 0, 1, 1, kInfinity, 1}},
                         .lower = Vector::Constant(6, -1),
                         .upper = Vector::Constant(6, 3),
                         .groups = IntVector{{0, 0, -1, 0, -1, -1}},
                         .standardize = true};
  const Vector std_devs{{0.5, 1, 1, 2, 1, 0}};
  const ElasticNet penalty(*design, options, std_devs.data(),
                           std::make_shared<Blocks>(options.groups, options.factors));
  CHECK(penalty.get_blocks().get_count() == 4);
  CHECK(penalty.get_blocks().get_columns() == std::vector{0, 3, 1, 2, 5});
  CHECK_FALSE(penalty.get_column_penalty(1, 1).has_l1_term());
  CHECK(penalty.get_column_penalty(3, 5).lower == 0);
  CHECK(penalty.get_column_penalty(3, 5).upper == 0);

  const ColumnPenalty column = penalty.get_column_penalty(0, 0);
  CHECK(column.positive_factor == doctest::Approx(std::sqrt(2) * 2 * 0.5));
  CHECK(column.negative_factor == column.positive_factor);
  CHECK(column.l2_factor == 2 * 0.5 * 0.5);
  CHECK(column.upper == 3 * scales[0]);
  check_close(penalty.compute_block_magnitudes({{0, 3, 2}, Vector{{2, -3.5, -4}}}),
              Vector{{5, 0, 4, 0}}, 1e-15);

  const ElasticNet adaptive = penalty.make_reweighted(Vector{{kInfinity, kInfinity, 7, 1}});
  CHECK(adaptive.get_blocks().get_columns() == std::vector{1, 2, 5});
  CHECK(adaptive.get_column_penalty(1, 2).positive_factor == 7);
  CHECK(adaptive.get_column_penalty(1, 2).l2_factor == 1);

  options.standardize = false;
  CHECK(penalty.get_column_penalty(2, 2).positive_factor == 1 / scales[2]);
}

}  // namespace
}  // namespace fcr::tests
