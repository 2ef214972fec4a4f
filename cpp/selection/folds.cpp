#include "selection/folds.hpp"

#include <algorithm>

namespace fcr {
namespace {

// With this many weight vectors a pass is compute-bound, so more would only use memory.
constexpr Index kWeightVectorsPerPass = 3 * kLanes<double>;

}  // namespace

std::vector<Matrix> compute_path_std_devs(const Design& design, std::span<const Folds* const> fits,
                                          Criterion criterion, std::vector<Vector>* means) {
  struct PathIndex {
    Index fit;
    Index path;
  };
  std::vector<PathIndex> pending;
  std::vector<Matrix> std_devs(fits.size());
  if (means) means->assign(fits.size(), Vector::Zero(design.get_column_count()));
  for (Index fit = 0; fit < std::ssize(fits); ++fit) {
    const Folds& folds = *fits[fit];
    const Index fold_count = uses_cross_validation(criterion) ? folds.get_count() : 0;
    std_devs[fit].resize(design.get_column_count(), 1 + fold_count);
    if (folds.weights / folds.weights.sum() == design.get_normalized_weights()) {
      // The design is standardized under these weights: 1, or 0 for a constant column.
      std_devs[fit].col(0) = design.get_scales().cwiseSign();
    } else {
      pending.push_back({fit, 0});
    }
    for (Index fold = 0; fold < fold_count; ++fold) pending.push_back({fit, 1 + fold});
  }
  for (Index first = 0; first < std::ssize(pending); first += kWeightVectorsPerPass) {
    const Index count = std::min(kWeightVectorsPerPass, std::ssize(pending) - first);
    const std::span<const PathIndex> paths = std::span(pending).subspan(first, count);
    const auto get_weights = [&](Index k) {
      return fits[paths[k].fit]->get_path_weights(paths[k].path);
    };
    const bool needs_means = means && std::ranges::count(paths, 0, &PathIndex::path) > 0;
    Matrix path_means;
    const Matrix result =
        design.compute_std_devs(count, get_weights, needs_means ? &path_means : nullptr);
    for (Index k = 0; k < count; ++k) {
      std_devs[paths[k].fit].col(paths[k].path) = result.col(k);
      if (needs_means && paths[k].path == 0) (*means)[paths[k].fit] = path_means.col(k);
    }
  }
  return std_devs;
}

}  // namespace fcr
