"""Validation of constructor parameters, and the forms of `penalty_factor`."""

import numpy as np
import pandas as pd
import pytest

from tests.support import assert_same_model, make_base_data, make_clinic_data, parametrize_cases


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("alpha", -1),
        ("alpha", [0.1, np.nan]),
        ("alpha", "auto"),
        ("alpha", []),
        ("criterion", "aic"),
        ("tol", 0),
        ("tol", np.nan),
        ("max_iter", 0.5),
        ("n_alphas", 0),
        ("alpha_min_ratio", 1),
        ("n_jobs", 0),
        ("standardize", "no"),
        ("random_state", "seed"),
    ],
    ids=str,
)
def test_invalid_value_error_names_parameter(estimator_type, name, value):
    X, y = make_base_data()
    with pytest.raises(ValueError, match=f"^{name} must be"):
        estimator_type(**{name: value}).fit(X, y)


@parametrize_cases(
    "penalty_factor",
    {
        "dict_of_columns": {"stage": 0, "noise": 0},
        "dict_of_contrasts": {"stage=mid": 0, "stage=high": 0, "noise": 0},
        "series": pd.Series({"noise": 0, "stage": 0}),
        "list_by_column": [1, 0, 1, 1, 1, 0],
    },
)
def test_penalty_factor_for_frame_matches_factors_for_encoded_columns(
    estimator_type, penalty_factor
):
    frame, encoded, y = make_clinic_data()
    expected = estimator_type(penalty_factor=[1, 0, 0, 1, 1, 1, 0]).fit(encoded, y)
    assert expected.coef_[-1] != 0
    assert_same_model(estimator_type(penalty_factor=penalty_factor).fit(frame, y), expected, 1e-9)


@parametrize_cases(
    "penalty_factor, message",
    {
        "unknown_name": ({"Age": 0}, "names 'Age', but the columns of X are 'age'"),
        "negative": ({"stage": -1}, "negative or infinite for 'stage=mid', 'stage=high'"),
        "nan": ({"age": np.nan}, "NaN for 'age'"),
        "string": ({"age": "free"}, "penalty_factor must contain numbers"),
        "length_mismatch": ([1, 1], "X has 6 columns"),
    },
)
def test_invalid_penalty_factor_is_rejected(estimator_type, penalty_factor, message):
    frame, _, y = make_clinic_data()
    with pytest.raises(ValueError, match=message):
        estimator_type(penalty_factor=penalty_factor).fit(frame, y)
