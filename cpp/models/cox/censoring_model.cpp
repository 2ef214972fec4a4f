#include "models/cox/censoring_model.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.hpp"
#include "models/cox/information.hpp"
#include "selection/criteria.hpp"
#include "survival/score_groups.hpp"

namespace fcr {
namespace {

constexpr Index kMaxCensoringColumns = 20;
constexpr Index kCensoringCandidatesPerPass = 8;
// A column is fitted only if its approximate score statistic is this fraction of EBIC's threshold.
constexpr double kCensoringScreeningFraction = 0.5;
// The precision of a normal prior on each standardized coefficient. It keeps the estimate finite if
// one group's follow-up ends before another's censoring starts.
constexpr double kCensoringRidge = 0.1;
constexpr int kMaxCensoringIterations = 50;
constexpr double kCensoringDevianceTolerance = 1e-10;
// The bias that remains within groups, relative to the standard error, stays about constant if
// their number is the cube root of the number of censored subjects. Each costs Fine-Gray a running
// sum.
constexpr int kMaxCensoringGroups = 16;

// Censoring is the event, except at a stratum's last time: the end of a study affects all rows
// alike.
CoxOutcome make_censoring_outcome(const CensoringSample& sample) {
  TimeIndex time_index(sample.start, sample.stop, sample.strata);
  const Index row_count = sample.stop.size();
  IntVector last_ranks = IntVector::Zero(sample.strata.maxCoeff() + 1);
  for (Index i = 0; i < row_count; ++i) {
    int& last_rank = last_ranks[sample.strata[i]];
    if (sample.weights[i] > 0) last_rank = std::max(last_rank, time_index.stop[i]);
  }
  Flags event = sample.is_censored && sample.subject_counts.array() > 0 &&
                time_index.start.array() < time_index.stop.array() &&
                time_index.stop.array() < last_ranks(sample.strata).array();
  return {std::move(time_index), std::move(event), Flags::Zero(row_count), Vector::Zero(row_count),
          false};
}

// The weights, scaled so that the variance of a score is its information: a censored row that
// represents m subjects adds w^2 / m to the first, and w to the second.
Vector scale_censoring_weights(const CensoringSample& sample, const Flags& event) {
  if (!event.any()) return sample.weights;
  const Eigen::ArrayXd weights = sample.weights / sample.weights.maxCoeff();
  const double variance = event.select(weights.square() / sample.subject_counts.array(), 0).sum();
  return weights * (event.select(weights, 0).sum() / variance);
}

class CensoringModel {
 public:
  CensoringModel(const Design& design, const CensoringSample& sample)
      : design_(design),
        sample_(sample),
        outcome_(make_censoring_outcome(sample)),
        weights_(scale_censoring_weights(sample, outcome_.event)),
        censored_count_(outcome_.event.select(weights_, 0).sum()),
        likelihood_(outcome_, weights_),
        fit_(evaluate_fit({}, {})) {}

  // The derivative of the log likelihood in eta, at the current fit.
  const Vector& get_residuals() const { return fit_.residuals; }

  // Adds each of the best columns that lowers EBIC. `scores` is Z' get_residuals(). Returns whether
  // to continue.
  bool add_columns(VectorIn scores) {
    const Index initial_size = get_size();
    for (const int column : find_candidates(scores)) {
      if (get_size() == kMaxCensoringColumns) return false;
      Fit fit = fit_with_column(column);
      if (fit_.deviance - fit.deviance > compute_threshold()) fit_ = std::move(fit);
    }
    return get_size() > initial_size;
  }

  std::optional<IntVector> make_groups() const {
    if (get_size() == 0) return std::nullopt;
    Vector censored_counts = Vector::Zero(sample_.strata.maxCoeff() + 1);
    for (Index i = 0; i < weights_.size(); ++i) {
      if (outcome_.event[i]) censored_counts[sample_.strata[i]] += sample_.subject_counts[i];
    }
    const IntVector group_counts = censored_counts.unaryExpr([](double count) {
      return std::min(static_cast<int>(std::lround(std::cbrt(count))), kMaxCensoringGroups);
    });
    return group_by_score(fit_.eta, sample_.subject_counts, sample_.strata, group_counts,
                          sample_.min_group_size);
  }

 private:
  struct Fit {
    std::vector<int> columns;
    Vector coef;
    Vector eta;
    Vector residuals;
    double deviance;  // with the ridge term
  };

