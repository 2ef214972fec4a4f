#include "selection/criteria.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace fcr {
namespace {

// log(k!) by Stirling's series. std::lgamma is not thread-safe, since it sets the global signgam.
double compute_log_factorial(double k) {
  // The series is accurate to rounding from here on. A smaller k is shifted up by the recurrence.
  constexpr double kMinStirlingArgument = 20;
  double shift_product = 1;
  for (; k < kMinStirlingArgument; ++k) shift_product *= k + 1;
  const double square = k * k;
  // 1 / (12 k) - 1 / (360 k^3) + 1 / (1260 k^5) - 1 / (1680 k^7)
  const double series =
      (1 - (1 - (2.0 / 7 - 3 / (14 * square)) / square) / (30 * square)) / (12 * k);
  return k * std::log(k) - k + std::log(2 * std::numbers::pi * k) / 2 + series -
         std::log(shift_product);
}

struct FoldAverage {
  double mean;
  double std_error;
};

FoldAverage compute_fold_average(const Vector& losses, const Vector& normalized_weights) {
  const double mean = losses.dot(normalized_weights);
  const double variance = ((losses.array() - mean).square() * normalized_weights.array()).sum();
  return {mean, std::sqrt(variance / std::max<Index>(losses.size() - 1, 1))};
}

// Most of the variation between folds is common to all alphas, so the rule uses paired differences.
void apply_one_std_error_rule(SelectionResult& selection, const Vector& normalized_weights) {
  const Matrix differences =
      selection.fold_losses.rowwise() - selection.fold_losses.row(selection.best_index);
  for (Index k = 0; k < differences.rows(); ++k) {
    const FoldAverage difference = compute_fold_average(differences.row(k), normalized_weights);
    selection.std_error[k] = difference.std_error;
    if (k < selection.best_index && difference.mean <= difference.std_error)
      selection.best_index = k;
  }
}

}  // namespace

Index find_minimum_index(VectorIn values) {
  Index best = 0;
  for (Index k = 1; k < values.size(); ++k) {
    if (values[k] < values[best] || (std::isnan(values[best]) && !std::isnan(values[k]))) best = k;
  }
  return best;
}

SelectionResult select_by_cross_validation(Criterion criterion, MatrixIn fold_losses,
                                           VectorIn fold_weights) {
  const Vector normalized_weights = fold_weights / fold_weights.sum();
  const Index point_count = fold_losses.rows();
  SelectionResult selection{0, Vector(point_count), Vector(point_count), fold_losses};
  for (Index k = 0; k < point_count; ++k) {
    const FoldAverage average = compute_fold_average(fold_losses.row(k), normalized_weights);
    selection.mean[k] = average.mean;
    selection.std_error[k] = average.std_error;
  }
  selection.best_index = find_minimum_index(selection.mean);
  if (criterion == Criterion::kCvOneError && point_count > 0)
    apply_one_std_error_rule(selection, normalized_weights);
  return selection;
}

// The best of many noisy concordances usually exceeds the null model's even on pure noise. The
// deviance is the more powerful statistic, so it decides which points compete. It also breaks ties,
// since concordance ignores the scale of the coefficients.
SelectionResult select_by_concordance(MatrixIn fold_discordances, MatrixIn fold_losses,
                                      VectorIn fold_weights) {
  SelectionResult selection =
      select_by_cross_validation(Criterion::kCv, fold_discordances, fold_weights);
  selection.best_index = 0;
  const Vector normalized_weights = fold_weights / fold_weights.sum();
  std::pair best_key(kInfinity, kInfinity);
  for (Index k = 1; k < fold_losses.rows(); ++k) {
    const FoldAverage change =
        compute_fold_average(fold_losses.row(k) - fold_losses.row(0), normalized_weights);
    const std::pair key(selection.mean[k], change.mean);
    if (change.mean < -change.std_error && key < best_key) {
      best_key = key;
      selection.best_index = k;
    }
  }
  return selection;
}

double compute_paired_std_error(const Vector& losses, const Vector& other_losses) {
  const Vector equal_weights = Vector::Constant(losses.size(), 1.0 / losses.size());
  return compute_fold_average(losses - other_losses, equal_weights).std_error;
}

bool is_significantly_better(const SelectionResult& selection, const SelectionResult& baseline,
                             double std_error_count) {
  const bool is_paired = selection.fold_losses.size() > 0 && baseline.fold_losses.size() > 0 &&
                         std::isfinite(baseline.get_best_value());
  double margin = 0;
  if (is_paired) {
    margin =
        std_error_count * compute_paired_std_error(selection.fold_losses.row(selection.best_index),
                                                   baseline.fold_losses.row(baseline.best_index));
  }
  return selection.get_best_value() < baseline.get_best_value() - margin;
}

double compute_size_penalty(Criterion criterion, double size, double sample_size,
                            double column_count) {
  const double bic_penalty = size * std::log(sample_size);
  if (criterion != Criterion::kEbic || size == 0) return bic_penalty;
  return bic_penalty + 2 * (size * std::log(column_count) - compute_log_factorial(size));
}

}  // namespace fcr
