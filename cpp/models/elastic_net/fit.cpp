#include "models/elastic_net/fit.hpp"

#include "selection/alpha_grid.hpp"
#include "selection/stage.hpp"

namespace fcr {
namespace {

constexpr const char* kElasticNetStage = "The elastic net";

AlphaGrid make_elastic_net_grid(const LossProblem& problem, const ElasticNetOptions& options,
                                double l1_ratio, double lambda_max) {
  const TuningOptions& tuning = options.tuning;
  if (tuning.alphas) return {*tuning.alphas};
  const double grid_l1_ratio = std::max(l1_ratio, options.min_grid_l1_ratio);
  // A small l1_ratio raises the first alpha, so its grid extends further.
  const double min_ratio = tuning.alpha_min_ratio.value_or(problem.get_default_min_ratio() *
                                                           std::min(2 * grid_l1_ratio, 1.0));
  return {make_geometric_grid(lambda_max / grid_l1_ratio, min_ratio, tuning.alpha_count),
          problem.get_default_early_stopping()};
}

SearchSpec make_elastic_net_spec(const LossProblem& problem, const ElasticNetOptions& options,
                                 double l1_ratio) {
  SearchSpec spec{kElasticNetStage, options.tuning.criterion, options.fold_tol_multiple};
  spec.make_penalty = [&problem](Index path) {
    return std::make_shared<ElasticNet>(problem.make_elastic_net(path));
  };
  spec.make_grid = [&problem, &options, l1_ratio](double lambda_max) {
    return make_elastic_net_grid(problem, options, l1_ratio, lambda_max);
  };
  spec.make_lambda = [l1_ratio](double alpha) {
    return Lambda{alpha * l1_ratio, alpha * (1 - l1_ratio) / 2};
  };
  return spec;
}

// `candidates` has a finished search for each of options.l1_ratios.
Index select_l1_ratio(const std::vector<LossSearch*>& candidates,
                      const ElasticNetOptions& options) {
  const Index best = find_best_search({candidates.begin(), candidates.end()});
  if (!options.prefers_ridge || options.l1_ratios[0] != 0) return best;
  const bool is_better_than_ridge = is_significantly_better(
      candidates[best]->get_result().selection, candidates[0]->get_result().selection,
      options.min_improvement_over_ridge);
  return is_better_than_ridge ? best : 0;
}

}  // namespace

std::vector<ElasticNetFit> fit_elastic_net(const Design& design,
                                           std::span<const LossFitInput> inputs,
                                           const ElasticNetOptions& options) {
  std::vector<ElasticNetFit> fits(inputs.size());
  for_each_tuner_batch(design, inputs, options.tuning, [&](Index first, const LossTuners& tuners) {
    std::vector<std::vector<LossSearch*>> candidates(tuners.size());
    run_stage(design, kElasticNetStage, std::ssize(tuners), [&](Index k) {
      for (const double l1_ratio : options.l1_ratios) {
        candidates[k].push_back(
            tuners[k]->add_search(make_elastic_net_spec(tuners[k]->problem, options, l1_ratio)));
      }
      return SearchList(candidates[k].begin(), candidates[k].end());
    });
    parallel_for(std::ssize(tuners), [&](Index k) {
      for (LossSearch* candidate : candidates[k]) candidate->relax_solutions();
      const Index best = select_l1_ratio(candidates[k], options);
      fits[first + k] = {tuners[k]->finish_fit(*candidates[k][best]), options.l1_ratios[best]};
    });
  });
  return fits;
}

}  // namespace fcr
