#include "selection/lambda_search.hpp"

#include <deque>

#include "selection/alpha_grid.hpp"
#include "selection/stage.hpp"
#include "support.hpp"

namespace fcr::tests {
namespace {

constexpr Index kGridSize = 40;

// A path whose loss is the squared distance of a point's index from `minimum_index`.
class ParabolaPath final : public TunablePath {
 public:
  struct Options {
    Index minimum_index;
    Index points_per_step = 1;
    Index failure_index = kGridSize;
  };

  explicit ParabolaPath(Options options) : options_(options) {}

  bool set_target_count(Index count) override { return !has_failed() && get_count() < count; }
  std::span<const PointScore> get_scores() const override { return scores_; }
  bool has_failed() const override { return get_count() > options_.failure_index; }
  void check_kkt(const GradientResult&) override {}

  GradientRequest solve_next_segment() override {
    const Index end =
        std::min({get_count() + options_.points_per_step, options_.failure_index + 1, kGridSize});
    for (Index index = get_count(); index < end; ++index) {
      const double distance = index - options_.minimum_index;
      scores_.push_back({distance * distance, index, static_cast<double>(index)});
    }
    return {};
  }

 private:
  Index get_count() const { return std::ssize(scores_); }

  Options options_;
  std::vector<PointScore> scores_;
};

class ParabolaSearch final : public LambdaSearch {
 public:
  ParabolaSearch(SelectionCriterion criterion, EarlyStopping early_stopping,
                 const std::vector<ParabolaPath::Options>& paths)
      : LambdaSearch(std::move(criterion)), early_stopping_(early_stopping) {
    for (const ParabolaPath::Options& options : paths) add_path(paths_.emplace_back(options));
  }

 private:
  AlphaGrid make_grid() override {
    return {make_geometric_grid(1, 1e-3, kGridSize), early_stopping_};
  }

  EarlyStopping early_stopping_;
  std::deque<ParabolaPath> paths_;
};

// The first of `paths` is for the full data, and the others are for folds of equal weight.
SearchResult run_parabola_search(Criterion criterion, EarlyStopping early_stopping,
                                 const std::vector<ParabolaPath::Options>& paths) {
  const Vector weights = Vector::Ones(2);
  const Matrix X = make_random_matrix(2, 1, 0);
  const auto design = make_dense_design(X.data(), 2, 1, 1, 2, weights);
  const Matrix fold_weights = Matrix::Ones(2, paths.size() - 1);
  const Folds::View view(fold_weights.data(), 2, fold_weights.cols());
  ParabolaSearch search({criterion, {weights, 1, view, view}}, early_stopping, paths);
  run_stage(*design, "Testing", 1, [&](Index) { return SearchList{&search}; });
  return search.get_result();
}

TEST_CASE("a search selects by its folds, or else by the full-data criterion") {
  const auto by_folds =
      run_parabola_search(Criterion::kCv, EarlyStopping::kNever, {{3}, {8}, {12}});
  CHECK(by_folds.alphas.size() == kGridSize);
  CHECK(by_folds.selection.best_index == 10);
  CHECK(by_folds.selection.get_best_value() == 4);
  CHECK_FALSE(by_folds.failed_index.has_value());
  const auto by_bic = run_parabola_search(Criterion::kBic, EarlyStopping::kNever, {{3}});
  CHECK(by_bic.selection.best_index == 3);
}

TEST_CASE("an early stop does not depend on how far the paths run ahead") {
  const SearchResult expected =
      run_parabola_search(Criterion::kCv, EarlyStopping::kAfterMinimum, {{3}, {9}, {11}});
  CHECK(expected.selection.best_index == 10);
  CHECK(expected.alphas.size() < 20);
  const SearchResult actual = run_parabola_search(Criterion::kCv, EarlyStopping::kAfterMinimum,
                                                  {{3, 7}, {9, kGridSize}, {11, 25}});
  check_close(actual.alphas, expected.alphas, 0);
  check_close(actual.selection.mean, expected.selection.mean, 0);
}

TEST_CASE("a search ends before the first convergence failure of any path") {
  const SearchResult result = run_parabola_search(Criterion::kCv, EarlyStopping::kNever,
                                                  {{3, kGridSize, 9}, {20, 1, 6}, {20, 2}});
  CHECK(result.failed_index.value_or(-1) == 6);
  CHECK(result.alphas.size() == 6);
  CHECK(result.selection.best_index == 5);
}

TEST_CASE("a failure at the first alpha still reports that point") {
  const SearchResult result =
      run_parabola_search(Criterion::kCv, EarlyStopping::kNever, {{3, 1, 0}, {8}, {12}});
  CHECK(result.failed_index.value_or(-1) == 0);
  CHECK(result.alphas.size() == 1);
}

}  // namespace
}  // namespace fcr::tests
