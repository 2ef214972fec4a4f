#pragma once

#include "selection/loss_tuner.hpp"

namespace fcr {

// A log-spaced grid of l2 values.
struct RidgeGridOptions {
  double max_ridge;
  double min_ratio;
  Index count;
};

// Stage one as an elastic net on all columns.
struct StageOneOptions {
  double l1_ratio = 0.95;  // if both initial_alpha and ridge are tuned
  // Stage one only supplies weights, so a coarse grid is enough.
  double alphas_per_decade = 6;
  RidgeGridOptions ridge_grid = {1, 1e-5, 21};  // if only the ridge is tuned
};

// Stage one as a ridge fit of the blocks with the largest marginal gradients, which is more stable
// when effects are weak.
struct ScreenedStartOptions {
  // Stronger than StageOneOptions::ridge_grid, since screening biases the effects upwards.
  RidgeGridOptions ridge_grid = {3, 1e-3, 10};
  // It would often win on pure noise, so it is tried only above this signal score.
  double min_signal_score = 1.5;
  // The elastic net start must beat it by this many standard errors.
  double min_improvement_over_screening = 0.5;
};

struct StageTwoOptions {
  // The candidates for gamma: small for many weak effects, and large for a few strong ones.
  double small_gamma = 0.25;
  double large_gamma = 2;
  // An effect b enters near alpha = |b|^(1 + gamma). The automatic grid extends to effects of this
  // size, relative to the largest.
  double min_relative_effect = 1e-2;
};

// Stage one has (l1, l2) = (initial_alpha, ridge), and gives coefficients b. Stage two has
// (alpha, ridge), with each block's L1 term weighted by |b|^-gamma.
struct AdaptiveOptions {
  TuningOptions tuning;
  // Each is tuned if it has no value. An infinite initial_alpha selects the screened start.
  std::optional<double> initial_alpha = {};
  std::optional<double> ridge = {};
  std::optional<double> gamma = {};

  StageOneOptions stage_one = {};
  ScreenedStartOptions screened_start = {};
  StageTwoOptions stage_two = {};
  double fold_tol_multiple = 100;  // looser than the elastic net's, as the grids are coarser
};

struct AdaptiveFit : TunedFit {
  Coefficients initial_coef;
  Vector adaptive_weights;  // by column of the design
  double initial_alpha = 0;
  double ridge = 0;
  double gamma = 0;
};

// Fits and tunes the adaptive elastic net for each input's loss. No result depends on the other
// inputs.
std::vector<AdaptiveFit> fit_adaptive_elastic_net(const Design& design,
                                                  std::span<const LossFitInput> inputs,
                                                  const AdaptiveOptions& options);

}  // namespace fcr
