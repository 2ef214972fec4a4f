"""Conversion of rounded, zero and negative times to the Buckley-James response."""

from contextlib import nullcontext

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import assert_close, assert_same_model, make_base_data, parametrize_cases


def make_rounded_data(seed, step, round_time=np.ceil):
    """Return data with coefficients (0.5, 0), times rounded to `step`, and censoring at 5."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((2000, 2))
    time = 3 * np.exp(X[:, 0] / 2) * rng.exponential(size=2000)
    event = time < 5
    return X, fcr.right_censored(np.where(event, round_time(time / step) * step, 5), event)


@parametrize_cases("step", {"years": 1, "months": 1 / 12})
@parametrize_cases(
    "round_time, rounding, expected_rounding",
    {
        "ceiling": (np.ceil, "auto", "up"),
        "floor": (np.floor, "down", "down"),
        "nearest": (np.rint, "nearest", "nearest"),
        "midpoint": (lambda time: np.floor(time) + 0.5, "auto", "nearest"),
    },
)
def test_coarsely_rounded_times_give_unbiased_estimates(
    step, round_time, rounding, expected_rounding
):
    datasets = (make_rounded_data(seed, step, round_time) for seed in range(20))
    models = [fcr.BuckleyJamesBAR(rounding=rounding).fit(X, y) for X, y in datasets]
    assert {model.rounding_ for model in models} == {expected_rounding}
    assert np.mean([model.coef_[0] for model in models]) == pytest.approx(0.5, abs=0.02)


def make_lognormal_data(round_time, step=0.5, row_count=2000):
    """Return data with the coefficient 0.5, in which a time below `step` is improbable."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((row_count, 1))
    time = np.exp(1.5 + X[:, 0] / 2 + rng.standard_normal(row_count) / 3)
    return X, fcr.right_censored(round_time(time / step) * step, np.ones(row_count, bool))


@parametrize_cases(
    "make_data",
    {
        "no event at 0": lambda: make_lognormal_data(np.rint),
        "events at 0": lambda: make_rounded_data(0, 0.5, np.rint),
    },
)
def test_ambiguous_rounding_raises_error_and_explicit_rounding_covers_coefficient(make_data):
    X, y = make_data()
    with pytest.raises(ValueError, match="Set rounding="):
        fcr.BuckleyJamesBAR().fit(X, y)
    row = fcr.BuckleyJamesBAR(rounding="nearest").fit(X, y).inference(X, y).iloc[0]
    assert row["lower"] < 0.5 < row["upper"]


@pytest.mark.parametrize(("step", "is_ambiguous"), [(0.2, False), (0.8, True)])
def test_rounding_error_is_raised_if_refits_differ_by_half_a_std_error(step, is_ambiguous):
    X, y = make_lognormal_data(np.rint, step, row_count=100)
    models = {
        rounding: fcr.BuckleyJamesBAR(alpha=0, rounding=rounding).fit(X, y)
        for rounding in ("nearest", "up", "down")
    }
    shift = max(abs(model.coef_[0] - models["nearest"].coef_[0]) for model in models.values())
    assert (shift > models["nearest"].inference(X, y)["std_error"].iloc[0] / 2) == is_ambiguous
    with pytest.raises(ValueError, match="rounding") if is_ambiguous else nullcontext():
        assert fcr.BuckleyJamesBAR(alpha=0).fit(X, y).coef_ == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("rounding", ["auto", "up"])
@parametrize_cases(
    "step, exact_times",
    {
        "years": (1, [0.37, 1.52, 2.04, 3.61, 4.95]),
        "tied exact times": (1, [2.5] * 5),
        "quarters": (0.25, np.linspace(0.11, 4.9, 40)),
    },
)
def test_times_off_the_grid_are_exact_and_the_others_are_intervals(step, exact_times, rounding):
    X, y = make_rounded_data(0, step)
    lower = np.where(y["event"], y["time"] - step, y["time"])
    rows = np.flatnonzero(y["event"])[: len(exact_times)]
    y["time"][rows] = lower[rows] = exact_times
    y_interval = fcr.interval_censored(lower, np.where(y["event"], y["time"], np.inf))
    expected = fcr.BuckleyJamesBAR(rounding=None).fit(X, y_interval)
    assert_same_model(fcr.BuckleyJamesBAR(rounding=rounding).fit(X, y), expected)


def test_calendar_months_in_days_are_a_regular_grid():
    X, y = make_rounded_data(0, 1 / 12)
    month_ends = np.cumsum([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31] * 5)
    y["time"] = month_ends[np.rint(12 * y["time"]).astype(int) - 1]
    model = fcr.BuckleyJamesBAR().fit(X, y)
    assert model.rounding_ == "up"
    assert model.coef_[0] == pytest.approx(0.5, abs=0.06)


