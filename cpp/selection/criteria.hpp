#pragma once

#include "types.hpp"

namespace fcr {

enum class Criterion {
  kCv,           // the lowest mean held-out loss
  kCvOneError,   // the largest alpha within one standard error of its difference from that
  kConcordance,  // see select_by_concordance
  kBic,
  kEbic,
  kAuto,  // for BAR: kEbic, then kCv if the result is inconclusive
  kSize,  // the first model that has at least a given number of blocks
};

inline bool uses_cross_validation(Criterion criterion) {
  return criterion == Criterion::kCv || criterion == Criterion::kCvOneError ||
         criterion == Criterion::kConcordance;
}

inline bool is_information_criterion(Criterion criterion) {
  return criterion == Criterion::kBic || criterion == Criterion::kEbic;
}

// A criterion's value at each point of a grid, and the selected point. Lower is better.
struct SelectionResult {
  Index best_index = 0;
  Vector mean;
  // Of the mean, or for Criterion::kCvOneError of its difference from the lowest mean. NaN without
  // cross-validation.
  Vector std_error;
  Matrix fold_losses = {};  // points by folds; empty without cross-validation

  double get_best_value() const { return mean[best_index]; }
};

// The index of the first minimum. NaN is larger than every number.
Index find_minimum_index(VectorIn values);

// `fold_losses` has the mean held-out losses, with a row for each of the descending alphas. The
// folds are averaged with `fold_weights`.
SelectionResult select_by_cross_validation(Criterion criterion, MatrixIn fold_losses,
                                           VectorIn fold_weights);

// For a path that starts at the null model. Selects the lowest mean of 1 - concordance among the
// points whose mean loss is below the null model's by more than one standard error of the
// difference, or the null model if there are none.
SelectionResult select_by_concordance(MatrixIn fold_discordances, MatrixIn fold_losses,
                                      VectorIn fold_weights);

// The standard error of the mean difference between two models' losses on the same folds.
double compute_paired_std_error(const Vector& losses, const Vector& other_losses);

// Whether the best value of `selection` is below that of `baseline` by more than `std_error_count`
// paired standard errors. Without cross-validation, any improvement counts.
bool is_significantly_better(const SelectionResult& selection, const SelectionResult& baseline,
                             double std_error_count);

// What an information criterion adds to the deviance of a model with k = `size` of p =
// `column_count` variables: k log(n), plus 2 log(p^k / k!) for Criterion::kEbic. The ratio p^k / k!
// bounds the number of such models, and unlike the binomial coefficient it increases up to k = p.
double compute_size_penalty(Criterion criterion, double size, double sample_size,
                            double column_count);

}  // namespace fcr
