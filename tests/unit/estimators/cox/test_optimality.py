"""A converged fit meets the KKT conditions, and a fit that did not converge warns."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import fastcensreg as fcr
from bench.cox import baseline
from tests.problems.cox import (
    assert_certified,
    compute_path_kkt_errors,
    draw_column_params,
    draw_cox_problem,
    draw_storage,
    make_cox_problem,
)
from tests.problems.cox_paths import load_gene_path_problem, simulate_path_problem

pytestmark = pytest.mark.usefixtures("each_solver")

# Coordinate descent without Newton steps converges slowly for this seed.
SLOW_SEED = 22
SEEDS = [
    pytest.param(seed, marks=pytest.mark.slow) if seed == SLOW_SEED else seed for seed in range(80)
]
PATH_PROBLEM_FACTORIES = {
    "small": lambda: simulate_path_problem(1_000, 10, 1e-3, n_informative=5),
    "genes": load_gene_path_problem,
    "correlated": lambda: simulate_path_problem(400, 100, 0.01, correlation=0.99),
    "tall": lambda: simulate_path_problem(20_000, 20, 1e-3, delayed_entry=True),
    "sparse": lambda: simulate_path_problem(5_000, 2_000, 0.1, n_informative=100, density=0.01),
}


def draw_estimator(rng, seed, n_columns):
    """Return an elastic net for an even `seed`, and an adaptive one for an odd `seed`."""
    params = {
        "ties": str(rng.choice(["efron", "breslow"])),
        "criterion": str(rng.choice(["cv", "cv_1se", "bic", "ebic"])),
        "standardize": bool(rng.random() < 0.7),
        "tol": rng.choice([1e-4, 1e-6]),
        "n_alphas": int(rng.choice([5, 30])),
        **draw_column_params(rng, n_columns),
    }
    if seed % 2 == 1:
        relax = "auto" if seed % 4 == 1 else False
        return fcr.CoxAdaptiveElasticNet(gamma=rng.choice([None, 0.5, 1, 3]), relax=relax, **params)
    l1_ratio = rng.choice([0, 0.05, 0.5, 1])
    if l1_ratio == 0:
        # Information criteria count nonzero coefficients, which is constant along a ridge path.
        params["criterion"] = "cv"
    return fcr.CoxElasticNet(l1_ratio=l1_ratio, **params)


def make_wide_problem(seed=0):
    X, y, _ = make_cox_problem(seed, features=(), n_rows=60, n_columns=200)
    return X, y


@pytest.mark.parametrize("seed", SEEDS)
def test_random_configuration_meets_kkt_conditions(seed):
    rng = np.random.default_rng(seed)
    shapes = [(120, 4), (200, 30), (80, 70), (60, 300)]
    X, y, fit_kwargs = draw_cox_problem(rng, seed, shapes)
    model = draw_estimator(rng, seed, X.shape[1])
    convert = draw_storage(rng)
    model.fit(convert(X), y, **fit_kwargs)
    assert_certified(model, X, y, **fit_kwargs)


@pytest.mark.parametrize("name", PATH_PROBLEM_FACTORIES)
def test_explicit_grid_is_solved_at_every_alpha(name):
    problem = PATH_PROBLEM_FACTORIES[name]()
    model = problem.make_estimator().fit(problem.X, problem.y)
    assert np.array_equal(model.alphas_, problem.alphas)
    assert_certified(model, problem.X, problem.y)


def test_reported_kkt_error_matches_baseline():
    X, y, fit_kwargs = make_cox_problem(0, n_rows=100, n_columns=40)
    model = fcr.CoxElasticNet(alpha=0.02, tol=1e-2).fit(X, y, **fit_kwargs)
    expected = compute_path_kkt_errors(model, X, y, **fit_kwargs)
    assert [model.kkt_error_] == pytest.approx(expected, abs=1e-9)


def test_automatic_grid_starts_at_alpha_max():
    X, y, fit_kwargs = make_cox_problem(0)
    model = fcr.CoxElasticNet(l1_ratio=0.8, criterion="bic").fit(X, y, **fit_kwargs)
    alpha_max = baseline.compute_lambda_max(X, baseline.PartialLikelihood(y, **fit_kwargs)) / 0.8
    assert model.alphas_[0] == pytest.approx(alpha_max)
    assert (np.diff(model.alphas_) < 0).all()
    assert model.coef_path_.toarray()[:2].any(axis=1).tolist() == [False, True]


@pytest.mark.parametrize("seed", range(5))
def test_nearly_saturated_lasso_converges_from_cold_start(seed):
    X, y = make_wide_problem(seed)
    model = fcr.CoxElasticNet(alpha=0.01, l1_ratio=1).fit(X, y)
    assert_certified(model, X, y)


def test_reaching_max_iter_warns():
    X, y = make_wide_problem()
    with pytest.warns(ConvergenceWarning):
        model = fcr.CoxElasticNet(alpha=0.01, l1_ratio=1, max_iter=1).fit(X, y)
    assert not model.converged_
    assert model.kkt_error_ > model.tol
    assert np.isfinite(model.coef_).all()


def test_unconverged_path_keeps_its_converged_prefix():
    X, y = make_wide_problem()
    alpha_max = baseline.compute_lambda_max(X, baseline.PartialLikelihood(y))
    alphas = alpha_max * np.array([1, 0.98, 0.96, 1e-5])
    with pytest.warns(ConvergenceWarning):
        model = fcr.CoxElasticNet(alpha=alphas, l1_ratio=1, criterion="bic", max_iter=3).fit(X, y)
    assert not model.converged_
    assert np.array_equal(model.alphas_, alphas[:3])
    assert compute_path_kkt_errors(model, X, y).max() <= model.tol
