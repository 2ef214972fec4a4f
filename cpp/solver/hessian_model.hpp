#pragma once

#include <memory>

#include "loss/loss.hpp"

namespace fcr {

// A representation of Z'WZ + diag(ridge) over a changing list of columns, where W is the loss's
// Hessian at a fixed eta. The caller owns the list, and passes it to each method.
class HessianModel {
 public:
  virtual ~HessianModel() = default;

  // The last ridge.size() entries of `columns` are new.
  virtual void append_columns(Columns columns, VectorIn ridge) = 0;
  // `columns` still contains the column at `position`.
  virtual void remove_column(Columns columns, Index position) = 0;
  // Returns the inverse of the matrix times v.
  virtual Vector apply_inverse(Columns columns, VectorIn v) const = 0;
};

// The diagonal only, with W = diag(row_weights). Each append_columns reads the current row_weights.
std::unique_ptr<HessianModel> make_diagonal_model(const Design& design, const Vector& row_weights);
// A float32 Cholesky factor: O(k^2) memory for k columns.
std::unique_ptr<HessianModel> make_cholesky_model(const Design& design, LinearOperator<float> w);
// The Woodbury identity: O(n^2) memory for n rows, for k > n.
std::unique_ptr<HessianModel> make_woodbury_model(const Design& design,
                                                  const LinearOperator<double>& w);

}  // namespace fcr
