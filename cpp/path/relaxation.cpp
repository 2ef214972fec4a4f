#include "path/relaxation.hpp"

#include "solver/segment_solver.hpp"

namespace fcr {
namespace {

// Without a ridge, a refit tends to diverge beyond this fraction of the event count.
constexpr double kMaxRefitSizeFraction = 0.5;

// Splits `solutions` into runs that have the same support and l2, and so the same refit. Stops at
// the first solution that is too large to refit.
std::vector<std::span<const Solution>> group_equal_refits(Index event_count,
                                                          std::span<const Solution> solutions) {
  const double max_size = kMaxRefitSizeFraction * event_count;
  std::vector<std::span<const Solution>> runs;
  while (!solutions.empty()) {
    const Solution& first = solutions.front();
    if (first.lambda.l2 == 0 && first.coef.values.size() > max_size) break;
    const auto end = std::ranges::find_if(solutions, [&](const Solution& solution) {
      return solution.coef.columns != first.coef.columns || solution.lambda.l2 != first.lambda.l2;
    });
    runs.emplace_back(solutions.begin(), end);
    solutions = {end, solutions.end()};
  }
  return runs;
}

// Returns a segment with one lane for each run, which starts at the run's first solution.
PathSegment make_refit_segment(const SolverContext& context,
                               std::span<const std::span<const Solution>> runs) {
  std::vector<char> is_nonzero(context.objective.design.get_column_count());
  std::vector<Lambda> lambdas;
  for (const auto& run : runs) {
    for (const int j : run.front().coef.columns) is_nonzero[j] = true;
    lambdas.push_back({0, run.front().lambda.l2});
  }
  const Blocks& blocks = context.objective.penalty->get_blocks();
  std::vector<int> block_ids;
  for (int block = 0; block < blocks.get_count(); ++block) {
    if (std::ranges::any_of(blocks[block], [&](int j) { return is_nonzero[j]; })) {
      block_ids.push_back(block);
    }
  }
  PathSegment segment(context.objective, std::move(block_ids), lambdas, context.options.tol);
  for (int lane = 0; lane < segment.lane_count; ++lane) {
    segment.set_coefficients(lane, runs[lane].front().coef);
  }
  segment.restrict_to_support();
  if (!segment.compute_gradient_f32(segment.coef, segment.gradient)) {
    segment.compute_gradient_f64(segment.coef, segment.gradient);
  }
  return segment;
}

// Appends a refit for each solution of up to kSegmentSize runs. Returns false if one fails.
bool append_refits(SolverContext& context, std::span<const std::span<const Solution>> runs,
                   std::vector<Solution>& refits) {
  PathSegment segment = make_refit_segment(context, runs);
  SegmentSolver(context).resume_segment(segment);
  for (int lane = 0; lane < segment.lane_count; ++lane) {
    const double error = segment.kkt.error[lane];
    if (!(error <= segment.tol && std::isfinite(segment.scores[lane].log_likelihood))) return false;
    const std::size_t first = refits.size();
    for (const Solution& penalized : runs[lane]) {
      refits.push_back({segment.scores[lane], segment.lambdas[lane], segment.get_coefficients(lane),
                        max_with_nan(penalized.kkt_error, error), penalized.iteration_count});
    }
    refits[first].iteration_count += segment.iteration_counts[lane];
  }
  return true;
}

}  // namespace

std::vector<Solution> compute_relaxed_path(const Objective& objective,
                                           std::span<const Solution> solutions, Index event_count,
                                           const SolverOptions& options,
                                           SolverStatistics& statistics) {
  SolverContext context{objective, options};
  const std::vector<std::span<const Solution>> runs = group_equal_refits(event_count, solutions);
  std::vector<Solution> refits;
  for (std::size_t first = 0; first < runs.size(); first += kSegmentSize) {
    const std::size_t count = std::min<std::size_t>(kSegmentSize, runs.size() - first);
    if (!append_refits(context, std::span(runs).subspan(first, count), refits)) break;
  }
  statistics += context.statistics;
  return refits;
}

}  // namespace fcr
