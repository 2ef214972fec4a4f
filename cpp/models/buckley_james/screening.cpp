#include "models/buckley_james/screening.hpp"

#include <algorithm>
#include <cmath>

namespace fcr::buckley_james {
namespace {

// Reading 1 / kFullPassCostRatio of the columns costs nearly as much as a full pass, and does not
// reset the drift.
constexpr Index kFullPassCostRatio = 8;

}  // namespace

BarScreening::BarScreening(const BarProblem& problem, const WeightedResponse& response,
                           const BarColumnPenalties& penalties)
    : problem_(problem), response_(response), penalties_(penalties) {
  // For a single column, the metric is a number and is folded into the divisor.
  const auto metrics = penalties.std_devs.array().square() + penalties.ridges.array();
  score_divisors_ = 2 * (metrics * penalties.factors.array()).sqrt();
  std::vector<double> drift_sensitivities;
  std::vector<double> rounding_sensitivities;
  for (const int j : penalties.penalized_columns) {
    const BarGroup* group = penalties.get_group(j);
    if (group && group->columns[0] != j) continue;
    if (group) score_divisors_[j] = 2 * std::sqrt(penalties.factors[j]);
    first_columns_.push_back(j);
    drift_sensitivities.push_back((group ? 1 : penalties.std_devs[j]) / score_divisors_[j]);
    rounding_sensitivities.push_back(compute_rounding_sensitivity(j));
  }
  drift_sensitivities_ = as_vector(drift_sensitivities);
  rounding_sensitivities_ = as_vector(rounding_sensitivities);
}

std::vector<BarScreening::CandidateBlock> BarScreening::find_candidates(const ImputedFit& fit,
                                                                        double alpha,
                                                                        std::size_t max_count) {
  if (!has_scores()) run_full_pass(fit);
  std::vector<int> columns = find_unscreened_columns(fit, alpha);
  if (is_full_pass_cheaper(columns, fit)) {
    run_full_pass(fit);
    columns = find_unscreened_columns(fit, alpha);
  }
  if (columns.empty()) return {};
  const Vector negative_gradient = compute_negative_gradient(fit, columns);

  struct Violator {
    double critical_alpha;
    Index offset;  // in `columns`
    Index size;
  };
  std::vector<Violator> violators;
  for (Index offset = 0; offset < std::ssize(columns);) {
    const Index size = get_block_size(columns[offset]);
    const double score = compute_score(columns[offset], negative_gradient.segment(offset, size));
    if (score * score > alpha) violators.push_back({score * score, offset, size});
    offset += size;
  }
  const auto end = violators.begin() + std::min(max_count, violators.size());
  std::ranges::partial_sort(violators, end, std::greater{}, &Violator::critical_alpha);
  std::vector<CandidateBlock> candidates;
  for (const auto& [critical_alpha, offset, size] : std::span(violators.begin(), end)) {
    candidates.push_back({{columns.begin() + offset, columns.begin() + offset + size},
                          negative_gradient.segment(offset, size),
                          critical_alpha});
  }
  return candidates;
}

double BarScreening::compute_alpha_max(const ImputedFit& fit) {
  if (first_columns_.empty()) return 0;
  if (!has_scores()) run_full_pass(fit);
  // Searching from just below a lower bound on the largest score reads only a few blocks.
  constexpr double kLowerBoundMargin = 0.99;
  const double lower_bound = (scores_ - compute_drift(fit) * drift_sensitivities_ -
                              rounding_norm_ * rounding_sensitivities_)
                                 .maxCoeff();
  const double min_score = kLowerBoundMargin * std::max(lower_bound, 0.0);
  const auto candidates = find_candidates(fit, min_score * min_score, 1);
  return candidates.empty() ? 0 : candidates[0].critical_alpha;
}

double BarScreening::compute_signal_ratio(const ImputedFit& fit) const {
  const std::vector<int> selected_columns = get_selected_columns(fit);
  double squared_sum = 0;
  double column_count = 0;
  for (Index block = 0; block < scores_.size(); ++block) {
    if (std::ranges::binary_search(selected_columns, first_columns_[block])) continue;
    squared_sum += std::pow(scores_[block] / drift_sensitivities_[block], 2);
    column_count += get_block_size(first_columns_[block]);
  }
  if (column_count == 0) return 0;
  const double residual_variance =
      response_.normalized_weights.dot(reference_residuals_.cwiseAbs2());
  return squared_sum / column_count * response_.total_weight / residual_variance;
}

bool BarScreening::needs_full_pass(const ImputedFit& fit, double alpha) const {
  if (first_columns_.empty()) return false;
  return !has_scores() || is_full_pass_cheaper(find_unscreened_columns(fit, alpha), fit);
}

GradientRequest BarScreening::make_gradient_request(const ImputedFit& fit) {
  reference_residuals_ = fit.residuals;
  const Vector weighted_residuals = response_.normalized_weights.cwiseProduct(fit.residuals);
  rounding_norm_ = std::max(compute_rounding_norm(problem_.design, weighted_residuals),
                            std::numeric_limits<double>::min());
  // The vector is normalized, since the response's scale may be outside the range of float32.
  return {(weighted_residuals / rounding_norm_).cast<float>().transpose(),
          penalties_.penalized_columns};
}

void BarScreening::store_gradient_result(const GradientResult& result) {
  Vector gradient(problem_.design.get_column_count());
  for (const int j : penalties_.penalized_columns)
    gradient[j] = rounding_norm_ * result.get_lanes(j)[result.first_lane];
  update_scores(gradient);
}

Index BarScreening::get_block_size(int first_column) const {
  const BarGroup* group = penalties_.get_group(first_column);
  return group ? std::ssize(group->columns) : 1;
}

// `gradient` has one entry for each column of the block.
double BarScreening::compute_score(int first_column, VectorIn gradient) const {
  const BarGroup* group = penalties_.get_group(first_column);
  const double norm = group
                          ? std::sqrt(std::abs(gradient.dot(group->metric_factor.solve(gradient))))
                          : std::abs(gradient[0]);
  return norm / score_divisors_[first_column];
}

// The score is a norm, so the triangle inequality bounds a group's error by a sum over its columns.
double BarScreening::compute_rounding_sensitivity(int first_column) const {
  const Design& design = problem_.design;
  const BarGroup* group = penalties_.get_group(first_column);
  if (!group) return design.get_rounding_bound(first_column) / score_divisors_[first_column];
  const Index size = std::ssize(group->columns);
  double sensitivity = 0;
  for (Index k = 0; k < size; ++k) {
    sensitivity += design.get_rounding_bound(group->columns[k]) *
                   compute_score(first_column, Vector::Unit(size, k));
  }
  return sensitivity;
}

// `gradient` has one entry for each column of the design.
void BarScreening::update_scores(const Vector& gradient) {
  scores_.resize(std::ssize(first_columns_));
  for (Index block = 0; block < scores_.size(); ++block) {
    const int j = first_columns_[block];
    const BarGroup* group = penalties_.get_group(j);
    scores_[block] = group ? compute_score(j, gather_values(gradient, group->columns))
                           : std::abs(gradient[j]) / score_divisors_[j];
  }
}

void BarScreening::run_full_pass(const ImputedFit& fit) {
  reference_residuals_ = fit.residuals;
  rounding_norm_ = 0;
  reference_gradient_ = problem_.design.multiply_transposed(
      problem_.all_columns, response_.normalized_weights.cwiseProduct(fit.residuals));
  update_scores(reference_gradient_);
}

double BarScreening::compute_drift(const ImputedFit& fit) const {
  return std::sqrt(
      response_.normalized_weights.dot((fit.residuals - reference_residuals_).cwiseAbs2()));
}

// The columns of each block outside the model whose score could exceed sqrt(alpha).
std::vector<int> BarScreening::find_unscreened_columns(const ImputedFit& fit, double alpha) const {
  const std::vector<int> selected_columns = get_selected_columns(fit);
  const double threshold = std::sqrt(alpha);
  const double drift = compute_drift(fit);
  std::vector<int> columns;
  for (Index block = 0; block < scores_.size(); ++block) {
    const double upper_bound = scores_[block] + drift * drift_sensitivities_[block] +
                               rounding_norm_ * rounding_sensitivities_[block];
    if (!(upper_bound > threshold)) continue;
    const int j = first_columns_[block];
    if (std::ranges::binary_search(selected_columns, j)) continue;
    if (const BarGroup* group = penalties_.get_group(j)) {
      columns.insert(columns.end(), group->columns.begin(), group->columns.end());
    } else {
      columns.push_back(j);
    }
  }
  return columns;
}

bool BarScreening::is_full_pass_cheaper(const std::vector<int>& columns,
                                        const ImputedFit& fit) const {
  return kFullPassCostRatio * std::ssize(columns) >= problem_.design.get_column_count() &&
         compute_drift(fit) > 0;
}

// In float64. It reuses the last pass if that was in float64 and at the same residuals.
Vector BarScreening::compute_negative_gradient(const ImputedFit& fit, Columns columns) const {
  if (rounding_norm_ == 0 && fit.residuals == reference_residuals_)
    return gather_values(reference_gradient_, columns);
  return problem_.design.multiply_transposed(
      columns, response_.normalized_weights.cwiseProduct(fit.residuals));
}

}  // namespace fcr::buckley_james
