#pragma once

#include "types.hpp"

namespace fcr {

// The nonparametric maximum likelihood estimate (NPMLE) of the masses p_j of ordered cells, from
// interval-censored data. With F_k = p_0 + ... + p_(k-1), it maximises
//
//   l(F) = sum_j e_j log(F_(j+1) - F_j) + sum_i w_i log(F_end(i) - F_begin(i)),
//
// where e_j is the weight of the exact observations in cell j, and the censored row i has weight
// w_i and covers the cells [begin(i), end(i)). The e_j and w_i together sum to 1.
//
// The algorithm is the hybrid of EM and the iterative convex minorant (ICM) of Wellner and Zhan
// (1997). A step costs O(rows + cells).
class Npmle {
 public:
  struct CensoredRow {
    int begin_cell;
    int end_cell;
    double weight;
  };

  // Iterates until a step changes F by at most `tolerance`. Returns false at the iteration limit.
  bool maximize_likelihood(double tolerance);
  // F_0, ..., F_cell_count, possibly followed by unused entries.
  const Vector& get_cdf() const { return cdf_; }

  // The problem. The caller edits it in place between solves, so that they allocate no memory. The
  // two vectors may be longer than cell_count.
  std::vector<CensoredRow> censored_rows;
  Index cell_count = 0;
  Vector exact_weights;  // e
  Vector masses;         // p: the starting point on entry, and the estimate on exit

 private:
  // Consecutive cell boundaries that the isotonic regression gives one value, sum / weight.
  struct PooledBlock {
    double sum;
    double weight;
    Index end;
  };

  void reserve_buffers();
  void partition_rows();
  void initialize_cdf();
  bool update_derivatives(const Vector& cdf);
  bool set_one_sided_derivatives(const double* cdf);
  bool add_two_sided_derivatives(const double* cdf);
  double run_em_step();
  void update_icm_target();
  double run_icm_step();

  // By boundary k: the weight of the rows that cover all cells below k, and all cells from k on.
  Vector left_censored_weights_;
  Vector right_censored_weights_;
  std::vector<CensoredRow> two_sided_rows_;

  Vector cdf_;
  Vector trial_cdf_;
  Vector target_cdf_;
  // Column k has the first and the negated second derivative in F_k of the censored rows' terms.
  Eigen::Array2Xd derivatives_;
  std::vector<PooledBlock> pooled_blocks_;
};

}  // namespace fcr
