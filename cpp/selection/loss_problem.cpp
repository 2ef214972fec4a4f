#include "selection/loss_problem.hpp"

#include <algorithm>
#include <cmath>

#include "selection/rare_columns.hpp"

namespace fcr {

LossProblem::LossProblem(const FitContext& context, const LossFitInput& input, Matrix std_devs,
                         VectorIn means)
    : design(context.design),
      options(context.options),
      folds(input.folds),
      context_(context),
      std_devs_(std::move(std_devs)),
      losses_(get_path_count()),
      observation_weight_(folds.observation_weight) {
  losses_[0] = input.make_loss(folds.weights, std::nullopt);
  const Index fold_count = get_path_count() - 1;
  parallel_for(fold_count, [&](Index fold) {
    losses_[1 + fold] = input.make_loss(folds.train.col(fold), Vector(folds.test.col(fold)));
  });
  if (options.criterion == Criterion::kConcordance) {
    for (Index fold = 0; fold < fold_count; ++fold)
      discordances_.push_back(input.make_discordance(folds.test.col(fold)));
  }
  event_count_ = count_events(0);
  if (options.penalty.standardize) {
    min_penalty_scales_ =
        compute_min_penalty_scales(design, folds.weights, means, std_devs_.col(0), event_count_);
  }
  if (folds.units && is_information_criterion(options.criterion)) {
    observation_weight_ = estimate_design_effect(design, folds, std_devs_.col(0),
                                                 options.penalty.factors, input.make_null_score());
  }
  const double event_weight = losses_[0]->get_event_fraction() * folds.weights.sum();
  sample_size_ = std::max(event_weight / observation_weight_, 2.0);

  const Index column_count = design.get_column_count();
  if (fold_count > 0 && is_tall() && column_count <= options.data_shape.max_shared_gram_columns) {
    shared_gram_.emplace(context.float32_design,
                         losses_[0]->make_hessian_f32(Vector::Zero(design.get_row_count())));
    shared_gram_->append_columns(make_index_range(column_count));
  }
}

Index LossProblem::count_events(Index path) const {
  const double weight_sum = path == 0 ? folds.weights.sum() : folds.train.col(path - 1).sum();
  return std::llround(losses_[path]->get_event_fraction() * weight_sum / folds.observation_weight);
}

ElasticNet LossProblem::make_elastic_net(Index path) const {
  const std::span<const double> min_scales(min_penalty_scales_.data(), min_penalty_scales_.size());
  return {design, options.penalty, std_devs_.col(path).data(), context_.blocks, {}, min_scales};
}

Objective LossProblem::make_objective(Index path, std::shared_ptr<const Penalty> penalty) const {
  const Loss& loss = *losses_[path];
  // A fold gains nothing from more accuracy once the penalty is below its gradient's sampling
  // noise.
  const double gradient_noise =
      loss.get_event_fraction() / std::sqrt(std::max<Index>(loss.get_effective_sample_size(), 1));
  return {.design = design,
          .float32_design = context_.float32_design,
          .loss = loss,
          .penalty = std::move(penalty),
          .min_kkt_scale = path > 0 ? gradient_noise : 0,
          .shared_gram = shared_gram_ ? &*shared_gram_ : nullptr,
          .frequency_weights = path == 0 && folds.has_frequency_weights ? &folds.weights : nullptr};
}

SelectionCriterion LossProblem::make_criterion(Criterion criterion) const {
  // Near saturation the deviance falls to 0, so an information criterion would select the largest
  // model.
  const double max_added_size =
      criterion == Criterion::kSize ? options.max_selected : sample_size_ / 2;
  const double noise_threshold =
      options.noise_variable_count * std::log(sample_size_ * design.get_column_count());
  return {criterion, folds, max_added_size, noise_threshold};
}

PointScore LossProblem::score_solution(const Solution& solution, Index path,
                                       const SelectionCriterion& criterion) const {
  if (path > 0) return score_fold_solution(solution, path - 1, criterion);
  const Index size = criterion.get_type() == Criterion::kSize
                         ? count_blocks(solution.coef.columns, options.penalty.groups)
                         : solution.coef.values.size();
  const double log_likelihood = solution.log_likelihood / observation_weight_;
  const double size_penalty =
      compute_size_penalty(criterion.get_type(), size, sample_size_, design.get_column_count());
  const Index unpenalized_size = std::ranges::count_if(
      solution.coef.columns, [&](int j) { return options.penalty.factors[j] == 0; });
  return {size_penalty - 2 * log_likelihood, size, log_likelihood, unpenalized_size};
}

PointScore LossProblem::score_fold_solution(const Solution& solution, Index fold,
                                            const SelectionCriterion& criterion) const {
  PointScore score{-solution.held_out / criterion.get_test_weight(fold)};
  if (criterion.get_type() == Criterion::kConcordance) {
    const Coefficients& coef = solution.coef;
    score.discordance = discordances_[fold](design.multiply_vector(coef.columns, coef.values));
  }
  return score;
}

bool LossProblem::is_wide() const {
  const DataShapeOptions& shape = options.data_shape;
  return context_.blocks->get_count() >
         std::max<double>(shape.wide_block_count, shape.wide_blocks_per_event * event_count_);
}

bool LossProblem::is_tall() const {
  return design.get_column_count() * options.data_shape.tall_events_per_column <= event_count_;
}

double LossProblem::get_default_min_ratio() const {
  const DataShapeOptions& shape = options.data_shape;
  const bool is_underdetermined = design.get_column_count() > event_count_;
  return is_underdetermined ? shape.min_ratio_if_underdetermined : shape.min_ratio;
}

EarlyStopping LossProblem::get_default_early_stopping() const {
  if (options.criterion == Criterion::kSize) return EarlyStopping::kAfterMinimum;
  const DataShapeOptions& shape = options.data_shape;
  const double event_count = event_count_;
  const double max_column_count =
      std::max(std::min<double>(shape.full_path_column_count, event_count / 2),
               shape.full_path_columns_per_event * event_count);
  return design.get_column_count() <= max_column_count ? EarlyStopping::kOnPlateau
                                                       : EarlyStopping::kAfterMinimum;
}

}  // namespace fcr
