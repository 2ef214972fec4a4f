#pragma once

#include "loss/loss.hpp"
#include "penalty/penalty.hpp"

namespace fcr {

// The problem that one path solves: minimize loss(Z b) + penalty(b) at each lambda.
struct Objective {
  const Design& design;
  const Design& float32_design;  // from design.make_float32_view()
  const Loss& loss;
  std::shared_ptr<const Penalty> penalty;
  // A lower bound on the denominator of the KKT error.
  double min_kkt_scale = 0;
  // If not null, an approximation of Z'WZ over all columns, which is the initial Hessian model.
  const Gram<float>* shared_gram = nullptr;
  // If not null, the number of independent observations that each row represents.
  const Vector* frequency_weights = nullptr;
};

}  // namespace fcr
