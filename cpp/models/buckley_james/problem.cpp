#include "models/buckley_james/problem.hpp"

#include <algorithm>

#include "selection/design_effect.hpp"

namespace fcr::buckley_james {
namespace {

// Columns in groups are left out: BarColumnPenalties removes the aliased ones within each group.
DuplicateColumns find_duplicate_singletons(const Design& design, const Blocks& blocks,
                                           const Vector& weights, const Vector& factors,
                                           VectorIn std_devs) {
  std::vector<int> singletons;
  for (Index block = 0; block < blocks.get_count(); ++block) {
    if (blocks.get_size(block) == 1) singletons.push_back(blocks[block][0]);
  }
  return {design, singletons, weights / weights.sum(), gather_values(factors, singletons),
          gather_values(std_devs, singletons)};
}

// The n of the information criterion.
double compute_criterion_sample_size(const Response& response, const Vector& frequencies,
                                     const BarOptions& options) {
  double sample_size = frequencies.sum();
  if (options.criterion == Criterion::kAuto) {
    const double matched_weight = std::min(response.compute_left_censored_weight(frequencies),
                                           response.compute_right_censored_weight(frequencies));
    sample_size -= (1 - options.auto_criterion.two_sided_censoring_weight) * 2 * matched_weight;
  }
  // Rows censored on one side add little information once they outnumber the others.
  sample_size = std::min(sample_size, 2 * response.compute_informative_weight(frequencies));
  return std::max(sample_size, 2.0);
}

Vector compute_size_penalties(const Response& response, const Folds& folds,
                              const BarOptions& options, VectorIn std_devs) {
  const Vector frequencies = folds.weights / folds.observation_weight;
  const auto is_usable = std_devs.array() > 0 && options.factors.array() < kInfinity;
  const Index penalized_count = (is_usable && options.factors.array() > 0).count();
  const Index unpenalized_count = is_usable.count() - penalized_count;
  const bool is_extended =
      options.criterion == Criterion::kEbic || options.criterion == Criterion::kAuto;
  const Criterion criterion = is_extended ? Criterion::kEbic : Criterion::kBic;
  const double sample_size = compute_criterion_sample_size(response, frequencies, options);
  const double informative_weight = response.compute_informative_weight(frequencies);

  const Index max_size = std::min(penalized_count, (frequencies.array() > 0).count());
  Vector penalties(max_size + 1);
  for (Index size = 0; size <= max_size; ++size) {
    // With an estimated intercept and scale, a small sample's deviance falls faster than
    // chi-squared.
    const Index parameter_count = size + unpenalized_count + 2;
    penalties[size] =
        compute_small_sample_factor(informative_weight, parameter_count) *
        compute_size_penalty(criterion, size, sample_size, std::max<Index>(penalized_count, 1));
  }
  return penalties;
}

// The score is the weighted sum of the centered covariate times the imputed residuals.
NullScore make_null_score(const BarFitInput& input) {
  constexpr double kImputationTolerance = 1e-4;
  const Response response(input.lower, input.upper, input.folds.weights);
  const WeightedResponse weighted_response(response, input.folds.weights);
  const Vector& weights = weighted_response.normalized_weights;
  Vector residuals = Vector::Zero(weights.size());
  make_imputer(weighted_response.intervals)
      ->impute_residuals(Vector::Zero(weights.size()), kImputationTolerance, residuals);
  residuals.array() -= weights.dot(residuals);
  residuals.array() *= weights.array();
  const auto apply_influence = [weights, residuals](Lanes<double> z) {
    for (int lane = 0; lane < z.width; ++lane) {
      auto covariate = z.get_vector(lane);
      const double mean = weights.dot(covariate);
      covariate = (covariate.array() - mean) * residuals.array();
    }
  };
  return {residuals, apply_influence, apply_influence};
}

}  // namespace

BarFitInput apply_design_effect(const Design& design, const BarOptions& options,
                                BarFitInput input) {
  if (!input.folds.units) return input;
  const Folds* folds = &input.folds;
  const Matrix std_devs = compute_path_std_devs(design, {&folds, 1}, Criterion::kBic)[0];
  input.folds.observation_weight = estimate_design_effect(design, *folds, std_devs.col(0),
                                                          options.factors, make_null_score(input));
  return input;
}

BarProblem::BarProblem(const Design& design, const Design& float32_design,
                       const BarOptions& options, const BarFitInput& input, VectorIn std_devs)
    : design(design),
      float32_design(float32_design),
      options(options),
      folds(input.folds),
      all_columns(make_index_range(design.get_column_count())),
      blocks(options.groups, options.factors),
      response(input.lower, input.upper, folds.weights),
      duplicates(
          find_duplicate_singletons(design, blocks, folds.weights, options.factors, std_devs)),
      size_penalties(compute_size_penalties(response, folds, options, std_devs)) {}

}  // namespace fcr::buckley_james
