#include "survival/risk_sets.hpp"

#include "survival/random_outcome.hpp"

namespace fcr::tests {
namespace {

// Evaluates the cells for u = the unit vector of `time`.
std::vector<double> evaluate_cells(const simd::RiskMaps& maps, Index time) {
  std::vector<double> cells(maps.cell_count);
  cells[time] = 1;
  for (Index r = 0; r < maps.run_count; ++r) {
    const simd::RiskMaps::Run& run = maps.runs[r];
    double sum = 0;
    for (int k = 0; k < run.length; ++k) {
      sum += cells[run.source + k * run.source_stride];
      cells[run.cell + k * run.cell_stride] = sum;
    }
  }
  for (const auto& run : std::span(maps.competing_runs, maps.competing_run_count)) {
    const Index position = time - run.first_time;
    for (Index m = 0; m <= position && position < run.length; ++m) {
      cells[maps.first_competing_cell + run.offset + m] = maps.time_scale[run.offset + position];
    }
  }
  return cells;
}

// The matrix of event times by rows that the maps represent.
Matrix expand_risk_maps(const simd::RiskMaps& maps) {
  Matrix matrix(maps.time_count, maps.row_count);
  for (Index t = 0; t < maps.time_count; ++t) {
    const std::vector<double> cells = evaluate_cells(maps, t);
    for (Index i = 0; i < maps.row_count; ++i) {
      matrix(t, i) = cells[maps.first_cell[i]];
      if (!maps.competing_cell) continue;
      matrix(t, i) += cells[maps.competing_cell[i]] * maps.competing_scale[i];
    }
    for (const auto* extra = maps.extra_cells; extra->row >= 0; ++extra) {
      matrix(t, extra->row) += cells[extra->cell];
    }
  }
  return matrix;
}

TEST_CASE("RiskSets represents the at-risk indicator matrix") {
  constexpr Index kRowCount = 400;
  for (const bool has_delayed_entry : {false, true}) {
    for (const int max_time : {5, 30, 100000}) {
      CAPTURE(has_delayed_entry);
      CAPTURE(max_time);
      const RandomOutcome outcome(kRowCount, max_time, has_delayed_entry);
      const TimeIndex index(outcome.start, outcome.stop, outcome.strata);
      const RiskSets risk_sets(index, outcome.event, Flags::Zero(kRowCount), outcome.weights, true);
      Matrix expected = Matrix::Zero(risk_sets.get_event_time_count(), kRowCount);
      std::vector<int> expected_last_times(kRowCount, -1);
      std::vector<int> last_times;
      for (Index i = 0; i < kRowCount; ++i) {
        last_times.push_back(risk_sets.get_last_time(i));
        for (int t = 0; t < expected.rows() && outcome.weights[i] > 0; ++t) {
          const int rank = risk_sets.get_rank(t);
          if (!outcome.is_at_risk(i, index.stratum[rank], index.time[rank])) continue;
          expected(t, i) = 1;
          expected_last_times[i] = t;
        }
      }
      check_close(expand_risk_maps(risk_sets.get_maps()), expected, 0);
      CHECK(last_times == expected_last_times);
    }
  }
}

TEST_CASE("RiskSets finds event times and ties among the rows of positive weight") {
  const TimeIndex index(Vector::Zero(7), Vector{{2, 2, 2, 1, 1, 3, 4}}, IntVector::Zero(7));
  const Flags event{{true, true, false, true, true, false, true}};
  const RiskSets risk_sets(index, event, Flags::Zero(7), Vector{{1, 2, 1, 1, 0, 1, 0}}, true);
  REQUIRE(risk_sets.get_event_time_count() == 2);
  CHECK(index.time[risk_sets.get_rank(0)] == 1);
  CHECK(index.time[risk_sets.get_rank(1)] == 2);
  const simd::RiskMaps maps = risk_sets.get_maps();
  REQUIRE(maps.tie_count == 1);
  CHECK(maps.ties[0].time == 1);
  CHECK(maps.ties[0].count == 2);
  for (int i = 0; i < 7; ++i) CHECK((maps.tie_cell[i] == maps.first_tie_cell) == (i < 2));
}

TEST_CASE("RiskSets weights the subdistribution risk set by G(t-) / G(s-)") {
  constexpr Index kRowCount = 90;
  const RandomOutcome outcome(kRowCount, 10, false);
  const Flags is_competing =
      outcome.event && make_random_matrix(kRowCount, 1, 4).col(0).array() > 0;
  const Flags is_censored = !outcome.event;
  const TimeIndex index(outcome.start, outcome.stop, outcome.strata);
  const RiskSets risk_sets(index, outcome.event && !is_competing, is_competing, outcome.weights,
                           false);
  Matrix expected = Matrix::Zero(risk_sets.get_event_time_count(), kRowCount);
  for (Index i = 0; i < kRowCount; ++i) {
    bool is_at_risk_later = false;
    for (Index t = 0; t < expected.rows() && outcome.weights[i] > 0; ++t) {
      const int stratum = index.stratum[risk_sets.get_rank(t)];
      const double time = index.time[risk_sets.get_rank(t)];
      if (outcome.is_at_risk(i, stratum, time)) {
        expected(t, i) = 1;
      } else if (is_competing[i] && outcome.strata[i] == stratum) {
        expected(t, i) = outcome.compute_product_limit(is_censored, stratum, time - 1) /
                         outcome.compute_product_limit(is_censored, stratum, outcome.stop[i] - 1);
        is_at_risk_later = true;
      }
    }
    CHECK(risk_sets.is_in_subdistribution_risk_set(i) == is_at_risk_later);
  }
  check_close(expand_risk_maps(risk_sets.get_maps()), expected, 1e-14);
}

TEST_CASE("RiskSets takes G from the row's censoring group, and 0 after that group's last row") {
  const Vector start = Vector::Constant(8, -kInfinity);
  const Vector stop{{1, 2, 4, 1, 3, 5, 6, 7}};
  const Flags event{{false, false, false, false, true, true, false, true}};
  const Flags is_competing{{true, false, false, true, false, false, false, false}};
  const RiskSets risk_sets({start, stop, IntVector::Zero(8)}, event, is_competing, Vector::Ones(8),
                           false, TimeIndex(start, stop, IntVector{{0, 0, 0, 1, 1, 1, 1, 1}}));
  const Matrix matrix = expand_risk_maps(risk_sets.get_maps());
  check_close(matrix.col(0), Vector{{0.5, 0, 0}}, 1e-15);
  check_close(matrix.col(3), Vector{{1, 1, 0.5}}, 1e-15);
}

}  // namespace
}  // namespace fcr::tests
