"""Highly correlated columns get similar coefficients."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.problems.buckley_james import SOLVERS, make_aft_problem
from tests.support import assert_close


@pytest.mark.parametrize("solver", SOLVERS)
def test_duplicate_columns_split_their_effect_equally(solver):
    X, y = make_aft_problem()
    model = fcr.BuckleyJamesBAR(alpha=0.01, solver=solver)
    total_effect = model.fit(X, y).coef_[0]
    coef = model.fit(np.c_[X, X[:, 0], -2 * X[:, 0]], y).coef_
    assert total_effect != 0
    assert_close([coef[0], coef[-2], -2 * coef[-1]], total_effect / 3, atol=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("seed", range(5))
def test_coefficients_satisfy_grouping_bound(solver, seed):
    """|1/β_i - 1/β_j| ≤ ‖y‖ √(2 (1 - r_ij)) / λ, for columns of unit norm."""
    n = 400
    X, y = make_aft_problem(n_rows=n, seed=seed, correlation=0.8)
    model = fcr.BuckleyJamesBAR(solver=solver).fit(X, y)
    is_selected = model.coef_ != 0
    reciprocals = 1 / (model.coef_ * X.std(axis=0) * np.sqrt(n))[is_selected]
    distances = np.sqrt(np.maximum(2 * (1 - np.corrcoef(X[:, is_selected].T)), 0))
    bounds = np.sqrt(n) * model.imputed_response_.std() * distances / (n * model.alpha_)
    assert is_selected.sum() > 1
    assert (np.abs(reciprocals - reciprocals[:, None]) <= bounds).all()


def test_ridge_selects_both_of_two_nearly_collinear_columns():
    def has_both_columns(seed, ridge):
        X, y, _ = fcr.datasets.make_aft(300, 10, coef=[1, 1], correlation=0.99, random_state=seed)
        X[:, 2:] = np.random.default_rng(seed + 100).standard_normal((300, 8))
        return fcr.BuckleyJamesBAR(solver="reweighted", ridge=ridge).fit(X, y).coef_[:2].all()

    count_without_ridge = sum(has_both_columns(seed, ridge=0) for seed in range(20))
    count_with_ridge = sum(has_both_columns(seed, ridge=0.05) for seed in range(20))
    assert count_with_ridge >= 12
    assert count_without_ridge <= count_with_ridge / 2
