#include "path/batched_gradient.hpp"

#include <algorithm>

#include "runtime/job.hpp"

namespace fcr {
namespace {

constexpr int kGroupWidth = kLanes<float>;
// Fits are not batched if X has at most this many stored values, which stay in the cache, or at
// most this many columns, most of which are in the working sets.
constexpr double kMaxCachedValueCount = 1 << 20;
constexpr Index kMaxUnbatchedColumnCount = 500;
// With more rows and fewer columns than these, pending requests would take nearly as much memory as
// X, so each gets a pass of its own.
constexpr Index kTallRowThreshold = 1 << 14;
constexpr Index kTallColumnThreshold = 2000;
// A pass collects requests until they fill this many groups of lanes. It is then compute-bound, so
// more would only take memory.
constexpr Index kGroupsPerPass = 8;
// The minimum number of solvers in one parallel loop: the six paths of three candidates.
constexpr Index kMinParallelSolverCount = 18;

// The lanes of a pass that hold one request's vectors.
struct LaneAssignment {
  Index request;
  Index group;
  int first_lane;
};

// Runs the leading solvers until their requests fill a pass. Resumes those that need no columns.
std::vector<GradientRequest> collect_requests(std::span<ResumablePathSolver* const> solvers) {
  const Index chunk_size = std::max<Index>(kMinParallelSolverCount, get_available_thread_count());
  std::vector<GradientRequest> requests;
  Index lane_count = 0;
  while (requests.size() < solvers.size() && lane_count < kGroupsPerPass * kGroupWidth) {
    const Index first = std::ssize(requests);
    const Index count = std::min(std::ssize(solvers) - first, chunk_size);
    requests.resize(first + count);
    parallel_for(count, [&](Index k) {
      requests[first + k] = solvers[first + k]->solve_next_segment();
      if (requests[first + k].columns.empty()) solvers[first + k]->check_kkt({});
    });
    for (Index k = first; k < first + count; ++k) lane_count += requests[k].vectors.rows();
  }
  return requests;
}

// First-fit bin packing: a request's vectors stay within one group.
std::vector<LaneAssignment> assign_lanes(const std::vector<GradientRequest>& requests) {
  std::vector<LaneAssignment> assignments;
  std::vector<int> used_counts;  // by group
  for (Index k = 0; k < std::ssize(requests); ++k) {
    if (requests[k].columns.empty()) continue;
    const int count = requests[k].vectors.rows();
    const auto has_capacity = [&](int used_count) { return used_count + count <= kGroupWidth; };
    const Index group = std::ranges::find_if(used_counts, has_capacity) - used_counts.begin();
    if (group == std::ssize(used_counts)) used_counts.push_back(0);
    assignments.push_back({k, group, used_counts[group]});
    used_counts[group] += count;
  }
  return assignments;
}

// Returns the ascending union of the requests' columns, and frees their lists.
std::vector<int> merge_columns(const Design& design, std::vector<GradientRequest>& requests) {
  std::vector<char> is_requested(design.get_column_count());
  for (GradientRequest& request : requests) {
    for (const int j : std::exchange(request.columns, {})) is_requested[j] = true;
  }
  std::vector<int> columns;
  for (int j = 0; j < std::ssize(is_requested); ++j) {
    if (is_requested[j]) columns.push_back(j);
  }
  return columns;
}

// Returns Z[:, columns]' v for all of the requests' vectors, and frees those.
LaneBuffer<float> multiply_requests(const Design& design, Columns columns,
                                    std::vector<GradientRequest>& requests,
                                    const std::vector<LaneAssignment>& assignments) {
  const Index group_count = std::ranges::max(assignments, {}, &LaneAssignment::group).group + 1;
  LaneBuffer<float> products(std::ssize(columns), group_count * kGroupWidth);
  const LaneBuffer<float> vectors(design.get_row_count(), group_count * kGroupWidth);
  vectors.set_zero();
  for (const LaneAssignment& assignment : assignments) {
    const Eigen::MatrixXf source = std::move(requests[assignment.request].vectors);
    Eigen::Map<Eigen::MatrixXf> group(vectors.get_row(assignment.group, 0), kGroupWidth,
                                      design.get_row_count());
    group.middleRows(assignment.first_lane, source.rows()) = source;
  }
  design.multiply(Product<float>{columns, true, vectors, products});
  return products;
}

// Advances the leading solvers with one pass over X, and returns their number.
Index run_shared_pass(const Design& design, std::span<ResumablePathSolver* const> solvers) {
  std::vector<GradientRequest> requests = collect_requests(solvers);
  const std::vector<LaneAssignment> assignments = assign_lanes(requests);
  if (assignments.empty()) return std::ssize(requests);

  const std::vector<int> columns = merge_columns(design, requests);
  const LaneBuffer<float> products = multiply_requests(design, columns, requests, assignments);
  std::vector<int> positions(design.get_column_count());
  for (int k = 0; k < std::ssize(columns); ++k) positions[columns[k]] = k;
  parallel_for(std::ssize(assignments), [&](Index k) {
    const auto [request, group, first_lane] = assignments[k];
    solvers[request]->check_kkt({products.get_row(group, 0), positions.data(), first_lane});
  });
  return std::ssize(requests);
}

}  // namespace

void run_batched_step(const Design& design, std::span<ResumablePathSolver* const> solvers) {
  if (design.get_row_count() > kTallRowThreshold &&
      design.get_column_count() < kTallColumnThreshold) {
    parallel_for(std::ssize(solvers),
                 [&](Index k) { run_shared_pass(design, solvers.subspan(k, 1)); });
    return;
  }
  while (!solvers.empty()) solvers = solvers.subspan(run_shared_pass(design, solvers));
}

bool should_batch_fits(const Design& design) {
  return design.get_column_count() > kMaxUnbatchedColumnCount &&
         design.get_column_cost() * design.get_column_count() > kMaxCachedValueCount;
}

void for_each_batch(const Design& design, Index fit_count,
                    const std::function<void(Index, Index)>& fit_batch) {
  if (fit_count > 0 && should_batch_fits(design)) {
    fit_batch(0, fit_count);
  } else {
    parallel_for(fit_count, [&](Index k) { fit_batch(k, 1); });
  }
}

}  // namespace fcr
