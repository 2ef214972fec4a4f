"""Equivalent inputs give the same fit, with ties, start times, strata, weights and offsets."""

import functools
from typing import NamedTuple

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

import fastcensreg as fcr
from tests.problems.cox import make_cox_problem
from tests.problems.folds import make_splits
from tests.support import select_rows

TIMES = np.array([0.125, 0.5, 2.0])
SEEDS = (0, 1)
ESTIMATORS = {
    "unpenalized": fcr.CoxElasticNet(alpha=0),
    "fixed_alpha": fcr.CoxElasticNet(alpha=0.03, tol=1e-8),
    "bic": fcr.CoxElasticNet(criterion="bic", n_alphas=20, tol=1e-8),
    "cv": fcr.CoxElasticNet(n_alphas=20, tol=1e-8),
    "adaptive": fcr.CoxAdaptiveElasticNet(n_alphas=20, tol=1e-8),
}
STORAGE_CONVERTERS = {
    "fortran": np.asfortranarray,
    "csc": sparse.csc_array,
    "csr": sparse.csr_matrix,
    "c_float32": lambda X: X.astype(np.float32),
    "fortran_float32": lambda X: X.astype(np.float32, order="F"),
    "csc_float32": lambda X: sparse.csc_array(X, dtype=np.float32),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "negative_stride": lambda X: X[::-1].copy()[::-1],
}


class FitOutputs(NamedTuple):
    coef: np.ndarray
    survival: np.ndarray


@pytest.fixture(params=ESTIMATORS)
def estimator(request):
    """A shared instance, which `compute_outputs` clones."""
    return ESTIMATORS[request.param]


@pytest.fixture(params=SEEDS)
def problem(request):
    return make_cox_problem(request.param)


def compute_outputs(estimator, X, y, fit_kwargs, times=TIMES, **params):
    """Fit a clone with `params`, and return its coefficients and each row's survival curve."""
    model = clone(estimator).set_params(**params).fit(X, y, **fit_kwargs)
    assert model.coef_.any()
    row_kwargs = {name: fit_kwargs[name] for name in ("strata", "offset") if name in fit_kwargs}
    survival = model.predict_survival(X, times, **row_kwargs, extrapolate="hazard")
    return FitOutputs(model.coef_, survival)


def assert_outputs_close(actual, coef, survival):
    assert actual.coef == pytest.approx(coef, abs=1e-6)
    assert actual.survival == pytest.approx(survival, abs=1e-6)


def make_float32_exact_problem(seed):
    """Return a problem whose float64 X converts to float32 without rounding."""
    X, y, fit_kwargs = make_cox_problem(seed)
    return X.astype(np.float32).astype(float), y, fit_kwargs


@functools.cache
def compute_c_order_outputs(estimator, seed):
    return compute_outputs(estimator, *make_float32_exact_problem(seed))


@pytest.mark.parametrize("storage", STORAGE_CONVERTERS)
@pytest.mark.parametrize("seed", SEEDS)
def test_fit_is_invariant_to_storage(estimator, seed, storage):
    X, y, fit_kwargs = make_float32_exact_problem(seed)
    actual = compute_outputs(estimator, STORAGE_CONVERTERS[storage](X), y, fit_kwargs)
    assert_outputs_close(actual, *compute_c_order_outputs(estimator, seed))


def test_fit_is_equivariant_to_row_and_column_order(estimator, problem):
    X, y, fit_kwargs = problem
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(y))
    columns = rng.permutation(X.shape[1])
    fold_labels = np.arange(len(y)) % 3
    expected = compute_outputs(estimator, X, y, fit_kwargs, cv=make_splits(fold_labels))
    permuted_problem = (X[rows][:, columns], y[rows], select_rows(fit_kwargs, rows))
    actual = compute_outputs(estimator, *permuted_problem, cv=make_splits(fold_labels[rows]))
    assert_outputs_close(actual, expected.coef[columns], expected.survival[rows])


def test_default_folds_are_invariant_to_row_order(estimator):
    X, y, _ = make_cox_problem(0, features=())
    expected = compute_outputs(estimator, X, y, {})
    actual = compute_outputs(estimator, X[::-1], y[::-1], {})
    assert_outputs_close(actual, expected.coef, expected.survival[::-1])


def test_fit_is_equivariant_to_column_shift_and_scale(estimator, problem):
    X, y, fit_kwargs = problem
    scales = np.array([1e8, 1e-8, -1, 1, 3, 1, 1, 1])
    scaled = compute_outputs(estimator, (X + 1000) * scales, y, fit_kwargs)
    actual = FitOutputs(scaled.coef * scales, scaled.survival)
    assert_outputs_close(actual, *compute_outputs(estimator, X, y, fit_kwargs))


