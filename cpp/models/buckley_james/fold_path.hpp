#pragma once

#include "models/buckley_james/path.hpp"

namespace fcr::buckley_james {

// One fold's path, scored on the fold's test rows. It starts once the full-data path has finished,
// and holds a solver only while it runs, so sequential folds never need memory at the same time.
class BarFoldPath final : public TunablePath {
 public:
  // `std_devs` has a column for each path, as from compute_path_std_devs.
  BarFoldPath(const BarProblem& problem, const BarPathSolver& full_data_path, Index fold,
              const Matrix& std_devs);

  bool set_target_count(Index count) override { return std::ssize(scores_) < count; }
  GradientRequest solve_next_segment() override;
  void check_kkt(const GradientResult& result) override;
  std::span<const PointScore> get_scores() const override { return scores_; }

 private:
  void score_points();

  const BarProblem& problem_;
  const BarPathSolver& full_data_path_;
  Index fold_;
  const Matrix& std_devs_;
  std::unique_ptr<BarSolver> solver_;
  std::unique_ptr<BarPathSolver> path_solver_;
  std::vector<PointScore> scores_;
};

}  // namespace fcr::buckley_james
