#pragma once

#include "types.hpp"

namespace fcr {

// Integrates a subject's survival function against a discrete measure.
//
// At step k, cause c has the baseline hazard increment h_ck, and the subject's total increment is
// A_k = sum_c r_c h_ck for its relative risks r_c. With S_k = exp(-A_1 - ... - A_(k-1)) the
// survival before step k, and m_k the measure, the integral is
//
//   sum_k m_k S_k (1 - exp(-A_k)) / A_k.
//
// For m_k = h_ck, r_c times this is the cumulative incidence of cause c. For m_k = t_k h_ck, it is
// the partial mean of the event time.
//
// Steps are merged into a binary tree, and a node is integrated as one step where its hazard is
// small. So a subject takes at most a few hundred nodes, with an error of about 1e-8.
class IncidenceIntegrator {
 public:
  // The integral from an initial step, at which the survival is 1, up to but excluding `step`.
  struct State {
    int step;
    double survival = 1;
    double integral = 0;
  };

  // `hazard_increments` is causes by steps.
  IncidenceIntegrator(const Matrix& hazard_increments, const Vector& measure);

  // Continues the integral up to `end_step`. `relative_risks` has one entry for each cause.
  void advance_state(State& state, const double* relative_risks, int end_step) const;

 private:
  // Node k at height d covers the 2^d steps from k 2^d on.
  //
  // Merging those steps is exact if the measure is proportional to the hazard within them. To first
  // order, the difference is as if the node's measure were larger by sum_c r_c b_c, where
  //
  //   b_c = sum over steps j < l of (m_j h_cl - m_l h_cj) / 2.
  struct TreeLevel {
    Matrix hazards;      // causes by nodes: the sum of h
    Matrix corrections;  // causes by nodes: b
    Vector measure;      // by node: the sum of m
  };

  static TreeLevel merge_node_pairs(const TreeLevel& children);

  std::vector<TreeLevel> levels_;  // by height
};

}  // namespace fcr
