"""Grouped BAR reweights a ridge penalty on the variance of each group's linear predictor."""

import numpy as np
import pytest
from scipy import sparse

import fastcensreg as fcr
from tests.problems.buckley_james import SOLVERS
from tests.support import assert_close

SIGNAL_GROUPS = ("first", "second")
FEATURE_GROUPS = {
    "first": [0, 1, 2],
    "noise": [3, 5, 6],
    "second": [4, 7, 8, 9],
    "other_noise": [10, 11],
}


@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("kind", ["right", "left", "double", "partly_interval"])
def test_grouped_fit_is_fixed_point(kind, solver, convert):
    X, y, _ = fcr.datasets.make_aft(600, 14, kind=kind)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    model = fcr.BuckleyJamesBAR(feature_groups=FEATURE_GROUPS, solver=solver)
    model.fit(convert(X), y, weights)
    assert model.converged_
    assert np.flatnonzero(model.coef_).tolist() == [0, 1, 2, 4, 7, 8, 9]

    normalized_weights = weights / weights.sum()
    residuals = model.imputed_response_ - X @ model.coef_
    centered = X - normalized_weights @ X
    for name, columns in FEATURE_GROUPS.items():
        block = centered[:, columns]
        coef = model.coef_[columns]
        negative_gradient = (normalized_weights * residuals) @ block
        gram = (block.T * normalized_weights) @ block
        group_alpha = model.alpha_ * len(columns)
        if name in SIGNAL_GROUPS:
            penalty_gradient = group_alpha * gram @ coef / (coef @ gram @ coef)
            assert_close(negative_gradient, penalty_gradient, atol=2e-3)
        elif solver == "cd":
            # Below this threshold, 0 is the group's only fixed point.
            assert negative_gradient @ np.linalg.solve(gram, negative_gradient) < 4 * group_alpha


@pytest.mark.parametrize("solver", SOLVERS)
def test_predictions_are_invariant_to_basis_of_group(solver):
    X, y, _ = fcr.datasets.make_aft(400, 12)
    transformed = X.copy()
    transformed[:, :3] = X[:, :3] @ [[1, 5, 0], [-2, 1, 0.1], [3, 0, 0]]
    model = fcr.BuckleyJamesBAR(feature_groups=FEATURE_GROUPS, solver=solver)
    expected = model.fit(X, y).predict_risk(X)
    assert_close(model.fit(transformed, y).predict_risk(transformed), expected, atol=5e-3)


@pytest.mark.parametrize(("solver", "n_columns"), [("cd", 6000), ("reweighted", 300)])
def test_group_of_weak_effects_is_selected_on_wide_data(solver, n_columns):
    X, y, _ = fcr.datasets.make_aft(
        200, n_columns, coef=[0.4, -0.4] * 3, correlation=0, censoring=0.1
    )
    groups = {index: range(6 * index, 6 * index + 6) for index in range(n_columns // 6)}
    model = fcr.BuckleyJamesBAR(feature_groups=groups, solver=solver, criterion="bic").fit(X, y)
    assert np.flatnonzero(model.coef_).tolist() == list(range(6))


def test_column_aliased_within_its_group_is_zero():
    X, y, _ = fcr.datasets.make_aft(300, 10)
    X[:, 2] = X[:, 0] + X[:, 1]
    model = fcr.BuckleyJamesBAR(feature_groups={"first": [0, 1, 2]}).fit(X, y)
    assert (model.coef_[:3] != 0).tolist() == [True, True, False]
