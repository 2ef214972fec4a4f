#include "selection/selection_criterion.hpp"

namespace fcr {

SelectionCriterion::SelectionCriterion(Criterion criterion, const Folds& folds,
                                       double max_added_size, double noise_threshold)
    : criterion_(criterion), max_added_size_(max_added_size), noise_threshold_(noise_threshold) {
  if (uses_cross_validation(criterion)) test_weights_ = folds.compute_test_weights();
}

SelectionResult SelectionCriterion::select_point(const PathScores& scores, Index count) const {
  if (!has_folds()) {
    return {.best_index = find_minimum_index(compute_values(scores, count)),
            .mean = Vector::NullaryExpr(count, [&](Index k) { return scores[0][k].loss; }),
            .std_error = Vector::Constant(count, kNaN)};
  }
  const Matrix losses = collect_fold_values(scores, count, &PointScore::loss);
  if (criterion_ != Criterion::kConcordance)
    return select_by_cross_validation(criterion_, losses, test_weights_);
  const Matrix discordances = collect_fold_values(scores, count, &PointScore::discordance);
  const bool starts_at_null_model = count > 0 && scores[0][0].size == scores[0][0].unpenalized_size;
  if (starts_at_null_model) return select_by_concordance(discordances, losses, test_weights_);
  return select_by_cross_validation(Criterion::kCv, discordances, test_weights_);
}

Vector SelectionCriterion::compute_values(const PathScores& scores, Index count) const {
  if (has_folds()) return select_point(scores, count).mean;
  const auto get_added_size = [&](Index k) -> double {
    return scores[0][k].size - scores[0][0].size;
  };
  return Vector::NullaryExpr(count, [&](Index k) {
    if (criterion_ != Criterion::kSize)
      return get_added_size(k) > max_added_size_ ? kInfinity : scores[0][k].loss;
    // Several blocks may enter in one step, so the first point to reach the size may exceed it.
    return k > 0 && get_added_size(k - 1) >= max_added_size_ ? kInfinity : -get_added_size(k);
  });
}

double SelectionCriterion::compute_noise_threshold(const PathScores& scores, Index index,
                                                   Index other_index) const {
  if (!has_folds()) return noise_threshold_;
  const Matrix losses = select_point(scores, std::max(index, other_index) + 1).fold_losses;
  return compute_paired_std_error(losses.row(index), losses.row(other_index));
}

Matrix SelectionCriterion::collect_fold_values(const PathScores& scores, Index count,
                                               double PointScore::* value) const {
  return Matrix::NullaryExpr(count, test_weights_.size(),
                             [&](Index k, Index fold) { return scores[1 + fold][k].*value; });
}

}  // namespace fcr
