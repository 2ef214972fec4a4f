#include "selection/early_stopping.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

// Applies the rule at the last of `scores`. An information criterion has a noise threshold of 1.
bool should_stop_at_end(const Vector& alphas, const std::vector<PointScore>& scores,
                        EarlyStopping early_stopping = EarlyStopping::kAfterMinimum) {
  const AlphaGrid grid{alphas, early_stopping};
  const SelectionCriterion criterion(Criterion::kBic, Folds{}, kInfinity, 1);
  return EarlyStoppingRule(grid, criterion).should_stop({scores}, std::ssize(scores));
}

// The second point is the minimum, at alpha = 1 with size 5.
bool should_stop_after_rise(double alpha, double rise, Index size = 6,
                            EarlyStopping early_stopping = EarlyStopping::kAfterMinimum) {
  return should_stop_at_end(Vector{{2, 1, alpha}}, {{50, 0, 0}, {0, 5, 10}, {rise, size, 20}},
                            early_stopping);
}

TEST_CASE("early stopping needs a larger rise of the criterion closer to its minimum") {
  CHECK_FALSE(should_stop_after_rise(0.8, 100));
  CHECK(should_stop_after_rise(0.7, 3.1));
  CHECK_FALSE(should_stop_after_rise(0.7, 2.9));
  CHECK(should_stop_after_rise(0.5, 1.1));
  CHECK_FALSE(should_stop_after_rise(0.5, 0.9));
  CHECK_FALSE(should_stop_after_rise(0.5, 100, 6, EarlyStopping::kOnPlateau));
}

TEST_CASE("early stopping accepts a small rise once the model is much larger than the best") {
  CHECK(should_stop_after_rise(0.9, 0.6, 50));
  CHECK_FALSE(should_stop_after_rise(0.9, 0.6, 49));
  CHECK_FALSE(should_stop_after_rise(0.9, 0.4, 50));
}

TEST_CASE("a plateau needs a small absolute gain and a small relative gain") {
  const auto should_stop = [](double earlier_gain, double last_gain, EarlyStopping early_stopping) {
    return should_stop_at_end(Vector{{4, 2, 1}},
                              {{3, 0, 0}, {2, 1, earlier_gain}, {1, 2, earlier_gain + last_gain}},
                              early_stopping);
  };
  CHECK(should_stop(1000, 0.005, EarlyStopping::kOnPlateau));
  CHECK(should_stop(1000, 0.005, EarlyStopping::kAfterMinimum));
  CHECK_FALSE(should_stop(1000, 0.005, EarlyStopping::kNever));
  CHECK_FALSE(should_stop(1000, 0.02, EarlyStopping::kOnPlateau));
  CHECK_FALSE(should_stop(10, 0.005, EarlyStopping::kOnPlateau));
}

TEST_CASE("a cross-validated rise is measured in paired standard errors") {
  const Matrix test_weights = Matrix::Identity(2, 2);
  const Folds::View view(test_weights.data(), 2, 2);
  const SelectionCriterion criterion(Criterion::kCv, {Vector::Ones(2), 1, view, view});
  const AlphaGrid grid{Vector{{1, 0.5}}, EarlyStopping::kAfterMinimum};
  // With two folds, the mean rise exceeds its standard error exactly if both folds rise.
  const auto should_stop = [&](double first_rise, double second_rise) {
    const std::vector<PointScore> full_data{{0, 0, 0}, {0, 1, 10}};
    const std::vector<PointScore> first_fold{{1}, {1 + first_rise}};
    const std::vector<PointScore> second_fold{{90}, {90 + second_rise}};
    return EarlyStoppingRule(grid, criterion).should_stop({full_data, first_fold, second_fold}, 2);
  };
  CHECK(should_stop(0.1, 0.2));
  CHECK_FALSE(should_stop(-0.1, 20));
}

TEST_CASE("checks occur when alpha has fallen to 0.7 of its last value, or after 8 points") {
  const SelectionCriterion criterion(Criterion::kBic, Folds{});
  const AlphaGrid coarse{Vector{{1, 0.9, 0.8, 0.6, 0.5, 0.4, 0.3}}, EarlyStopping::kOnPlateau};
  CHECK(EarlyStoppingRule(coarse, criterion).get_next_check_count(0) == 4);
  CHECK(EarlyStoppingRule(coarse, criterion).get_next_check_count(4) == 6);
  CHECK(EarlyStoppingRule(coarse, criterion).get_next_check_count(6) == 7);
  const AlphaGrid fine{Vector::LinSpaced(30, 1, 0.9), EarlyStopping::kOnPlateau};
  CHECK(EarlyStoppingRule(fine, criterion).get_next_check_count(8) == 16);
}

}  // namespace
}  // namespace fcr::tests
