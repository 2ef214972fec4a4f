"""Transformations of the data that must not change a tuned fit."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import assert_close, assert_same_model, make_base_data, parametrize_cases


@parametrize_cases("shift, scale", {"shift": (1000, 1), "scale": (0, [1e8, 1, 1e-8, 1, 1])})
def test_fit_is_equivariant_to_column_location_and_scale(estimator_type, shift, scale):
    X, y = make_base_data()
    X_transformed = X * scale + shift
    model = estimator_type().fit(X_transformed, y)
    expected = estimator_type().fit(X, y)
    times = [0.1, 0.5, 1, 2]
    assert_close(model.coef_ * scale, expected.coef_)
    assert_close(model.predict_survival(X_transformed, times), expected.predict_survival(X, times))
    assert_close(model.predict_median(X_transformed), expected.predict_median(X), rtol=1e-6)


@pytest.mark.parametrize("criterion", ["cv", "ebic"])
def test_fit_with_tied_times_is_invariant_to_row_order(estimator_type, criterion):
    X, y = make_base_data()
    y["time"] = np.ceil(2 * y["time"]) / 2
    order = np.random.default_rng(1).permutation(len(y))
    model = estimator_type(criterion=criterion).fit(X[order], y[order])
    expected = estimator_type(criterion=criterion).fit(X, y)
    assert_same_model(model, expected, 1e-5)


def test_cox_fit_with_events_at_time_zero_is_invariant_to_time_shift(cox_type):
    X, y = make_base_data()
    y["time"][np.flatnonzero(y["event"])[:5]] = 0
    model = cox_type().fit(X, y)
    expected = cox_type().fit(X, fcr.right_censored(y["time"] + 1, y["event"]))
    assert_same_model(model, expected, 1e-9)
    assert (model.predict_survival(X, [0]) < 1).all()
