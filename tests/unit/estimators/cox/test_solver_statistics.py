"""Upper bounds on the solver's operation counts.

A slow solver still converges, so the optimality tests can't detect one. Each bound is about 1.5
times the measured count.
"""

import pytest

import fastcensreg as fcr
from tests.problems.cox_paths import load_gene_path_problem, simulate_path_problem
from tests.public_data import read_survset_table, select_features

PATH_PROBLEM_FACTORIES = {
    "tall": lambda: simulate_path_problem(20_000, 50, 1e-3),
    "start_stop": lambda: simulate_path_problem(10_000, 50, 0.01, delayed_entry=True),
    "genes": load_gene_path_problem,
    "correlated": lambda: simulate_path_problem(1_000, 200, 0.01, correlation=0.95),
    "sparse": lambda: simulate_path_problem(20_000, 2_000, 0.1, n_informative=100, density=0.01),
}


@pytest.mark.parametrize(
    ("name", "max_iterations", "max_sweeps", "max_newton_steps", "max_rebuilds", "max_passes"),
    [
        ("tall", 45, 260, 0, 8, 25),
        ("start_stop", 45, 260, 0, 8, 25),
        ("genes", 20, 350, 280, 18, 15),
        ("correlated", 45, 2500, 300, 16, 45),
        ("sparse", 65, 240, 30, 4, 65),
    ],
)
def test_path_operation_counts_are_bounded(
    name, max_iterations, max_sweeps, max_newton_steps, max_rebuilds, max_passes
):
    problem = PATH_PROBLEM_FACTORIES[name]()
    statistics = problem.make_estimator().fit(problem.X, problem.y)._solver_statistics_
    assert 0 < statistics["outer_iteration_count"] <= max_iterations
    assert 0 < statistics["sweep_count"] <= max_sweeps
    assert statistics["newton_step_count"] <= max_newton_steps
    assert statistics["rebuild_count"] <= max_rebuilds
    assert 1 < statistics["design_pass_count"] <= max_passes


def test_newton_steps_can_be_disabled():
    problem = load_gene_path_problem()
    model = problem.make_estimator()
    assert model.fit(problem.X, problem.y)._solver_statistics_["newton_step_count"] > 0
    model._accelerate = False
    assert model.fit(problem.X, problem.y)._solver_statistics_["newton_step_count"] == 0


def test_tuning_on_wide_data_batches_design_passes():
    X, y, _ = fcr.datasets.make_cox(1000, 25_000)
    assert fcr.CoxAdaptiveElasticNet().fit(X, y)._solver_statistics_["design_pass_count"] <= 12


def test_nested_categoricals_with_spline_groups_have_bounded_sweep_count():
    """The levels are aliased, so coordinate descent alone needs about a million sweeps."""
    table = read_survset_table("uis")
    y = fcr.right_censored(table["time"], table["event"])
    model = fcr.CoxAdaptiveElasticNet(missing="impute", splines="auto")
    model.fit(select_features(table), y)
    assert model.converged_
    assert model._solver_statistics_["sweep_count"] < 20_000