def test_rounding_is_detected_under_case_cohort_weights():
    X, y = make_rounded_data(0, 1 / 4)
    weights = np.where(y["event"], 1, 500.0)
    assert fcr.BuckleyJamesBAR(weight_type="sampling").fit(X, y, weights).rounding_ == "up"


def test_winsorizing_under_frequency_weights_equals_repeated_rows():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 3))
    y = fcr.right_censored(3 * X[:, 0] + rng.standard_cauchy(300), np.ones(300, bool))
    counts = np.where(X[:, 0] > 0, 4, 1)
    rows = np.repeat(np.arange(300), counts)
    estimator = fcr.BuckleyJamesBAR(log_time=False, weight_type="frequency")
    with pytest.warns(UserWarning, match="winsorised"):
        expected = estimator.fit(X[rows], y[rows]).coef_
    with pytest.warns(UserWarning, match="winsorised"):
        assert_close(estimator.fit(X, y, counts).coef_, expected, atol=1e-4)


def test_times_rounded_to_irregular_visits_give_unbiased_estimates():
    visit_times = np.array([0.25, 0.5, 1, 2, 3.5, 5, np.inf])

    def round_to_next_visit(time):
        return visit_times[np.searchsorted(visit_times, time)]

    datasets = (make_rounded_data(seed, 1, round_to_next_visit) for seed in range(20))
    estimates = [fcr.BuckleyJamesBAR().fit(X, y).coef_[0] for X, y in datasets]
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.02)


def test_times_rounded_up_equal_interval_censoring():
    X, y = make_rounded_data(0, 1)
    lower = np.where(y["event"], y["time"] - 1, y["time"])
    upper = np.where(y["event"], y["time"], np.inf)
    y_interval = fcr.interval_censored(lower, upper)
    model = fcr.BuckleyJamesBAR().fit(X, y)
    expected = fcr.BuckleyJamesBAR().fit(X, y_interval)
    assert_same_model(model, expected)
    assert_close(model.inference(X, y), expected.inference(X, y_interval), 0)


def test_rounding_none_treats_rounded_times_as_exact():
    X, y = make_rounded_data(0, 1)
    # Without the correction, the estimate of 0.5 is biased towards 0.
    assert fcr.BuckleyJamesBAR(rounding=None).fit(X, y).coef_[0] < 0.4


def test_finely_rounded_times_are_treated_as_exact():
    X, y = make_rounded_data(0, 1 / 3650)
    assert fcr.BuckleyJamesBAR().fit(X, y).rounding_ is None


def test_rows_censored_at_time_zero_equal_dropped_rows():
    X, y = make_base_data()
    y["time"][np.flatnonzero(~y["event"])[:5]] = 0
    is_positive = y["time"] > 0
    expected = fcr.BuckleyJamesBAR().fit(X[is_positive], y[is_positive])
    assert_same_model(fcr.BuckleyJamesBAR().fit(X, y), expected, 1e-4)


def test_events_at_time_zero_are_left_censored_at_first_positive_time():
    X, y = make_base_data()
    y["time"][np.flatnonzero(~y["event"])[:5]] = 0
    y["time"][np.flatnonzero(y["event"])[:5]] = 0
    first_positive_time = y["time"][y["time"] > 0].min()
    upper = np.where(y["event"], np.maximum(y["time"], first_positive_time), np.inf)
    y_interval = fcr.interval_censored(y["time"], upper)
    model = fcr.BuckleyJamesBAR().fit(X, y)
    assert_same_model(model, fcr.BuckleyJamesBAR().fit(X, y_interval))
    assert_close(model.inference(X, y), model.inference(X, y_interval), 0)


def test_non_detects_coded_as_zero_are_censored_at_smallest_detected_value():
    X, y = make_base_data()
    is_detected = y["time"] > np.median(y["time"])
    detection_limit = y["time"][is_detected].min()
    y_zero = fcr.left_censored(np.where(is_detected, y["time"], 0), is_detected)
    y_limit = fcr.left_censored(np.where(is_detected, y["time"], detection_limit), is_detected)
    assert_same_model(fcr.BuckleyJamesBAR().fit(X, y_zero), fcr.BuckleyJamesBAR().fit(X, y_limit))


def test_negative_time_error_names_rows():
    X, y = make_base_data()
    y["time"][[4, 9]] = -1
    y["event"][[4, 9]] = [True, False]
    with pytest.raises(ValueError, match="rows 4, 9 "):
        fcr.BuckleyJamesBAR().fit(X, y)
