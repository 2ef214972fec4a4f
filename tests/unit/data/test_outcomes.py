"""Construction and validation of outcomes."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastcensreg as fcr
from tests.support import assert_same_model, make_base_data, parametrize_cases


def test_right_censored_has_scikit_survival_dtype():
    from sksurv.util import Surv

    assert fcr.right_censored([2, 3], [1, 0]).dtype == Surv.from_arrays([1, 0], [2, 3]).dtype


def test_right_censored_round_trips_through_pickle():
    y = fcr.right_censored([2, 3], [1, 0])
    assert pickle.loads(pickle.dumps(y)).tolist() == [(True, 2.0), (False, 3.0)]


def test_right_censored_stores_start_as_third_field():
    assert fcr.right_censored([2], [True], start=[1]).tolist() == [(True, 2.0, 1.0)]


def test_left_censored_returns_intervals():
    assert fcr.left_censored([2, 3], [1, 0]).tolist() == [(2, 2), (-np.inf, 3)]


def test_doubly_censored_returns_intervals():
    y = fcr.doubly_censored([1, 2, 3], [1, 0, 0], [0, 0, 1])
    assert y.tolist() == [(-np.inf, 1), (2, 2), (3, np.inf)]


def test_interval_censored_reads_missing_bounds_as_infinite():
    y = fcr.interval_censored([None, 1, 2, 3], [1, 1, np.nan, np.inf])
    assert y.tolist() == [(-np.inf, 1), (1, 1), (2, np.inf), (3, np.inf)]


@parametrize_cases(
    "event",
    {
        "nullable_integer": pd.array([1, 0, 1], dtype="Int64"),
        "nullable_boolean": pd.Series([True, False, True], dtype="boolean"),
        "categorical": pd.Series([1, 0, 1], dtype="category"),
        "object": pd.Series([True, False, True], dtype=object),
        "single_column_frame": pd.DataFrame({"died": [1.0, 0.0, 1.0]}),
        "polars": pl.Series([True, False, True]),
    },
)
def test_right_censored_accepts_event_container(event):
    time = pd.array([1.5, 2, 3], dtype="Float64")
    assert fcr.right_censored(time, event).tolist() == [(True, 1.5), (False, 2), (True, 3)]


@parametrize_cases(
    "event, message",
    {
        "codes_1_and_2": ([1, 2, 2], r"contains 1, 2\..*event == 2"),
        "labels": (["dead", "alive", "dead"], r"'alive', 'dead'.*event == 'dead'"),
        "digit_strings": (["1", "0", "1"], r"'0', '1'.*event == '1'"),
        "pandas_missing": (pd.array([True, None, False]), r"event is missing.*row 1 "),
        "polars_missing": (pl.Series(["a", None, "b"]), r"event is missing.*row 1 "),
        "length_mismatch": ([1, 0], r"time has 3 rows, but event has 2"),
    },
)
def test_right_censored_rejects_invalid_event(event, message):
    with pytest.raises(ValueError, match=message):
        fcr.right_censored([5, 6, 7], event)


@parametrize_cases(
    "time, message",
    {
        "non_finite": ([5, np.nan, np.inf], r"time is missing.*rows 1, 2 "),
        "pandas_missing": (pd.array([5, None, 7]), r"time is missing.*row 1 "),
        "masked": (np.ma.array([5, 6, 7], mask=[0, 0, 1]), r"time is missing.*row 2 "),
        "text": (["5", "6+", "7"], r"contains '6\+' in row 1 "),
        "timedelta": (pd.to_timedelta([5, 6, 7], "D"), r"timedeltas.*timedelta64\(1, 'D'\)"),
        "polars_duration": (pl.Series([5, 6, 7], dtype=pl.Duration), r"timedeltas.*total_days"),
        "dates": (pd.date_range("2020", periods=3), r"dates.*origin"),
        "dates_with_time_zone": (pd.date_range("2020", periods=3, tz="UTC"), r"dates.*origin"),
        "two_columns": (np.ones((3, 2)), r"one value per row"),
    },
)
def test_right_censored_rejects_invalid_time(time, message):
    with pytest.raises(ValueError, match=message):
        fcr.right_censored(time, [1, 0, 1])


def test_right_censored_detects_swapped_arguments():
    with pytest.raises(ValueError, match=r"5\.5, 6\.0, 7\.0.*swapped"):
        fcr.right_censored([1, 0, 1], [5.5, 6, 7])


def test_right_censored_rejects_missing_token_in_event():
    _, y = make_base_data()
    event = np.where(np.arange(len(y)) == 7, "NA", y["event"].astype(int).astype(str))
    message = "event contains the missing-value token 'NA' in row 7 "
    with pytest.raises(ValueError, match=message):
        fcr.right_censored(y["time"], event)


@parametrize_cases(
    "constructor, arguments, message",
    {
        "start_equals_time": (
            fcr.right_censored,
            ([1, 2], [1, 1], [0, 2]),
            "start is not before time in row 1 ",
        ),
        "lower_exceeds_upper": (
            fcr.interval_censored,
            ([1, 3], [2, 2]),
            "greater than upper in row 1 ",
        ),
        "both_bounds_missing": (
            fcr.interval_censored,
            ([1, None], [2, None]),
            "both missing.* row 1 ",
        ),
        "infinite_lower": (fcr.interval_censored, ([np.inf], [np.inf]), r"lower is \+inf.* row 0 "),
        "left_and_right_censored": (
            fcr.doubly_censored,
            ([1, 2], [0, 1], [0, 1]),
            "both true in row 1 ",
        ),
    },
)
def test_invalid_interval_error_names_row(constructor, arguments, message):
    with pytest.raises(ValueError, match=message):
        constructor(*arguments)


def test_fit_accepts_scikit_survival_outcome_with_any_field_names(estimator_type):
    from sksurv.util import Surv

    X, y = make_base_data()
    expected = estimator_type().fit(X, y)
    for field_names in [("died", "days"), ("lower", "upper"), ("time", "event")]:
        outcome = Surv.from_arrays(y["event"], y["time"], *field_names)
        assert_same_model(estimator_type().fit(X, outcome), expected)


def test_fit_rejects_outcome_that_is_not_structured_array(estimator_type):
    X, y = make_base_data()
    columns = (y["time"], y["event"])
    for outcome in [columns, np.column_stack(columns), pd.DataFrame(y), y["time"], None]:
        with pytest.raises(ValueError, match=r"right_censored\(time, event\)"):
            estimator_type().fit(X, outcome)


def test_fit_validates_outcome_modified_after_construction(estimator_type):
    X, y = make_base_data()
    y["time"][7] = np.nan
    with pytest.raises(ValueError, match=r"time is missing.*row 7 "):
        estimator_type().fit(X, y)