  Index get_size() const { return std::ssize(fit_.columns); }

  // The increase in EBIC's penalty from one more column.
  double compute_threshold() const {
    const auto compute_penalty = [&](Index size) {
      return compute_size_penalty(Criterion::kEbic, size, censored_count_,
                                  design_.get_column_count());
    };
    return compute_penalty(get_size() + 1) - compute_penalty(get_size());
  }

  // The score of a standardized column has a variance of about censored_count_.
  std::vector<int> find_candidates(VectorIn scores) const {
    if (censored_count_ < 2) return {};
    const double min_square = kCensoringScreeningFraction * compute_threshold() * censored_count_;
    std::vector<int> columns;
    for (int j = 0; j < scores.size(); ++j) {
      if (scores[j] * scores[j] > min_square) columns.push_back(j);
    }
    std::ranges::stable_sort(columns, {}, [&](int j) { return -std::abs(scores[j]); });
    columns.resize(std::min(std::ssize(columns), kCensoringCandidatesPerPass));
    return columns;
  }

  Fit evaluate_fit(std::vector<int> columns, Vector coef) const {
    Vector eta = Vector::Zero(weights_.size());
    if (!columns.empty()) eta = design_.multiply_vector(columns, coef);
    Vector residuals = eta;
    Scores scores;
    likelihood_.compute_gradient({residuals.data(), residuals.size()}, {&scores, 1});
    residuals *= -weights_.sum();
    const double deviance = kCensoringRidge * coef.squaredNorm() - 2 * scores.log_likelihood;
    return {std::move(columns), std::move(coef), std::move(eta), std::move(residuals), deviance};
  }

  // Newton's method from the current fit, with step halving.
  Fit fit_with_column(int column) const {
    Fit fit = fit_;
    fit.columns.push_back(column);
    fit.coef.conservativeResizeLike(Vector::Zero(get_size() + 1));
    Vector step;
    for (int iteration = 0; iteration < kMaxCensoringIterations; ++iteration) {
      if (step.size() == 0) {
        Matrix information =
            compute_information(design_, likelihood_, fit.eta, fit.columns) * weights_.sum();
        information.diagonal().array() += kCensoringRidge;
        const Vector gradient =
            design_.multiply_transposed(fit.columns, fit.residuals) - kCensoringRidge * fit.coef;
        step = Cholesky<double>(information).solve(gradient);
        if (!(step.dot(gradient) > kCensoringDevianceTolerance * censored_count_)) break;
      }
      Fit next_fit = evaluate_fit(fit.columns, fit.coef + step);
      if (next_fit.deviance <= fit.deviance) {
        fit = std::move(next_fit);
        step.resize(0);
      } else {
        step /= 2;
      }
    }
    return fit;
  }

  const Design& design_;
  const CensoringSample& sample_;
  CoxOutcome outcome_;
  Vector weights_;
  double censored_count_;
  PartialLikelihood likelihood_;
  Fit fit_;
};

// Runs one step of each model's forward selection, in one pass over X. Returns those that continue.
std::vector<CensoringModel*> run_selection_step(const Design& design,
                                                const std::vector<CensoringModel*>& models) {
  Matrix residuals(design.get_row_count(), std::ssize(models));
  for (Index k = 0; k < residuals.cols(); ++k) residuals.col(k) = models[k]->get_residuals();
  const std::vector<int> columns = make_index_range(design.get_column_count());
  const LaneBuffer<double> scores(std::ssize(columns), residuals.cols());
  design.multiply(Product<double>{columns, true, pack_into_lanes<double>(residuals), scores});

  std::vector<CensoringModel*> active_models;
  for (Index k = 0; k < residuals.cols(); ++k) {
    if (models[k]->add_columns(scores.get_vector(k))) active_models.push_back(models[k]);
  }
  return active_models;
}

}  // namespace

std::vector<std::optional<IntVector>> find_censoring_groups(
    const Design& design, std::span<const CensoringSample> samples) {
  std::vector<CensoringModel> models;
  models.reserve(samples.size());
  std::vector<CensoringModel*> active_models;
  for (const CensoringSample& sample : samples) {
    active_models.push_back(&models.emplace_back(design, sample));
  }
  while (!active_models.empty()) active_models = run_selection_step(design, active_models);

  std::vector<std::optional<IntVector>> groups;
  for (const CensoringModel& model : models) groups.push_back(model.make_groups());
  return groups;
}

}  // namespace fcr
