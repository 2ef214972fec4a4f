"""A converged fit is a fixed point of imputation and BAR, and any other fit warns."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import fastcensreg as fcr
from bench.buckley_james import baseline
from tests.problems.buckley_james import (
    CENSORING_KINDS,
    SOLVERS,
    compute_residual_bounds,
    make_aft_problem,
)
from tests.support import assert_close, assert_same_model

# The update is discontinuous where two residuals swap ranks, and a fixed point may lie on such a
# discontinuity. These are its sizes at 200 rows, in standard errors.
MAX_DISCONTINUITY = dict.fromkeys(CENSORING_KINDS, 0.05) | {
    "interval": 0.25,
    "current_status": 0.25,
}


def make_uncensored_problem(n_rows=150, n_columns=8):
    """Return X, y and the log times."""
    X, y = make_aft_problem(n_rows=n_rows, n_columns=n_columns, censoring=0)
    return X, y, np.log(y["time"])


def compute_normal_equations(X, response):
    """Return Z'Z / n and Z' response / n for the standardized columns Z."""
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    return Z.T @ Z / len(Z), Z.T @ response / len(Z)


def compute_fixed_point_error(model, X, y, weights=None):
    """Return the largest change of a coefficient in one more iteration, in standard errors."""
    if weights is None:
        weights = np.ones(len(y))
    normalized_weights = weights / weights.sum()
    residuals = baseline.impute_residuals(*compute_residual_bounds(model, X, y), weights)
    residuals -= normalized_weights @ residuals
    scales = np.sqrt(normalized_weights @ (X - normalized_weights @ X) ** 2)
    beta = model.coef_ * scales
    factors = 1.0 if model.penalty_factor is None else np.asarray(model.penalty_factor)
    linear_term = beta + (normalized_weights * residuals) @ X / scales
    changes = baseline.compute_coordinate_update(linear_term, model.alpha_ * factors) - beta
    std_error = np.sqrt(normalized_weights @ residuals**2 / weights.sum())
    return np.abs(changes).max() / std_error


@pytest.mark.parametrize("solver", SOLVERS)
def test_uncensored_unpenalized_fit_is_weighted_least_squares(solver):
    X, y, response = make_uncensored_problem()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    sqrt_weights = np.sqrt(weights)
    weighted_design = np.c_[sqrt_weights, X * sqrt_weights[:, None]]
    expected = np.linalg.lstsq(weighted_design, response * sqrt_weights)[0]
    model = fcr.BuckleyJamesBAR(alpha=0, solver=solver).fit(X, y, weights)
    assert_close([model.intercept_, *model.coef_], expected, atol=1e-9)


def test_uncensored_fit_with_only_ridge_is_ridge_regression():
    X, y, response = make_uncensored_problem()
    gram, linear_term = compute_normal_equations(X, response)
    expected = np.linalg.solve(gram + 0.3 * np.eye(8), linear_term)
    model = fcr.BuckleyJamesBAR(alpha=0, ridge=0.3).fit(X, y)
    assert_close(model.coef_ * X.std(axis=0), expected, atol=1e-9)


@pytest.mark.parametrize("kind", CENSORING_KINDS)
@pytest.mark.parametrize(
    ("seed", "n_columns", "has_weights", "has_factors"),
    [
        pytest.param(0, 12, False, False, id="tall"),
        pytest.param(1, 500, False, False, id="wide"),
        pytest.param(2, 12, True, True, id="tall_weighted_with_factors"),
        pytest.param(3, 500, True, False, id="wide_weighted"),
    ],
)
def test_converged_fit_is_fixed_point(kind, seed, n_columns, has_weights, has_factors):
    rng = np.random.default_rng(seed)
    X, y = make_aft_problem(kind, n_columns=n_columns, seed=seed)
    weights = rng.uniform(0.5, 1.5, len(y)) if has_weights else None
    factors = np.r_[rng.uniform(0.5, 2, n_columns - 1), 0] if has_factors else None
    model = fcr.BuckleyJamesBAR(penalty_factor=factors, criterion="ebic").fit(X, y, weights)
    assert model.converged_
    assert model.coef_.any()
    assert compute_fixed_point_error(model, X, y, weights) <= MAX_DISCONTINUITY[kind]


def test_fixed_point_error_detects_perturbed_coefficients():
    X, y = make_aft_problem()
    model = fcr.BuckleyJamesBAR().fit(X, y)
    model.coef_ = model.coef_ * 1.02
    assert compute_fixed_point_error(model, X, y) > MAX_DISCONTINUITY["right"]


@pytest.mark.parametrize("seed", range(8))
def test_default_fit_matches_numpy_baseline(seed):
    n_columns = 10 if seed % 2 == 0 else 600
    X, y = make_aft_problem(n_rows=500, n_columns=n_columns, seed=seed)
    actual = fcr.BuckleyJamesBAR().fit(X, y).coef_
    expected = baseline.fit_bar(X, y)
    np.testing.assert_array_equal(actual != 0, expected != 0)
    assert_close(actual * X.std(axis=0), expected * X.std(axis=0), atol=0.01)


@pytest.mark.parametrize("n_columns", [20, 120], ids=["tall", "wide"])
def test_reweighted_solver_matches_iterated_ridge(n_columns):
    X, y, response = make_uncensored_problem(n_rows=80, n_columns=n_columns)
    alpha = 0.02
    gram, linear_term = compute_normal_equations(X, response)
    identity = np.eye(n_columns)
    beta = np.linalg.solve(gram + 2 / len(y) * identity, linear_term)
    for _ in range(500):
        # Solving for the ratio to the previous β avoids dividing by coefficients that tend to 0.
        beta *= np.linalg.solve(gram * np.outer(beta, beta) + alpha * identity, beta * linear_term)
    model = fcr.BuckleyJamesBAR(alpha=alpha, solver="reweighted", initial_ridge=2).fit(X, y)
    assert model.coef_.any()
    assert_close(model.coef_ * X.std(axis=0), beta, atol=1e-4)


@pytest.mark.parametrize("kind", CENSORING_KINDS)
def test_solvers_agree_when_supports_are_equal(kind):
    comparison_count = 0
    for seed in range(8):
        X, y, _ = fcr.datasets.make_aft(300, 20, kind=kind, random_state=seed)
        descent = fcr.BuckleyJamesBAR().fit(X, y)
        reweighted = fcr.BuckleyJamesBAR(alpha=descent.alpha_, solver="reweighted").fit(X, y)
        if np.array_equal(descent.coef_ != 0, reweighted.coef_ != 0):
            comparison_count += 1
            assert_same_model(reweighted, descent, atol=1e-4)
    assert comparison_count >= 3


@pytest.mark.parametrize("kind", CENSORING_KINDS)
def test_unpenalized_iteration_converges_deterministically(kind):
    for seed in range(40):
        X, y = make_aft_problem(kind, n_columns=5, seed=seed)
        first = fcr.BuckleyJamesBAR(alpha=0).fit(X, y)
        second = fcr.BuckleyJamesBAR(alpha=0).fit(X, y)
        assert first.converged_
        assert first.n_iter_ < 250
        assert_close(first.coef_, second.coef_, atol=0)


def test_reaching_max_iter_warns():
    X, y = make_aft_problem(censoring=0.7)
    with pytest.warns(ConvergenceWarning, match="no fixed point"):
        model = fcr.BuckleyJamesBAR(alpha=0, max_iter=2).fit(X, y)
    assert not model.converged_
    assert np.isfinite(model.coef_).all()


def test_unpenalized_fit_with_more_columns_than_rows_raises():
    X, y = make_aft_problem(n_rows=30, n_columns=40)
    with pytest.raises(ValueError, match="more variables than the 30 rows"):
        fcr.BuckleyJamesBAR(alpha=0).fit(X, y)
