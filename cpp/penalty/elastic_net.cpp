#include "penalty/elastic_net.hpp"

#include <algorithm>
#include <cmath>

namespace fcr {

ElasticNet::ElasticNet(const Design& design, const PenaltyOptions& options, const double* std_devs,
                       std::shared_ptr<const Blocks> blocks, Vector weights,
                       std::span<const double> min_scales)
    : Penalty(std::move(blocks)),
      design_(&design),
      options_(&options),
      std_devs_(std_devs),
      weights_(std::move(weights)),
      min_scales_(min_scales) {}

// Returns u_j / b_j, for a column that is not constant.
double ElasticNet::get_penalty_scale(int column) const {
  if (!options_->standardize) return 1 / design_->get_scales()[column];
  if (min_scales_.empty()) return std_devs_[column];
  return std::max(std_devs_[column], min_scales_[column]);
}

ColumnPenalty ElasticNet::get_column_penalty(Index block, int column) const {
  // A column that is constant under this path's weights is fixed at 0.
  if (std_devs_[column] == 0) return {.l2_factor = 0, .lower = 0, .upper = 0};

  double weight = weights_.size() > 0 ? weights_[block] : 1;
  // The norm of a noise group's gradient grows as the square root of the group's size.
  if (const int size = get_blocks().get_size(block); size > 1) weight *= std::sqrt(size);
  const double factor = options_->factors[column];
  const double scale = get_penalty_scale(column);
  const double design_scale = design_->get_scales()[column];
  const double l1_factor = weight * factor * scale;
  return {.positive_factor = l1_factor,
          .negative_factor = l1_factor,
          .l2_factor = factor * scale * scale,
          .lower = options_->lower[column] * design_scale,
          .upper = options_->upper[column] * design_scale,
          .penalty_scale = scale,
          .std_dev = std_devs_[column]};
}

Vector ElasticNet::compute_block_magnitudes(const Coefficients& coef) const {
  Vector dense_coef = Vector::Zero(design_->get_column_count());
  for (Index k = 0; k < coef.values.size(); ++k) dense_coef[coef.columns[k]] = coef.values[k];
  const Blocks& blocks = get_blocks();
  Vector magnitudes(blocks.get_count());
  for (Index block = 0; block < blocks.get_count(); ++block) {
    double norm = 0;
    for (const int j : blocks[block]) {
      if (dense_coef[j] != 0) norm = std::hypot(norm, dense_coef[j] * get_penalty_scale(j));
    }
    magnitudes[block] = norm > 0 ? norm / std::sqrt(blocks.get_size(block)) : 0;
  }
  return magnitudes;
}

ElasticNet ElasticNet::make_reweighted(const Vector& weights) const {
  auto retained_blocks = std::make_shared<Blocks>();
  std::vector<double> retained_weights;
  for (Index block = 0; block < weights.size(); ++block) {
    const Columns columns = get_blocks()[block];
    const double weight = options_->factors[columns[0]] == 0 ? 1 : weights[block];
    if (weight < kInfinity) {
      retained_blocks->add_block(columns);
      retained_weights.push_back(weight);
    }
  }
  return {*design_,   *options_, std_devs_, std::move(retained_blocks), as_vector(retained_weights),
          min_scales_};
}

}  // namespace fcr
