#include "path/screening.hpp"

namespace fcr {
namespace {

// Covers the rounding of the float32 arithmetic that turns a gradient into a critical lambda.
constexpr float kCriticalLambdaMargin = 1 + 1e-5f;
// Bounds the inverse of an l1 or of its change, so that it is finite in float32.
constexpr double kMaxInverseLambda = 1e30;

// The loss's derivative in a segment of one lane.
Eigen::Map<Vector> get_single_derivative(const PathSegment& segment) {
  return {segment.eta_derivative.data, segment.eta_derivative.length};
}

}  // namespace

Screening::Screening(const SolverContext& context)
    : context_(context),
      options_(context.options.screening),
      blocks_(context.objective.penalty->get_blocks()),
      table_(*context.objective.penalty),
      gradient_(Eigen::ArrayXf::Zero(std::ssize(blocks_.get_columns()))),
      gradient_slope_(gradient_),
      rounding_bounds_(Eigen::ArrayXf::Zero(blocks_.get_count())) {
  const Design& design = context.objective.design;
  for (int block = 0; block < blocks_.get_count(); ++block) {
    for (int index = blocks_.get_start(block); index < blocks_.get_start(block + 1); ++index) {
      rounding_bounds_[block] +=
          design.get_rounding_bound(blocks_.get_columns()[index]) * table_.get_sensitivity(index);
    }
  }
}

// Calls visit(index in the working set, index in blocks_.get_columns()).
template <class Visit>
void Screening::for_each_working_column(const PathSegment& segment, const Visit& visit) const {
  Index working_index = 0;
  for (const int block : segment.block_ids) {
    for (int index = blocks_.get_start(block); index < blocks_.get_start(block + 1); ++index) {
      visit(working_index++, index);
    }
  }
}

template <class Visit>
void Screening::for_each_excluded_block(const PathSegment& segment, const Visit& visit) const {
  auto included = segment.block_ids.begin();
  for (int block = 0; block < blocks_.get_count(); ++block) {
    if (included != segment.block_ids.end() && *included == block) {
      ++included;
    } else {
      visit(block);
    }
  }
}

std::vector<char> Screening::mark_nonzero_blocks(const Coefficients& coef) const {
  const std::vector<int>& columns = blocks_.get_columns();
  std::vector<char> is_nonzero(blocks_.get_count());
  auto match = columns.begin();
  Index block = 0;
  for (const int j : coef.columns) {
    if (blocks_.has_groups()) {
      match = std::find(match, columns.end(), j);
      while (blocks_.get_start(block + 1) <= match - columns.begin()) ++block;
    } else {
      match = std::lower_bound(match, columns.end(), j);  // singletons are ascending
      block = match - columns.begin();
    }
    is_nonzero[block] = true;
  }
  return is_nonzero;
}

double Screening::compute_min_segment_l1(const Coefficients& coef) const {
  const Index nonzero_count = std::ranges::count(mark_nonzero_blocks(coef), true);
  const Index entering_count = std::max(context_.options.segment.max_entering_count,
                                        context_.costs.get_loss_cost_in_columns());
  const Index rank = nonzero_count + nonzero_count / 2 + entering_count;
  if (rank >= blocks_.get_count()) return 0;
  Eigen::ArrayXf critical = table_.compute_critical_lambdas(gradient_);
  std::nth_element(critical.data(), critical.data() + rank, critical.data() + critical.size(),
                   std::greater());
  return critical[rank];
}

// Keeps the candidates with the highest scores.
void Screening::limit_candidates(ScoredBlocks& candidates, Index nonzero_count) const {
  const Index limit =
      options_.base_candidate_count + options_.candidates_per_nonzero * nonzero_count +
      blocks_.get_count() / options_.blocks_per_candidate +
      context_.objective.loss.get_effective_sample_size() / options_.samples_per_candidate;
  if (std::ssize(candidates) <= limit) return;
  std::ranges::nth_element(candidates, candidates.begin() + limit, std::greater());
  candidates.resize(limit);
}

// Includes the blocks that may enter by `l1`, given their current and predicted critical lambdas.
void Screening::add_candidates(const Eigen::ArrayXf& current, const Eigen::ArrayXf& predicted,
                               double l1, std::vector<char>& is_included) const {
  const float threshold = options_.candidate_ratio * l1;
  ScoredBlocks candidates;
  for (int block = 0; block < blocks_.get_count(); ++block) {
    const float discount = options_.decrease_discount * (current[block] - predicted[block]);
    const float score = std::max(predicted[block], predicted[block] + discount);
    if (score >= threshold && !is_included[block]) candidates.emplace_back(score, block);
  }
  limit_candidates(candidates, std::ranges::count(is_included, true));
  for (const auto& [score, block] : candidates) is_included[block] = true;
}

// Lists the included blocks, or all blocks if excluding the others isn't worth a pass over X.
std::vector<int> Screening::list_working_set(const std::vector<char>& is_included,
                                             double l1) const {
  std::vector<int> block_ids;
  for (int block = 0; block < blocks_.get_count(); ++block) {
    if (is_included[block]) block_ids.push_back(block);
  }
  if (l1 >= kNullModelLambda.l1) return block_ids;
  const Index count = std::ssize(block_ids);
  if (l1 == 0 || blocks_.get_count() - count <= options_.min_excluded_count + count / 2) {
    return make_index_range(blocks_.get_count());
  }
  return block_ids;
}

PathSegment Screening::make_segment(const Coefficients& coef, double initial_l1,
                                    std::span<const Lambda> lambdas, double tol) const {
  std::vector<char> is_included = mark_nonzero_blocks(coef);
  for (const int block : table_.get_unpenalized_blocks()) is_included[block] = true;
  for (const int block : kkt_violators_) is_included[block] = true;

  const double l1 = lambdas.back().l1;
  const bool has_predictions = l1 > 0 && l1 < kNullModelLambda.l1;
  Eigen::ArrayXf current;
  Eigen::ArrayXf predicted;
  if (has_predictions) {
    const float l1_change = std::min(l1 - initial_l1, 0.0);
    current = table_.compute_critical_lambdas(gradient_);
    predicted = table_.compute_critical_lambdas(gradient_ + l1_change * gradient_slope_);
    add_candidates(current, predicted, l1, is_included);
  }

  PathSegment segment(context_.objective, list_working_set(is_included, l1), lambdas, tol);
  segment.initial_l1 = initial_l1;
  for_each_working_column(segment, [&](Index working_index, int index) {
    segment.gradient.col(working_index) = gradient_[index];
  });
  if (has_predictions) {
    for (const int block : segment.block_ids) {
      segment.predictions.push_back({current[block], predicted[block]});
    }
  }
  return segment;
}

// Computes compute_rounding_norm of every lane in the pass that copies the vectors.
GradientRequest Screening::make_gradient_request(const PathSegment& segment) {
  GradientRequest request;
  request.columns.reserve(std::ssize(blocks_.get_columns()) - segment.get_column_count());
  for_each_excluded_block(segment, [&](int block) {
    for (const int j : blocks_[block]) request.columns.push_back(j);
  });
  if (request.columns.empty()) return request;

  const Lanes<double> derivative = segment.eta_derivative;
  const Vector& weights = context_.objective.design.get_normalized_weights();
  request.vectors.resize(segment.lane_count, derivative.length);
  LaneVector squared_norms = LaneVector::Zero();
  for (Index group = 0; group < derivative.group_count; ++group) {
    const Index first = group * derivative.width;
    const Index count = std::min<Index>(derivative.width, segment.lane_count - first);
    for (Index i = 0; i < derivative.length; ++i) {
      const double* row = derivative.get_row(group, i);
      const double inverse_weight = weights[i] > 0 ? 1 / weights[i] : 0;
      for (Index k = 0; k < count; ++k) {
        request.vectors(first + k, i) = row[k];
        squared_norms[first + k] += row[k] * row[k] * inverse_weight;
      }
    }
  }
  // A lane that overflowed has already failed. Its NaN would hide violations in other lanes.
  for (int lane = 0; lane < segment.lane_count; ++lane) {
    if (std::isfinite(squared_norms[lane])) continue;
    squared_norms[lane] = 0;
    request.vectors.row(lane).setZero();
  }
  rounding_norms_ = squared_norms.sqrt();
  return request;
}

int Screening::certify_lanes(PathSegment& segment, const GradientResult& result) {
  const int count = segment.lane_count;
  const int first = result.first_lane;
  if (!result.values || segment.is_null_model()) return count;
  // Both are 0 in the lanes of other requests.
  Float32LaneVector inverse_l1 = Float32LaneVector::Zero();
  Float32LaneVector norms = Float32LaneVector::Zero();
  inverse_l1.segment(first, count) =
      (kCriticalLambdaMargin / segment.lambdas.l1.head(count)).min(kMaxInverseLambda).cast<float>();
  norms.segment(first, count) = rounding_norms_.head(count).cast<float>();

  // A ratio is an upper bound on (critical lambda) / l1, so the KKT condition holds up to 1.
  Float32LaneVector max_ratio = Float32LaneVector::Zero();
  ScoredBlocks violators;
  const auto get_gradient = [&](int column) { return result.get_lanes(column); };
  for_each_excluded_block(segment, [&](int block) {
    const Float32LaneVector ratio =
        table_.compute_scaled_critical_lambda(block, inverse_l1, get_gradient) +
        rounding_bounds_[block] * norms * inverse_l1;
    const float score = ratio.maxCoeff();
    if (score <= 1) return;
    max_ratio = max_ratio.max(ratio);
    violators.emplace_back(score, block);
  });

  int certified_count = count;
  for (int lane = count - 1; lane >= 0; --lane) {
    if (max_ratio[first + lane] <= 1) continue;
    certified_count = lane;
    segment.kkt.error[lane] = max_with_nan(segment.kkt.error[lane], max_ratio[first + lane] - 1);
  }
  if (certified_count > 0) kkt_violators_.clear();
  limit_candidates(violators, segment.get_active_set().blocks.get_count());
  for (const auto& [score, block] : violators) kkt_violators_.push_back(block);
  return certified_count;
}

void Screening::move_to_lane(const PathSegment& segment, const GradientResult& result, int lane,
                             double l1_change) {
  Eigen::ArrayXf gradient(gradient_.size());
  for_each_working_column(segment, [&](Index working_index, int index) {
    gradient[index] = segment.gradient(lane, working_index);
  });
  for_each_excluded_block(segment, [&](int block) {
    for (int index = blocks_.get_start(block); index < blocks_.get_start(block + 1); ++index) {
      gradient[index] = result.get_lanes(blocks_.get_columns()[index])[result.first_lane + lane];
    }
  });
  if (l1_change < 0) {
    const float inverse_change = std::max(1 / l1_change, -kMaxInverseLambda);
    gradient_slope_ = (gradient - gradient_) * inverse_change;
  }
  gradient_.swap(gradient);
}

// Recomputes in float64 each block that could be the maximum, given the rounding bounds.
double Screening::compute_lambda_max(const PathSegment& null_model) const {
  if (std::ssize(table_.get_unpenalized_blocks()) == blocks_.get_count()) return 0;
  const Eigen::ArrayXf critical = table_.compute_critical_lambdas(gradient_);
  const Eigen::ArrayXf max_error = rounding_bounds_ * static_cast<float>(rounding_norms_[0]);
  const float lower_bound = (critical - max_error).maxCoeff();
  std::vector<int> block_ids;
  for (int block = 0; block < blocks_.get_count(); ++block) {
    const float upper_bound = (critical[block] + max_error[block]) * kCriticalLambdaMargin;
    if (rounding_bounds_[block] > 0 && upper_bound >= lower_bound) block_ids.push_back(block);
  }

  PathSegment candidates(context_.objective, block_ids, {&kNullModelLambda, 1}, null_model.tol);
  const Vector gradient = context_.objective.design.multiply_transposed(
      candidates.working_set.get_columns(), get_single_derivative(null_model));
  candidates.gradient.rowwise() = gradient.array().transpose();
  double lambda_max = 0;
  for (int block = 0; block < candidates.working_set.get_count(); ++block) {
    const double* block_gradient = candidates.get_block_data(candidates.gradient, block);
    const BlockPenalty penalty = candidates.get_block_penalty(block);
    lambda_max = std::max(lambda_max, penalty.compute_critical_lambda(block_gradient)[0]);
  }
  return lambda_max;
}

// A standardized noise column's gradient has variance |derivative|^2. The mean of m independent
// squared gradients, over that variance, has mean 1 and variance 2 / m.
double Screening::compute_signal_score(const PathSegment& null_model) const {
  const double count = table_.count_penalized_columns();
  const auto derivative = get_single_derivative(null_model);
  const Vector* frequencies = context_.objective.frequency_weights;
  const double variance = frequencies
                              ? (derivative.array().square() / frequencies->array().max(1.0)).sum()
                              : derivative.squaredNorm();
  return (gradient_.matrix().squaredNorm() / (count * variance) - 1) * std::sqrt(count / 2);
}

std::vector<int> Screening::find_top_ranked_blocks() const {
  const Eigen::ArrayXf critical = table_.compute_critical_lambdas(gradient_);
  std::vector<float> largest(std::min(options_.top_ranked_count, critical.size()));
  std::partial_sort_copy(critical.data(), critical.data() + critical.size(), largest.begin(),
                         largest.end(), std::greater());
  std::vector<int> block_ids;
  for (int block = 0; block < critical.size(); ++block) {
    if (critical[block] > 0 && critical[block] * kCriticalLambdaMargin >= largest.back()) {
      block_ids.push_back(block);
    }
  }
  return block_ids;
}

}  // namespace fcr
