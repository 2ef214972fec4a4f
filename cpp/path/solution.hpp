#pragma once

#include "loss/loss.hpp"
#include "penalty/lambda.hpp"

namespace fcr {

// One point of a path.
struct Solution : Scores {
  Lambda lambda;
  Coefficients coef;     // in the order of the penalty's columns
  double kkt_error = 0;  // see solver/kkt_check.hpp
  int iteration_count = 0;
};

}  // namespace fcr
