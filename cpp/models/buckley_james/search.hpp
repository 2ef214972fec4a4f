#pragma once

#include "models/buckley_james/fit.hpp"
#include "models/buckley_james/fold_path.hpp"
#include "selection/lambda_search.hpp"

namespace fcr::buckley_james {

// The search over alpha for one outcome, under one set of options.
class BarSearch final : public LambdaSearch {
 public:
  // `std_devs` is from compute_path_std_devs. The search has one path for each of its columns.
  BarSearch(const Design& design, const Design& float32_design, const BarOptions& options,
            const BarFitInput& input, Matrix std_devs);

  // The rest need a finished search.

  // Solves the selected model to the full tolerance, which can change the selection.
  BarFitResult make_fit_result();
  // The number of penalized columns at a point of the full-data path.
  Index get_model_size(Index index) const;
  // For Criterion::kAuto: the size of the model with the lowest extended BIC, and the null model's
  // criterion minus that model's.
  Index get_ebic_size() const { return get_model_size(ebic_index_); }
  double compute_criterion_gain() const;
  double get_signal_score() const { return full_data_path_.get_signal_score(); }

 private:
  AlphaGrid make_grid() override;
  ImputedFit refine_selection();
  ImputedFit refine_best_information_criterion();
  void extend_selection(ImputedFit& fit);
  void describe_selected_model(ImputedFit fit, BarFitResult& result);

  Matrix std_devs_;
  BarProblem problem_;
  BarSolver solver_;
  BarPathSolver full_data_path_;
  std::vector<PathPoint>& points_;  // of full_data_path_
  std::vector<std::unique_ptr<BarFoldPath>> fold_paths_;
  Index ebic_index_ = 0;
};

}  // namespace fcr::buckley_james
