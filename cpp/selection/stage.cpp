#include "selection/stage.hpp"

#include "path/batched_gradient.hpp"

namespace fcr {
namespace {

using ScheduleMethod = void (LambdaSearch::*)(std::vector<ResumablePathSolver*>&);

// Steps the paths that `schedule` appends, all together, until it appends none.
void run_scheduled_paths(const Design& design, const char* label, const SearchList& searches,
                         ScheduleMethod schedule) {
  while (true) {
    std::vector<ResumablePathSolver*> pending;
    Progress progress{label};
    for (LambdaSearch* search : searches) {
      std::invoke(schedule, search, pending);
      progress.done += search->get_progress().done;
      progress.total += search->get_progress().total;
    }
    if (pending.empty()) return;
    // Some paths deliver all their points at once, so a bar at 0 of the total would never advance.
    if (progress.done == 0) progress.total = 0;
    report_progress(progress);
    run_batched_step(design, pending);
  }
}

}  // namespace

void run_stage(const Design& design, const char* label, Index fit_count,
               const std::function<SearchList(Index fit)>& make_searches) {
  std::vector<SearchList> searches_by_fit(fit_count);
  parallel_for(fit_count, [&](Index fit) { searches_by_fit[fit] = make_searches(fit); });
  SearchList searches;
  for (const SearchList& fit_searches : searches_by_fit)
    searches.insert(searches.end(), fit_searches.begin(), fit_searches.end());

  run_scheduled_paths(design, label, searches, &LambdaSearch::schedule_setup);
  for (LambdaSearch* search : searches) search->initialize_grid();
  run_scheduled_paths(design, label, searches, &LambdaSearch::schedule_paths);
}

Index find_best_search(const SearchList& searches) {
  return find_minimum_index(Vector::NullaryExpr(std::ssize(searches), [&](Index k) {
    return searches[k]->get_result().selection.get_best_value();
  }));
}

}  // namespace fcr