@pytest.mark.parametrize("unit", [1e-9, 365.25e6])
def test_fit_is_invariant_to_time_unit(estimator, problem, unit):
    X, y, fit_kwargs = problem
    scaled_y = fcr.right_censored(y["time"] * unit, y["event"], start=y["start"] * unit)
    actual = compute_outputs(estimator, X, scaled_y, fit_kwargs, TIMES * unit)
    assert_outputs_close(actual, *compute_outputs(estimator, X, y, fit_kwargs))


def test_fit_is_invariant_to_constant_offset(estimator, problem):
    X, y, fit_kwargs = problem
    shifted_kwargs = fit_kwargs | {"offset": fit_kwargs["offset"] + 2000}
    actual = compute_outputs(estimator, X, y, shifted_kwargs)
    assert_outputs_close(actual, *compute_outputs(estimator, X, y, fit_kwargs))


def test_frequency_weights_match_repeated_rows(estimator, problem):
    X, y, fit_kwargs = problem
    counts = np.ceil(fit_kwargs.pop("sample_weight")).astype(int)
    rows = np.repeat(np.arange(len(y)), counts)
    fold_labels = np.arange(len(y)) % 3
    estimator = clone(estimator).set_params(ties="breslow", weight_type="frequency")

    weighted_kwargs = fit_kwargs | {"sample_weight": counts}
    weighted = compute_outputs(estimator, X, y, weighted_kwargs, cv=make_splits(fold_labels))
    repeated_problem = (X[rows], y[rows], select_rows(fit_kwargs, rows))
    repeated = compute_outputs(estimator, *repeated_problem, cv=make_splits(fold_labels[rows]))
    assert_outputs_close(repeated, weighted.coef, weighted.survival[rows])


def test_zero_weights_match_dropped_rows(estimator, problem):
    X, y, fit_kwargs = problem
    row_mask = np.arange(len(y)) % 4 > 0
    # These rows would dominate every risk set that included them.
    X[~row_mask] *= 1000
    fit_kwargs["sample_weight"][~row_mask] = 0
    weighted = compute_outputs(estimator, X, y, fit_kwargs)
    subset = (X[row_mask], y[row_mask], select_rows(fit_kwargs, row_mask))
    dropped = compute_outputs(estimator, *subset)
    assert_outputs_close(dropped, weighted.coef, weighted.survival[row_mask])


def split_episodes(y):
    """Split each (start, stop] row at its midpoint. Return the source row indices and the new y."""
    # On the grid of tied times, a midpoint is often another row's event time.
    midpoints = (y["start"] + y["time"]) / 2
    episodes = fcr.right_censored(
        np.r_[midpoints, y["time"]],
        np.r_[np.zeros(len(y), bool), y["event"]],
        start=np.r_[y["start"], midpoints],
    )
    return np.tile(np.arange(len(y)), 2), episodes


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_fit_is_invariant_to_episode_splitting(problem, ties):
    X, y, fit_kwargs = problem
    rows, episodes = split_episodes(y)
    estimator = fcr.CoxElasticNet(alpha=0, ties=ties)
    expected = compute_outputs(estimator, X, y, fit_kwargs)
    actual = compute_outputs(estimator, X[rows], episodes, select_rows(fit_kwargs, rows))
    assert_outputs_close(actual, expected.coef, expected.survival[rows])


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_clustered_inference_is_invariant_to_episode_splitting(problem, ties):
    X, y, fit_kwargs = problem
    rows, episodes = split_episodes(y)
    model = fcr.CoxElasticNet(alpha=0, ties=ties).fit(X, y, **fit_kwargs)
    expected = model.inference(X, y, **fit_kwargs)
    actual = model.inference(X[rows], episodes, groups=rows, **select_rows(fit_kwargs, rows))
    assert actual.to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-6)


def test_strata_match_disjoint_time_periods(problem):
    X, y, fit_kwargs = problem
    model = fcr.CoxElasticNet(alpha=0.03, tol=1e-8)
    expected = model.fit(X, y, **fit_kwargs).coef_
    shift = 1024 * fit_kwargs.pop("strata")
    shifted_y = fcr.right_censored(y["time"] + shift, y["event"], start=y["start"] + shift)
    assert model.fit(X, shifted_y, **fit_kwargs).coef_ == pytest.approx(expected, abs=1e-6)


def test_coefficient_at_bound_matches_offset(problem):
    X, y, fit_kwargs = problem
    upper = np.r_[0.05, np.full(X.shape[1] - 1, np.inf)]
    bounded = fcr.CoxElasticNet(alpha=0.01, tol=1e-8, bounds=(-np.inf, upper))
    bounded.fit(X, y, **fit_kwargs)
    fit_kwargs["offset"] += 0.05 * X[:, 0]
    reduced = fcr.CoxElasticNet(alpha=0.01, tol=1e-8).fit(X[:, 1:], y, **fit_kwargs)
    assert bounded.coef_ == pytest.approx([0.05, *reduced.coef_], abs=1e-6)
