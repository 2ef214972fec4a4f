"""Equivalent inputs give the same fit, with either solver."""

import numpy as np
import pytest
from scipy import sparse

import fastcensreg as fcr
from bench.buckley_james import baseline
from tests.problems.buckley_james import CENSORING_KINDS, SOLVERS, make_aft_problem
from tests.support import assert_close, assert_same_model

pytestmark = pytest.mark.parametrize("solver", SOLVERS)


def fit_model(solver, X, y, weights=None, **params):
    return fcr.BuckleyJamesBAR(solver=solver, **params).fit(X, y, weights)


@pytest.mark.parametrize("seed", range(3))
def test_left_censoring_is_right_censoring_of_negated_response(solver, seed):
    X, y = make_aft_problem(seed=seed)
    response = np.log(y["time"])
    right = fit_model(solver, X, fcr.right_censored(response, y["event"]), log_time=False)
    left = fit_model(solver, X, fcr.left_censored(-response, y["event"]), log_time=False)
    assert right.coef_.any()
    assert_close([left.intercept_, *left.coef_], [-right.intercept_, *-right.coef_], atol=1e-8)
    assert_close(left.imputed_response_, -right.imputed_response_, atol=1e-7)
    assert left.tail_mass_ == pytest.approx(right.tail_mass_)
    assert_same_model(right, fit_model(solver, X, y), atol=1e-8)


@pytest.mark.parametrize("kind", CENSORING_KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_fit_is_equivariant_to_row_and_column_order(solver, kind, seed):
    X, y = make_aft_problem(kind, seed=seed)
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(y))
    columns = rng.permutation(X.shape[1])
    expected = fit_model(solver, X, y).coef_[columns]
    assert expected.any()
    assert_close(fit_model(solver, X[rows][:, columns], y[rows]).coef_, expected, atol=1e-4)


@pytest.mark.parametrize("kind", CENSORING_KINDS)
def test_fit_is_equivariant_to_units_of_x_and_y(solver, kind):
    X, y = make_aft_problem(kind)
    expected = fit_model(solver, X, y)
    lower, upper = baseline.compute_log_bounds(y)

    column_scales = np.geomspace(1e-6, 1e6, X.shape[1])
    scaled_y = fcr.interval_censored(1000 * lower + 5, 1000 * upper + 5)
    scaled = fit_model(solver, (X + 100) * column_scales, scaled_y, log_time=False)
    assert_close(scaled.coef_ * column_scales / 1000, expected.coef_, atol=1e-4)
    assert scaled.alpha_ == pytest.approx(1e6 * expected.alpha_, rel=1e-3)

    in_days = fit_model(solver, X, fcr.interval_censored(365 * np.exp(lower), 365 * np.exp(upper)))
    assert_close(in_days.predict_median(X), 365 * expected.predict_median(X), atol=0, rtol=2e-3)


@pytest.mark.parametrize("kind", ["right", "double", "interval"])
@pytest.mark.parametrize("convert", [np.ascontiguousarray, sparse.csr_array, np.float32])
def test_fit_is_invariant_to_storage(solver, kind, convert):
    X, y, _ = fcr.datasets.make_aft(200, 12, kind=kind)
    X = np.where(np.abs(X) > 0.5, X, 0).astype(np.float32).astype(float)
    assert_same_model(fit_model(solver, convert(X), y), fit_model(solver, X, y), atol=1e-4)


@pytest.mark.parametrize("kind", CENSORING_KINDS)
def test_frequency_weights_match_repeated_rows(solver, kind):
    X, y = make_aft_problem(kind)
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    rows = np.repeat(np.arange(len(y)), counts)
    weighted = fit_model(solver, X, y, counts, weight_type="frequency")
    assert_same_model(weighted, fit_model(solver, X[rows], y[rows]), atol=1e-4)
