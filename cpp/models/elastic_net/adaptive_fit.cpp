#include "models/elastic_net/adaptive_fit.hpp"

#include <cmath>

#include "selection/alpha_grid.hpp"
#include "selection/stage.hpp"

namespace fcr {
namespace {

constexpr const char* kStageOne = "Stage one";
constexpr const char* kStageTwo = "Stage two";

// A variable that stage one drops cannot return, so it uses the less conservative criterion.
Criterion get_stage_one_criterion(Criterion criterion) {
  if (uses_cross_validation(criterion)) return Criterion::kCv;
  if (criterion == Criterion::kEbic) return Criterion::kBic;
  return criterion;
}

Vector make_ridge_grid(std::optional<double> fixed_ridge, const RidgeGridOptions& options) {
  if (fixed_ridge) return Vector::Constant(1, *fixed_ridge);
  return make_geometric_grid(options.max_ridge, options.min_ratio, options.count);
}

// By block.
Vector compute_adaptive_weights(const ElasticNet& penalty, const Coefficients& initial_coef,
                                double gamma) {
  return penalty.compute_block_magnitudes(initial_coef).unaryExpr([&](double magnitude) {
    return magnitude > 0 || gamma == 0 ? std::pow(magnitude, -gamma) : kInfinity;
  });
}

// The stages of one fit. Each start_ method returns the searches that must finish before the next.
class AdaptiveStages {
 public:
  AdaptiveStages(LossTuner& tuner, const AdaptiveOptions& options)
      : tuner_(tuner), problem_(tuner.problem), options_(options) {}

  SearchList start_elastic_net_stage_one();
  SearchList start_screened_stage_one();
  SearchList start_stage_two_candidates();
  SearchList start_final_stage_two();
  AdaptiveFit finish_fit();

 private:
  // A source of adaptive weights, with the stage two that uses them.
  struct Candidate {
    const LossSearch* stage_one = nullptr;
    double gamma = 0;
    LossSearch* stage_two = nullptr;
  };

  bool is_screening_forced() const { return options_.initial_alpha == kInfinity; }
  bool should_try_screening() const;
  SearchSpec make_stage_one_spec() const;
  AlphaGrid make_stage_one_l1_grid(double lambda_max) const;
  Candidate add_candidate(const LossSearch* stage_one, double gamma,
                          const std::optional<Vector>& alphas);
  Candidate select_candidate();
  Vector compute_column_weights(const Coefficients& initial_coef, double gamma) const;

