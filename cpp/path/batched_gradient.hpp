#pragma once

#include "path/resumable_path_solver.hpp"

namespace fcr {

// Calls solve_next_segment and then check_kkt on each solver, in parallel. Their gradient requests
// share passes over X, as far as memory allows. No solver's result depends on the others.
void run_batched_step(const Design& design, std::span<ResumablePathSolver* const> solvers);

// Whether separate fits gain from sharing passes: X is wide, and too large for the cache.
bool should_batch_fits(const Design& design);

// Calls fit_batch(first, count) on ranges that cover [0, fit_count): one range if
// should_batch_fits, or else one for each fit, in parallel.
void for_each_batch(const Design& design, Index fit_count,
                    const std::function<void(Index, Index)>& fit_batch);

}  // namespace fcr
