#include "models/cox/held_out.hpp"

#include "survival/concordance.hpp"

namespace fcr {
namespace {

// A test row's eta is an outlier if it lies this fraction of the training range outside that range.
constexpr double kEtaOutlierMargin = 0.3;

std::vector<int> find_positive_rows(const Vector& weights) {
  std::vector<int> rows;
  for (int i = 0; i < weights.size(); ++i) {
    if (weights[i] > 0) rows.push_back(i);
  }
  return rows;
}

// `Width` is eta.width.
template <int Width>
void clip_test_outliers(Lanes<double> eta, const std::vector<int>& training_rows,
                        const std::vector<int>& test_rows) {
  using Row = Eigen::Array<double, Width, 1>;
  Row minimum = Row::Constant(kInfinity);
  Row maximum = Row::Constant(-kInfinity);
  for (const int i : training_rows) {
    const Eigen::Map<const Row> row(eta.get_row(0, i));
    minimum = minimum.min(row);
    maximum = maximum.max(row);
  }
  const Row lower_limit = minimum - kEtaOutlierMargin * (maximum - minimum);
  const Row upper_limit = maximum + kEtaOutlierMargin * (maximum - minimum);
  for (const int i : test_rows) {
    Eigen::Map<Row> row(eta.get_row(0, i));
    const bool has_outlier = (row - upper_limit).max(lower_limit - row).maxCoeff() > 0;
    if (!has_outlier) continue;
    row = (row > upper_limit).select(maximum, row);
    row = (row < lower_limit).select(minimum, row);
  }
}

// The test rows' outcomes as count_pairs takes them. Times are ranks.
struct ConcordanceRows {
  ConcordanceRows(const CoxOutcome& outcome, const Vector& test_weights)
      : rows(find_positive_rows(test_weights)),
        weights(gather_values(test_weights, rows)),
        offset(gather_values(outcome.offset, rows)),
        start(rows.size()),
        lower(rows.size()),
        upper(rows.size()),
        strata(rows.size()) {
    const TimeIndex& time_index = outcome.time_index;
    for (Index k = 0; k < std::ssize(rows); ++k) {
      const int i = rows[k];
      start[k] = time_index.start[i];
      // A row with a competing event never has the event, so it is censored after every time.
      lower[k] = outcome.has_competing_event[i] ? time_index.get_rank_count() : time_index.stop[i];
      upper[k] = outcome.event[i] ? lower[k] : kInfinity;
      strata[k] = time_index.stratum[time_index.stop[i]];
    }
  }

  double compute_discordance(const Vector& eta) const {
    const Vector risk = offset + gather_values(eta, rows);
    if (!risk.allFinite()) return kNaN;
    const PairCounts counts = count_pairs(risk, lower, upper, start, weights, strata);
    return 1 - counts.get_concordance();
  }

  std::vector<int> rows;
  Vector weights;
  Vector offset;
  Vector start;
  Vector lower;
  Vector upper;
  IntVector strata;
};

}  // namespace

HeldOutScore make_likelihood_score(std::shared_ptr<const PartialLikelihood> combined_likelihood,
                                   const Vector& training_weights, const Vector& test_weights) {
  return
      [likelihood = std::move(combined_likelihood),
       training_rows = find_positive_rows(training_weights),
       test_rows = find_positive_rows(test_weights)](Lanes<double> eta, std::span<double> scores) {
        if (eta.width == 1) {
          clip_test_outliers<1>(eta, training_rows, test_rows);
        } else {
          clip_test_outliers<kLanes<double>>(eta, training_rows, test_rows);
        }
        likelihood->compute_log_likelihoods(eta, scores);
      };
}

std::function<double(const Vector&)> make_discordance_function(const CoxOutcome& outcome,
                                                               const Vector& test_weights) {
  return std::bind_front(&ConcordanceRows::compute_discordance,
                         ConcordanceRows(outcome, test_weights));
}

}  // namespace fcr