  LossTuner& tuner_;
  const LossProblem& problem_;
  const AdaptiveOptions& options_;
  LossSearch* elastic_net_stage_one_ = nullptr;
  LossSearch* screened_stage_one_ = nullptr;
  std::vector<Candidate> gamma_candidates_;
  std::optional<Candidate> screened_candidate_;
  Candidate selected_;
};

SearchSpec AdaptiveStages::make_stage_one_spec() const {
  return {kStageOne, get_stage_one_criterion(options_.tuning.criterion),
          options_.fold_tol_multiple};
}

AlphaGrid AdaptiveStages::make_stage_one_l1_grid(double lambda_max) const {
  const double min_ratio = problem_.get_default_min_ratio();
  const EarlyStopping early_stopping = problem_.get_default_early_stopping();
  Index count = 1 + std::lround(-std::log10(min_ratio) * options_.stage_one.alphas_per_decade);
  // A grid that will probably be solved to its end is limited to one segment.
  if (early_stopping == EarlyStopping::kOnPlateau) count = std::min<Index>(count, kSegmentSize);
  return {make_geometric_grid(lambda_max, min_ratio, count), early_stopping};
}

SearchList AdaptiveStages::start_elastic_net_stage_one() {
  SearchSpec spec = make_stage_one_spec();
  spec.make_penalty = [this](Index path) {
    return std::make_shared<ElasticNet>(problem_.make_elastic_net(path));
  };
  if (is_screening_forced()) {
    // Screening needs only the ranking of the blocks at the null model.
    spec.make_grid = [](double) { return AlphaGrid{Vector::Zero(1)}; };
    spec.make_lambda = [](double) { return kNullModelLambda; };
  } else if (options_.initial_alpha) {
    spec.make_grid = [this](double) {
      return AlphaGrid{make_ridge_grid(options_.ridge, options_.stage_one.ridge_grid),
                       problem_.get_default_early_stopping()};
    };
    spec.make_lambda = [this](double ridge) { return Lambda{*options_.initial_alpha, ridge}; };
  } else {
    spec.make_grid = [this](double lambda_max) { return make_stage_one_l1_grid(lambda_max); };
    spec.make_lambda = [this](double l1) {
      const double l1_ratio = options_.stage_one.l1_ratio;
      return Lambda{l1, options_.ridge.value_or(l1 * (1 - l1_ratio) / (2 * l1_ratio))};
    };
  }
  elastic_net_stage_one_ = tuner_.add_search(std::move(spec));
  return {elastic_net_stage_one_};
}

bool AdaptiveStages::should_try_screening() const {
  const bool is_fully_tuned = !options_.initial_alpha && !options_.ridge && !options_.gamma;
  const double signal_score = elastic_net_stage_one_->get_path(0).signal_score;
  return is_fully_tuned && uses_cross_validation(options_.tuning.criterion) && problem_.is_wide() &&
         signal_score > options_.screened_start.min_signal_score;
}

// Each path ranks the blocks on its own training rows.
SearchList AdaptiveStages::start_screened_stage_one() {
  if (!is_screening_forced() && !should_try_screening()) return {};
  SearchSpec spec = make_stage_one_spec();
  spec.make_penalty = [this](Index path) {
    const ElasticNet penalty = problem_.make_elastic_net(path);
    Vector weights = Vector::Constant(penalty.get_blocks().get_count(), kInfinity);
    for (const int block : elastic_net_stage_one_->get_path(path).top_ranked_blocks)
      weights[block] = 1;
    return std::make_shared<ElasticNet>(penalty.make_reweighted(weights));
  };
  spec.make_grid = [this](double) {
    return AlphaGrid{make_ridge_grid(options_.ridge, options_.screened_start.ridge_grid)};
  };
  spec.make_lambda = [](double ridge) { return Lambda{0, ridge}; };
  screened_stage_one_ = tuner_.add_search(std::move(spec));
  return {screened_stage_one_};
}

// Each fold takes its weights from its own stage one, since the full data's depend on its test
// rows.
AdaptiveStages::Candidate AdaptiveStages::add_candidate(const LossSearch* stage_one, double gamma,
                                                        const std::optional<Vector>& alphas) {
  SearchSpec spec{kStageTwo, options_.tuning.criterion, options_.fold_tol_multiple};
  spec.make_penalty = [this, stage_one, gamma](Index path) {
    const ElasticNet penalty = problem_.make_elastic_net(path);
    const Coefficients& initial_coef = stage_one->get_selected_solution(path).coef;
    return std::make_shared<ElasticNet>(
        penalty.make_reweighted(compute_adaptive_weights(penalty, initial_coef, gamma)));
  };
  spec.make_grid = [this, gamma, alphas](double lambda_max) {
    if (alphas) return AlphaGrid{*alphas};
    const double min_ratio = options_.tuning.alpha_min_ratio.value_or(
        std::pow(options_.stage_two.min_relative_effect, 1 + std::max(gamma, 1.0)));
    return AlphaGrid{make_geometric_grid(lambda_max, min_ratio, options_.tuning.alpha_count),
                     EarlyStopping::kAfterMinimum};
  };
  const double ridge = stage_one->get_selected_solution(0).lambda.l2;
  spec.make_lambda = [ridge](double alpha) { return Lambda{alpha, ridge}; };
  // The scale of the weights differs between folds.
  spec.should_rescale_fold_alphas = !alphas;
  return {stage_one, gamma, tuner_.add_search(std::move(spec))};
}

// Candidates for gamma always use the automatic grid, so that a refit at the selected alpha selects
// the same one.
SearchList AdaptiveStages::start_stage_two_candidates() {
  const LossSearch* stage_one =
      is_screening_forced() ? screened_stage_one_ : elastic_net_stage_one_;
  if (options_.gamma) {
    selected_ = add_candidate(stage_one, *options_.gamma, options_.tuning.alphas);
    return {selected_.stage_two};
  }
  const StageTwoOptions& options = options_.stage_two;
  // On tall data stage one is accurate enough that a small gamma gains nothing.
  if (!problem_.is_tall())
    gamma_candidates_.push_back(add_candidate(stage_one, options.small_gamma, std::nullopt));
  gamma_candidates_.push_back(add_candidate(stage_one, options.large_gamma, std::nullopt));
  SearchList searches;
  for (const Candidate& candidate : gamma_candidates_) searches.push_back(candidate.stage_two);
  if (screened_stage_one_ && !is_screening_forced()) {
    screened_candidate_ = add_candidate(screened_stage_one_, options.small_gamma, std::nullopt);
    searches.push_back(screened_candidate_->stage_two);
  }
  return searches;
}

// Selects gamma, and then compares that candidate with the screened one. Both are relaxed first.
AdaptiveStages::Candidate AdaptiveStages::select_candidate() {
  SearchList searches;
  for (const Candidate& candidate : gamma_candidates_) searches.push_back(candidate.stage_two);
  const Candidate& best = gamma_candidates_[find_best_search(searches)];
  best.stage_two->relax_solutions();
  if (!screened_candidate_) return best;

  screened_candidate_->stage_two->relax_solutions();
  const SelectionResult& screened = screened_candidate_->stage_two->get_result().selection;
  const bool is_null_model = screened.best_index == 0;
  if (is_null_model ||
      is_significantly_better(best.stage_two->get_result().selection, screened,
                              options_.screened_start.min_improvement_over_screening))
    return best;
  return *screened_candidate_;
}

// If gamma was tuned and options.tuning.alphas is set, solves the selected candidate at those.
SearchList AdaptiveStages::start_final_stage_two() {
  if (options_.gamma) return {};
  selected_ = select_candidate();
  if (!options_.tuning.alphas) return {};
  selected_ = add_candidate(selected_.stage_one, selected_.gamma, options_.tuning.alphas);
  return {selected_.stage_two};
}

Vector AdaptiveStages::compute_column_weights(const Coefficients& initial_coef,
                                              double gamma) const {
  const ElasticNet penalty = problem_.make_elastic_net(0);
  const Vector block_weights = compute_adaptive_weights(penalty, initial_coef, gamma);
  // A column in no block has an initial coefficient of 0.
  Vector weights = Vector::Constant(problem_.design.get_column_count(), gamma > 0 ? kInfinity : 1);
  for (Index block = 0; block < block_weights.size(); ++block) {
    for (const int j : penalty.get_blocks()[block]) weights[j] = block_weights[block];
  }
  return weights;
}

AdaptiveFit AdaptiveStages::finish_fit() {
  // Otherwise select_candidate has already relaxed it.
  if (options_.gamma || options_.tuning.alphas) selected_.stage_two->relax_solutions();
  const Solution& initial = selected_.stage_one->get_selected_solution(0);
  const bool is_screened = selected_.stage_one == screened_stage_one_;
  AdaptiveFit fit{tuner_.finish_fit(*selected_.stage_two),
                  initial.coef,
                  compute_column_weights(initial.coef, selected_.gamma),
                  is_screened ? kInfinity : initial.lambda.l1,
                  initial.lambda.l2,
                  selected_.gamma};
  fit.max_kkt_error = max_with_nan(selected_.stage_one->compute_max_kkt_error(), fit.max_kkt_error);
  return fit;
}

}  // namespace

std::vector<AdaptiveFit> fit_adaptive_elastic_net(const Design& design,
                                                  std::span<const LossFitInput> inputs,
                                                  const AdaptiveOptions& options) {
  std::vector<AdaptiveFit> fits(inputs.size());
  for_each_tuner_batch(design, inputs, options.tuning, [&](Index first, const LossTuners& tuners) {
    std::vector<AdaptiveStages> stages;
    for (const auto& tuner : tuners) stages.emplace_back(*tuner, options);
    const Index count = std::ssize(stages);
    run_stage(design, kStageOne, count,
              [&](Index k) { return stages[k].start_elastic_net_stage_one(); });
    run_stage(design, kStageOne, count,
              [&](Index k) { return stages[k].start_screened_stage_one(); });
    run_stage(design, kStageTwo, count,
              [&](Index k) { return stages[k].start_stage_two_candidates(); });
    run_stage(design, kStageTwo, count, [&](Index k) { return stages[k].start_final_stage_two(); });
    parallel_for(count, [&](Index k) { fits[first + k] = stages[k].finish_fit(); });
  });
  return fits;
}

}  // namespace fcr
