"""Times that differ only by floating-point rounding are tied, and other times are not."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import assert_close, assert_same_model, make_base_data, parametrize_cases


@pytest.mark.parametrize("time_unit", [1, 1e-9, 1e9])
def test_times_that_differ_by_summation_error_are_tied(estimator_type, time_unit):
    X, y = make_base_data()
    tenths = np.ceil(10 * y["time"])
    is_odd_row = np.arange(len(y)) % 2 == 1
    inexact_time = np.where(is_odd_row, 0.1 + (tenths - 1) / 10, tenths / 10)
    assert len(set(inexact_time)) > len(set(tenths))

    y_inexact = fcr.right_censored(inexact_time * time_unit, y["event"])
    y_exact = fcr.right_censored(tenths, y["event"])
    model = estimator_type().fit(X, y_inexact)
    expected = estimator_type().fit(X, y_exact)
    assert_same_model(model, expected, 1e-6)
    assert model.score(X, y_inexact) == pytest.approx(expected.score(X, y_exact), abs=1e-12)


@pytest.mark.parametrize("time_unit", [1, 12, 365.25, 1e-9])
def test_differences_of_decimal_years_preserve_ties_and_curve_steps(estimator_type, time_unit):
    X, y = make_base_data(400)
    months = np.ceil(12 * y["time"])
    entry_month = np.random.default_rng(0).integers(240, size=400)
    entry_year = 2000 + entry_month / 12
    exit_year = 2000 + (entry_month + months) / 12
    years = exit_year - entry_year
    assert len(set(years)) > len(set(months))

    y_inexact = fcr.right_censored(years * time_unit, y["event"])
    y_exact = fcr.right_censored(months, y["event"])
    model = estimator_type().fit(X, y_inexact)
    expected = estimator_type().fit(X, y_exact)
    assert expected.score(X, y_inexact) == expected.score(X, y_exact)

    times = np.unique(months)
    survival = model.predict_survival(X, times / 12 * time_unit)
    survival_error = np.abs(survival - expected.predict_survival(X, times))
    if estimator_type is fcr.BuckleyJamesBAR:
        # Its coefficients depend on the values of the times, and not only on their ranks.
        assert_same_model(model, expected, 0.01)
        assert survival_error.mean() < 0.01
    else:
        assert_same_model(model, expected, 1e-9)
        assert survival_error.max() < 1e-9


def test_float32_times_preserve_curve_steps():
    X, y = make_base_data()
    time = np.ceil(10 * y["time"]) / 10
    float64_model = fcr.CoxElasticNet().fit(X, fcr.right_censored(time, y["event"]))
    float32_model = fcr.CoxElasticNet().fit(X, fcr.right_censored(np.float32(time), y["event"]))
    times = np.unique(time)
    expected = float64_model.predict_survival(X, times)
    assert_close(float32_model.predict_survival(X, times), expected, 1e-12)
    assert_close(float64_model.predict_survival(X, np.float32(times)), expected, 1e-12)


@parametrize_cases(
    "transform_ranks",
    {
        "unix_timestamps": lambda ranks: 1.7e9 + ranks / 100,
        "timestamps_with_milliseconds": lambda ranks: 1.7e9 + ranks / 1000,
        "integer_microseconds": lambda ranks: 1.7e15 + ranks,
        "days_after_anniversaries": lambda ranks: 365 * (ranks // 4) + ranks % 4,
        "thousandths_before_integers": lambda ranks: 1 + ranks // 2 - 0.001 * (1 - ranks % 2),
        "millionths_after_thirds": lambda ranks: (1 + ranks // 2) / 3 + 1e-6 * (ranks % 2),
        "exponential": lambda ranks: np.exp(ranks / 4),
        "two_distant_clusters": lambda ranks: ranks + 1e9 * (ranks > 100),
    },
)
def test_close_but_distinct_times_are_not_tied(transform_ranks):
    X, y = make_base_data()
    ranks = 1.0 + np.argsort(np.argsort(y["time"]))
    y_transformed = fcr.right_censored(transform_ranks(ranks), y["event"])
    model = fcr.CoxElasticNet(alpha=0).fit(X, y_transformed)
    expected = fcr.CoxElasticNet(alpha=0).fit(X, y)
    assert_same_model(model, expected, 1e-9)
    survival = model.predict_survival(X[:3], y_transformed["time"])
    assert_close(survival, expected.predict_survival(X[:3], y["time"]), 1e-9)
    assert model.score(X, y_transformed) == expected.score(X, y)


def test_adjacent_float32_times_are_tied():
    X, y = make_base_data()
    tenths = np.ceil(10 * y["time"]).astype(np.float32)
    time = np.where(np.arange(len(y)) % 2, tenths / np.float32(10), tenths * np.float32(0.1))
    assert len(set(time)) > len(set(tenths))
    model = fcr.CoxElasticNet(alpha=0).fit(X, fcr.right_censored(time, y["event"]))
    expected = fcr.CoxElasticNet(alpha=0).fit(X, fcr.right_censored(tenths, y["event"]))
    assert_same_model(model, expected, 1e-9)


def test_event_interval_of_rounding_error_length_is_rejected():
    X, y = make_base_data()
    start = np.zeros(len(y))
    start[4], y["time"][4], y["event"][4] = 0.3, 0.1 + 0.2, True
    with pytest.raises(ValueError, match="differ only by floating-point rounding in row 4 "):
        fcr.CoxElasticNet().fit(X, fcr.right_censored(y["time"], y["event"], start))
