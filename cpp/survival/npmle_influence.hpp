#pragma once

#include "survival/imputer.hpp"

namespace fcr {

// The derivatives of a functional T(F) of the NPMLE in the row weights, under any censoring.
//
// On its support, the NPMLE maximises sum_i w_i log P_i, where P_i = F_end(i) - F_begin(i) and F_k
// is the mass of the first k atoms. With d_i the gradient of P_i in F, the implicit function
// theorem gives
//
//   dT / dw_i = d_i' x / P_i,   where (sum_j w_j d_j d_j' / P_j^2) x = dT / dF.
//
// That matrix is the Laplacian of a graph with an edge for each row, in which F_0 and the last F_k
// are fixed. It is tridiagonal unless an interval is bounded on both sides, so conjugate gradients
// with a tridiagonal preconditioner usually take one iteration of O(rows).
class NpmleInfluence {
 public:
  // `estimate` is the NPMLE for the `intervals` minus `fitted`. Its tied atoms are merged, and
  // those with less than `min_mass` are outside the support.
  NpmleInfluence(const Intervals& intervals, const Vector& fitted, const Distribution& estimate,
                 double min_mass);

  // These return dT / dw_i by row. For T = P(e <= value):
  Vector compute_cdf_influence(double value) const;
  // For T = sum_j coefficients[j] E[e | row j's interval]:
  Vector compute_imputation_influence(VectorIn coefficients) const;

  const Vector& get_atoms() const { return atoms_; }
  // F_0, F_1, ..., with one more entry than there are atoms.
  const Vector& get_cdf() const { return cdf_; }

 private:
  // The atoms [begin, end).
  struct AtomRange {
    int begin = 0;
    int end = 0;
  };
  struct Edge {
    AtomRange range;
    double weight;
  };

  void find_support(const Distribution& estimate, double tie_tolerance, double min_mass);
  void find_row_ranges(const Intervals& intervals, const Vector& fitted);
  void factor_laplacian(const Vector& weights);
  double get_probability(AtomRange range) const { return cdf_[range.end] - cdf_[range.begin]; }
  Vector solve_tridiagonal(Vector right_side) const;
  Vector multiply_laplacian(const Vector& x) const;
  Vector solve_laplacian(const Vector& right_side) const;
  Vector compute_influence(const Vector& cdf_gradient) const;

  Vector atoms_;
  Vector cdf_;
  std::vector<AtomRange> row_ranges_;  // empty for a row of weight 0

  // By k, for F_k.
  Vector diagonal_;
  Vector couplings_;       // the weight of the edges from k - 1 to k
  Vector inverse_pivots_;  // of the tridiagonal part; 0 for the two fixed values
  std::vector<Edge> long_edges_;
};

}  // namespace fcr
