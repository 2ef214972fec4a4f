#include "data_checks/outliers.hpp"

#include "data_checks/fixtures.hpp"

namespace fcr::tests {
namespace {

struct OutlierFixture : NoiseFixture {
  static constexpr Index kFoldCount = 5;

  std::optional<Outlier> search_column(int column) const {
    return find_outlier_in_column(*make_design(), weights, column);
  }

  std::optional<Outlier> search_matrix() const {
    // Index 0 is the full data, and index k holds out every row i with i % kFoldCount == k - 1.
    const auto get_weights = [&](Index k) {
      Vector fold_weights = weights;
      if (k == 0) return fold_weights;
      for (Index i = k - 1; i < kRowCount; i += kFoldCount) fold_weights[i] = 0;
      return fold_weights;
    };
    const auto design = make_design();
    return find_outlier(*design, weights, design->compute_std_devs(kFoldCount + 1, get_weights));
  }
};

TEST_CASE_FIXTURE(OutlierFixture, "an outlier's distance uses the moments of the other rows") {
  const Eigen::ArrayXd others = x.col(3).tail(kRowCount - 1);
  const double std_dev = std::sqrt((others - others.mean()).square().mean());

  x(0, 3) = others.mean() - 21 * std_dev;
  const std::optional<Outlier> outlier = search_column(3);
  REQUIRE(outlier.has_value());
  CHECK(outlier->row == 0);
  CHECK(outlier->column == 3);
  CHECK(std::abs(outlier->distance - 21) < 1e-10);

  x(0, 3) = others.mean() - 19 * std_dev;
  CHECK_FALSE(search_column(3).has_value());
}

TEST_CASE_FIXTURE(OutlierFixture, "an extreme value in a row of weight 0 is not an outlier") {
  x(7, 3) = 999;
  weights[7] = 0;
  CHECK_FALSE(search_column(3).has_value());
}

TEST_CASE_FIXTURE(OutlierFixture, "an extreme value must be 3 times as far as any other") {
  x(7, 3) = 1000;
  x(8, 3) = 400;
  CHECK_FALSE(search_column(3).has_value());
  x(8, 3) = 300;
  CHECK(search_column(3).has_value());
}

TEST_CASE_FIXTURE(OutlierFixture, "a rare indicator has no outlier") {
  x.col(3).setZero();
  x.col(3).tail(10).setOnes();
  x(7, 3) = 999;
  CHECK_FALSE(search_column(3).has_value());
}

TEST_CASE_FIXTURE(OutlierFixture, "a mostly constant column has no outlier, wherever its mean is") {
  x.col(3).setZero();
  x.col(3).tail(kRowCount / 3).setLinSpaced(0.1, 5);
  x(7, 3) = 999;
  CHECK_FALSE(search_column(3).has_value());
}

TEST_CASE_FIXTURE(OutlierFixture, "find_outlier returns the farthest outlier, if there is one") {
  CHECK_FALSE(search_matrix().has_value());
  x(7, 1) = 99;
  x(50, 4) = -999;
  x(123, 6) = 500;
  const std::optional<Outlier> outlier = search_matrix();
  REQUIRE(outlier.has_value());
  CHECK(outlier->row == 50);
  CHECK(outlier->column == 4);
}

}  // namespace
}  // namespace fcr::tests
