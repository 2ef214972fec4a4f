#pragma once

#include "models/buckley_james/bar_solver.hpp"
#include "selection/tunable_path.hpp"

namespace fcr::buckley_james {

// The BAR solutions at descending alphas, under one solver's row weights.
//
// A forward pass descends the grid with warm starts, and suspends for shared passes over X if
// should_batch_fits. A backward pass then ascends it. If options.alphas is set, each of those is
// finally solved from the nearest grid point above it, and they replace the grid's points.
class BarPathSolver final : public TunablePath {
 public:
  // The full-data path makes the automatic grid, and ends by its stopping rule. A fold's path takes
  // its alphas from the finished `full_data_path`.
  explicit BarPathSolver(BarSolver& solver, const BarPathSolver* full_data_path = nullptr);

  // The backward pass can change any point, so every target is solved in full.
  bool set_target_count(Index) override { return !is_finished_; }
  GradientRequest solve_next_segment() override;
  void check_kkt(const GradientResult& result) override;
  std::span<const PointScore> get_scores() const override { return scores_; }

  bool is_finished() const { return is_finished_; }
  std::vector<PathPoint>& get_points() { return points_; }
  // The null model's signal ratio, as a z score against pure noise.
  double get_signal_score() const { return signal_score_; }
  // The null model's information criterion. The backward pass may replace the point itself.
  double get_null_model_criterion() const { return null_model_criterion_; }

 private:
  bool should_suspend(double alpha) const;
  void initialize_grid();
  std::optional<Index> get_next_max_size() const;
  bool run_forward_pass();
  void run_backward_pass();
  std::vector<PathPoint> solve_at_alphas(VectorIn alphas);

  BarSolver& solver_;
  const BarPathSolver* full_data_path_;
  std::optional<Vector> grid_;  // once finished, only the alphas that were reached
  std::optional<ImputedFit> fit_;
  std::optional<ActiveSetState> active_set_;  // at the next alpha
  std::vector<PathPoint> points_;
  std::vector<PointScore> scores_;
  double signal_score_ = 0;
  double null_model_criterion_ = 0;
  bool is_finished_ = false;
};

}  // namespace fcr::buckley_james
