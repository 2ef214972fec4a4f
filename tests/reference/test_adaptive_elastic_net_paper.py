"""The objective and the results of the paper "Adaptive Elastic Net Method for Cox Model".

In its design, columns 1 and 2 are equal, as are columns 5 and 6. Column 3 is a linear combination
of the columns before it, and columns 7 to 9 are noise.
"""

import numpy as np
import pytest
from scipy import optimize

import fastcensreg as fcr
from bench.cox import baseline
from examples.cox_paper import TRUE_COEF, make_estimators, simulate_data
from tests.problems.cox import make_cox_problem


def minimize_objective(Z, y, l1, l2):
    """Return SciPy's minimizer of the objective, for an array `l1` with one value a column."""
    n, p = Z.shape
    likelihood = baseline.PartialLikelihood(y)

    # Writing β as the difference of two non-negative vectors makes the L1 term linear.
    def compute_value_and_gradient(parts):
        beta = parts[:p] - parts[p:]
        penalty = np.tile(l1, 2) @ parts + l2 * beta @ beta
        value = penalty - likelihood.compute_log_likelihood(Z @ beta) / n
        smooth_gradient = 2 * l2 * beta - likelihood.compute_score(Z @ beta) @ Z / n
        return value, np.r_[l1 + smooth_gradient, l1 - smooth_gradient]

    result = optimize.minimize(
        compute_value_and_gradient, np.zeros(2 * p), jac=True, bounds=[(0, 9)] * (2 * p), tol=1e-15
    )
    return result.x[:p] - result.x[p:]


def test_both_stages_minimize_the_objective():
    X, y, _ = make_cox_problem(0, features=["ties"])
    scales = X.std(axis=0)
    Z = (X - X.mean(axis=0)) / scales
    initial_beta = minimize_objective(Z, y, np.full(8, 0.03), 0.02)
    assert 3 < np.count_nonzero(initial_beta) < 8
    beta = minimize_objective(Z, y, 0.004 / np.maximum(np.abs(initial_beta), 1e-3) ** 1.5, 0.02)

    model = fcr.CoxAdaptiveElasticNet(
        initial_alpha=0.03, alpha=0.004, ridge=0.02, gamma=1.5, tol=1e-8
    )
    model.fit(X, y)
    assert model.initial_coef_ == pytest.approx(initial_beta / scales, abs=1e-6)
    assert model.coef_ == pytest.approx(beta / scales, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_four_penalties_reproduce_simulation_results(seed):
    X, y = simulate_data(1000, seed)
    coefs = {name: model.fit(X, y).coef_ for name, model in make_estimators(1000).items()}
    for coef in coefs.values():
        assert coef[3] == 0
        assert coef[1] + coef[2] == pytest.approx(4, rel=0.1)
    for name in ("elastic net", "adaptive elastic net"):
        assert coefs[name][[1, 5]] == pytest.approx(coefs[name][[2, 6]], abs=1e-3)
    assert coefs["adaptive elastic net"] == pytest.approx(TRUE_COEF, abs=0.2)
    assert not coefs["adaptive elastic net"][7:].any()
    assert coefs["elastic net"][7:].any()


def test_default_fit_gives_duplicate_columns_equal_coefficients():
    coef = fcr.CoxAdaptiveElasticNet().fit(*simulate_data(1000)).coef_
    assert coef[[1, 5]] == pytest.approx(coef[[2, 6]], abs=1e-3)
    assert coef == pytest.approx(TRUE_COEF, abs=0.25)


def test_published_ridge_of_one_third_shrinks_below_published_estimates():
    """The paper's table has about 2 for these coefficients, which needs a ridge of 1/(3n)."""
    model = fcr.CoxAdaptiveElasticNet(ridge=1 / 3, initial_alpha=1e-4, gamma=0, alpha=1e-4)
    assert model.fit(*simulate_data(5000)).coef_[1:3] == pytest.approx([0.5, 0.5], abs=0.1)


@pytest.mark.parametrize("noise_scale", [0.5, 0.1, 0.01])
@pytest.mark.parametrize("ridge", [0.01, 0.3])
def test_coefficients_satisfy_grouping_bound(noise_scale, ridge):
    """Inequality 3.7 bounds |β_i - β_j| by Schoenfeld residuals and adaptive weights."""
    alpha = 0.005
    X, y = simulate_data(300)
    X["x3"] += noise_scale * np.random.default_rng(1).standard_normal(300)
    Z = ((X - X.mean()) / X.std(ddof=0)).to_numpy()
    model = fcr.CoxAdaptiveElasticNet(alpha=alpha, initial_alpha=0.01, ridge=ridge, gamma=1)
    coef = model.fit(Z, y).coef_
    assert coef[1] * coef[2] > 0

    column_difference = Z[:, 1] - Z[:, 2]
    weight_difference = model.adaptive_weights_[1] - model.adaptive_weights_[2]
    risk_sets = (y["time"][:, None] <= y["time"]) * np.exp(Z @ coef)
    residuals = column_difference - risk_sets @ column_difference / risk_sets.sum(axis=1)
    bound = (np.abs(residuals).mean() + alpha * abs(weight_difference)) / (2 * ridge)
    assert abs(coef[1] - coef[2]) <= bound

    # The bound follows from this difference of two KKT conditions, which is the stricter check.
    expected_difference = (residuals.mean() - alpha * weight_difference) / (2 * ridge)
    assert coef[1] - coef[2] == pytest.approx(expected_difference, abs=1e-4)


def compute_recovery_rate(n):
    """Return the fraction of 20 samples of size `n` in which the support is the true one."""
    # The oracle theorem requires √n · alpha → 0 and n^((γ + 1)/2) · alpha → ∞.
    model = fcr.CoxAdaptiveElasticNet(
        alpha=0.01 / n, initial_alpha=1 / n, ridge=1 / (3 * n), gamma=3
    )
    coefs = np.array([model.fit(*simulate_data(n, seed)).coef_ for seed in range(20)])
    return ((coefs != 0) == (TRUE_COEF != 0)).all(axis=1).mean()


def test_selection_is_consistent():
    rates = {n: compute_recovery_rate(n) for n in (50, 500, 10_000)}
    assert rates[50] < rates[500] < rates[10_000] == 1
