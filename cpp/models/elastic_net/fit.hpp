#pragma once

#include "selection/loss_tuner.hpp"

namespace fcr {

// The penalty at alpha has l1 = alpha * l1_ratio and l2 = alpha * (1 - l1_ratio) / 2.
struct ElasticNetOptions {
  TuningOptions tuning;
  std::vector<double> l1_ratios = {1};  // the candidates, ascending
  // Ridge predicts best on most real data. With this set and l1_ratios[0] = 0, another ratio must
  // beat it by min_improvement_over_ridge standard errors.
  bool prefers_ridge = false;

  double min_improvement_over_ridge = 1;
  // No alpha gives ridge a null model, so a smaller ratio takes the grid of this one.
  double min_grid_l1_ratio = 1e-3;
  double fold_tol_multiple = 10;
};

struct ElasticNetFit : TunedFit {
  double l1_ratio = 0;
};

// Fits and tunes the elastic net for each input's loss. No result depends on the other inputs.
std::vector<ElasticNetFit> fit_elastic_net(const Design& design,
                                           std::span<const LossFitInput> inputs,
                                           const ElasticNetOptions& options);

}  // namespace fcr
