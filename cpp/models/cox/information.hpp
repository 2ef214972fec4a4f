#pragma once

#include "linalg/gram.hpp"
#include "loss/partial_likelihood.hpp"

namespace fcr {

// The observed information of the coefficients of `columns` at the linear predictor eta, divided by
// the sum of the weights. That is the Hessian Z'WZ of the loss.
inline Matrix compute_information(const Design& design, const PartialLikelihood& likelihood,
                                  VectorIn eta, Columns columns) {
  Gram<double> gram(design, likelihood.make_hessian(eta));
  gram.append_columns(columns);
  return gram.get_matrix();
}

}  // namespace fcr
