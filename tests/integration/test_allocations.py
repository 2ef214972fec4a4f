"""Bounds on the memory that Python and NumPy allocate, measured with tracemalloc."""

import pickle
import sys
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import fastcensreg as fcr
from tests.support import assert_close, assert_same_model, make_base_data, make_outcome_per_column


@contextmanager
def trace_allocations():
    tracemalloc.start()
    try:
        yield
    finally:
        tracemalloc.stop()


def get_current_bytes():
    return tracemalloc.get_traced_memory()[0]


def get_peak_bytes():
    return tracemalloc.get_traced_memory()[1]


@pytest.mark.parametrize("order", ["C", "F"])
def test_read_only_memory_map_is_not_copied(estimator_type, order, tmp_path):
    X, y = make_base_data(400, 5000)
    X = X.astype(np.float32, order=order)
    np.save(tmp_path / "X.npy", X)
    expected = estimator_type(criterion="ebic").fit(X, y)
    X_mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    with trace_allocations():
        model = estimator_type(criterion="ebic").fit(X_mapped, y)
        model.predict(X_mapped)
        peak_bytes = get_peak_bytes()
    assert_same_model(model, expected)
    assert peak_bytes < X.nbytes / 2


def test_fit_many_does_not_copy_shared_x():
    X, _ = make_base_data(2000, 500)
    outcomes = make_outcome_per_column(X, 4)
    estimator = fcr.CoxElasticNet(alpha=0.2)
    fcr.fit_many(estimator, X[:, :5], outcomes[:1])  # excludes lazy imports from the measurement
    with trace_allocations():
        fcr.fit_many(estimator, X, outcomes, n_jobs=2)
        peak_bytes = get_peak_bytes()
    assert peak_bytes < X.nbytes / 4


def test_fitted_model_holds_no_reference_to_x(estimator_type):
    X, y = make_base_data()
    reference_count = sys.getrefcount(X)
    model = estimator_type().fit(X, y)
    [batch_model] = fcr.fit_many(estimator_type(), X, [y])
    assert sys.getrefcount(X) == reference_count
    assert_same_model(model, batch_model)


def test_sparse_model_of_wide_data_is_small(estimator_type, tmp_path):
    X, y, _ = fcr.datasets.make_cox(300, 20_000, n_informative=3, effect_size=(1, 1.2))
    with trace_allocations():
        frame = pd.DataFrame(X).add_prefix("gene_")
        # The list holds the only references, so that removing a model frees it.
        models = [estimator_type().fit(frame, y)]
        models[0].predict(frame[:1])
        models[0].save(tmp_path / "model.fcr")
        models.append(fcr.load(tmp_path / "model.fcr"))
        assert max(len(pickle.dumps(model)) for model in models) <= 40_000
        while models:
            bytes_before = get_current_bytes()
            models.pop()
            assert 2_000 < bytes_before - get_current_bytes() <= 40_000


def test_survival_curve_memory_is_proportional_to_requested_times(estimator_type):
    X, y = make_base_data(4000)
    model = estimator_type().fit(X, y)
    with trace_allocations():
        survival = model.predict_survival(X, [0.1, 1, 1e9, 1e12, np.inf], extrapolate="level")
        survival_functions = model.predict_survival_function(X)
        peak_bytes = get_peak_bytes()
    assert peak_bytes < 10 * survival.nbytes
    assert_close(survival[:, 2:].T, [survival[:, 2]] * 3, 0)
    assert survival_functions[0].y[-1] == pytest.approx(survival[0, 2])


def test_survival_memory_with_per_row_times_is_proportional_to_output(estimator_type):
    X, y = make_base_data(5000)
    model = estimator_type().fit(X, y)
    X_new = np.tile(X, (20, 1))
    conditioning_times = np.random.default_rng(0).uniform(0, 1, len(X_new))
    times = conditioning_times[:, None] + [0.3, 1.2]
    with trace_allocations():
        survival = model.predict_survival(X_new, times, given=conditioning_times)
        peak_bytes = get_peak_bytes()
    assert peak_bytes < 10 * survival.nbytes
    expected = model.predict_survival(X_new[[77]], times[77], given=conditioning_times[77])
    assert_close(survival[[77]], expected, 1e-12)
