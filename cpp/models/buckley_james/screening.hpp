#pragma once

#include "models/buckley_james/column_penalties.hpp"
#include "models/buckley_james/iteration.hpp"
#include "path/resumable_path_solver.hpp"

namespace fcr::buckley_james {

// Finds the blocks outside a model that a coordinate update would make nonzero.
//
// A zero block with gradient g and metric N enters if its score, sqrt(g' N^-1 g / (4 factor)),
// exceeds sqrt(alpha). The scores from the last pass over X are cached. By the Cauchy-Schwarz
// inequality a column's gradient has since changed by at most its standard deviation times the
// drift, which is the root mean square change in the residuals. That bound rules out most blocks
// without reading their columns.
class BarScreening {
 public:
  struct CandidateBlock {
    std::vector<int> columns;
    Vector negative_gradient;
    double critical_alpha;  // the block enters below this
  };

  BarScreening(const BarProblem& problem, const WeightedResponse& response,
               const BarColumnPenalties& penalties);

  // At most `max_count` blocks that enter at `alpha`, by descending critical_alpha. Makes its own
  // pass over X if needs_full_pass(fit, alpha).
  std::vector<CandidateBlock> find_candidates(const ImputedFit& fit, double alpha,
                                              std::size_t max_count);
  // The largest critical_alpha, or 0 if no block can enter.
  double compute_alpha_max(const ImputedFit& fit);
  // The mean squared z statistic of the columns outside `fit` at the last pass. Noise gives 1.
  double compute_signal_ratio(const ImputedFit& fit) const;

  // A caller can instead refresh the scores from a float32 pass that it shares with other paths.
  bool needs_full_pass(const ImputedFit& fit, double alpha) const;
  GradientRequest make_gradient_request(const ImputedFit& fit);
  void store_gradient_result(const GradientResult& result);

 private:
  bool has_scores() const { return reference_residuals_.size() > 0; }
  Index get_block_size(int first_column) const;
  double compute_score(int first_column, VectorIn gradient) const;
  double compute_rounding_sensitivity(int first_column) const;
  void update_scores(const Vector& gradient);
  void run_full_pass(const ImputedFit& fit);

  double compute_drift(const ImputedFit& fit) const;
  std::vector<int> find_unscreened_columns(const ImputedFit& fit, double alpha) const;
  bool is_full_pass_cheaper(const std::vector<int>& columns, const ImputedFit& fit) const;
  Vector compute_negative_gradient(const ImputedFit& fit, Columns columns) const;

  const BarProblem& problem_;
  const WeightedResponse& response_;
  const BarColumnPenalties& penalties_;
  Vector score_divisors_;  // by a block's first column

  // By penalized block. A sensitivity bounds the error in the score per unit of its source.
  std::vector<int> first_columns_;
  Vector scores_;
  Vector drift_sensitivities_;
  Vector rounding_sensitivities_;

  // The last pass.
  Vector reference_residuals_;
  Vector reference_gradient_;  // the negative gradient, if the pass was in float64
  double rounding_norm_ = 0;   // positive if it was in float32
};

}  // namespace fcr::buckley_james
