#include "survival/score_groups.hpp"

#include <algorithm>

#include "survival/time_index.hpp"

namespace fcr {
namespace {

// Scores that differ by less than this fraction of the largest magnitude are equal.
constexpr double kScoreResolution = 1e-9;

// The sums of the weights and of the weighted scores, over the ranks before each rank.
struct ScoreSums {
  Vector weights;
  Vector scores;
};

struct ScoreSplit {
  Index rank = 0;  // the first of the upper part
  double gain = 0;
};

ScoreSums accumulate_scores(const TimeIndex& score_index, VectorIn scores, VectorIn weights) {
  const Index size = score_index.get_rank_count() + 1;
  ScoreSums sums{Vector::Zero(size), Vector::Zero(size)};
  for (Index i = 0; i < scores.size(); ++i) {
    sums.weights[score_index.stop[i] + 1] += weights[i];
    sums.scores[score_index.stop[i] + 1] += weights[i] * scores[i];
  }
  std::partial_sum(sums.weights.begin(), sums.weights.end(), sums.weights.begin());
  std::partial_sum(sums.scores.begin(), sums.scores.end(), sums.scores.begin());
  return sums;
}

// The best split of any interval between consecutive `edges`. Its gain is 0 if there is none.
ScoreSplit find_best_split(const ScoreSums& sums, const std::vector<Index>& edges,
                           double min_weight) {
  ScoreSplit best;
  for (std::size_t k = 1; k < edges.size(); ++k) {
    const Index begin = edges[k - 1];
    const Index end = edges[k];
    for (Index rank = begin + 1; rank < end; ++rank) {
      const double lower_weight = sums.weights[rank] - sums.weights[begin];
      const double upper_weight = sums.weights[end] - sums.weights[rank];
      if (std::min(lower_weight, upper_weight) < min_weight) continue;
      const double difference = (sums.scores[end] - sums.scores[rank]) / upper_weight -
                                (sums.scores[rank] - sums.scores[begin]) / lower_weight;
      const double gain = difference * difference / (1 / lower_weight + 1 / upper_weight);
      if (gain > best.gain) best = {rank, gain};
    }
  }
  return best;
}

}  // namespace

IntVector group_by_score(VectorIn scores, VectorIn weights, const IntVector& strata,
                         const IntVector& max_counts, double min_weight) {
  const double magnitude = (weights.array() > 0).select(scores.cwiseAbs(), 0).maxCoeff();
  if (!(magnitude > 0)) return IntVector::Zero(scores.size());
  const Vector rounded_scores = (scores / (magnitude * kScoreResolution)).array().round();
  const TimeIndex score_index(rounded_scores, rounded_scores, strata);
  const ScoreSums sums = accumulate_scores(score_index, rounded_scores, weights);

  IntVector rank_groups(score_index.get_rank_count());
  for (Index begin = 0; begin < rank_groups.size();) {
    const int stratum = score_index.stratum[begin];
    const Index end =
        std::ranges::upper_bound(score_index.stratum, stratum) - score_index.stratum.begin();
    std::vector<Index> edges{begin, end};
    while (std::ssize(edges) <= max_counts[stratum]) {
      const ScoreSplit split = find_best_split(sums, edges, min_weight);
      if (split.gain == 0) break;
      edges.insert(std::ranges::upper_bound(edges, split.rank), split.rank);
    }
    for (int k = 0; k + 1 < std::ssize(edges); ++k) {
      rank_groups.segment(edges[k], edges[k + 1] - edges[k]).setConstant(k);
    }
    begin = end;
  }
  return rank_groups(score_index.stop);
}

}  // namespace fcr
