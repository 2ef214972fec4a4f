#pragma once

#include "path/solution.hpp"
#include "selection/design_effect.hpp"
#include "selection/tuning_options.hpp"
#include "solver/objective.hpp"

namespace fcr {

// Makes the loss of one path. It is called for the full data first, without test weights, and then
// concurrently for the folds. A fold's loss must set Scores::held_out.
using LossFactory = std::function<std::shared_ptr<const Loss>(
    const Vector& training_weights, const std::optional<Vector>& test_weights)>;

// Maps a linear predictor to 1 - concordance of one fold's test rows.
using DiscordanceFunction = std::function<double(const Vector& eta)>;

struct TunedFit;

// One outcome to fit.
struct LossFitInput {
  const Folds& folds;
  LossFactory make_loss;
  // Optional. It is called on a worker thread as soon as the fit is tuned, so that a model can use
  // a loss that it kept and then free it.
  std::function<void(const TunedFit&)> on_tuned = {};
  // Required if folds.units is set. It is called after the full data's make_loss.
  std::function<NullScore()> make_null_score = {};
  // Required for Criterion::kConcordance.
  std::function<DiscordanceFunction(const Vector& test_weights)> make_discordance = {};
};

// What all the fits of one call share.
struct FitContext {
  const Design& design;
  const Design& float32_design;
  const TuningOptions& options;
  std::shared_ptr<const Blocks> blocks;
};

// One fit's losses, for the full data and each fold, and the defaults that suit their size. All
// the searches of the fit share it.
class LossProblem {
 public:
  // The last two are from compute_path_std_devs. There is one path for each column of `std_devs`.
  LossProblem(const FitContext& context, const LossFitInput& input, Matrix std_devs,
              VectorIn means);

  Index get_path_count() const { return std_devs_.cols(); }
  const Matrix& get_std_devs() const { return std_devs_; }
  bool has_shared_gram() const { return shared_gram_.has_value(); }

  // The number of events on a path, with a weight of folds.observation_weight counted as one.
  Index count_events(Index path) const;

  // The unweighted penalty, standardized under the path's row weights.
  ElasticNet make_elastic_net(Index path) const;
  Objective make_objective(Index path, std::shared_ptr<const Penalty> penalty) const;
  SelectionCriterion make_criterion(Criterion criterion) const;
  PointScore score_solution(const Solution& solution, Index path,
                            const SelectionCriterion& criterion) const;

  // See DataShapeOptions.
  bool is_wide() const;
  bool is_tall() const;
  double get_default_min_ratio() const;
  EarlyStopping get_default_early_stopping() const;

  const Design& design;
  const TuningOptions& options;
  const Folds& folds;

 private:
  PointScore score_fold_solution(const Solution& solution, Index fold,
                                 const SelectionCriterion& criterion) const;

  const FitContext& context_;
  Matrix std_devs_;
  std::vector<std::shared_ptr<const Loss>> losses_;  // by path
  std::vector<DiscordanceFunction> discordances_;    // by fold, for Criterion::kConcordance
  std::optional<Gram<float>> shared_gram_;
  Vector min_penalty_scales_;  // see compute_min_penalty_scales
  Index event_count_;          // on the full data
  double observation_weight_;  // of an information criterion: includes the design effect
  double sample_size_;         // the n of an information criterion
};

}  // namespace fcr
