"""The checks of text columns: for numbers, missing-value tokens, spelling and identifiers."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastcensreg as fcr
from tests.support import assert_close, make_base_data, parametrize_cases

X, y = make_base_data(240)
LINES = Path(__file__).with_name("ordinary_labels.txt").read_text("utf-8").splitlines()
ORDINARY_LEVELS = [line.split("|") for line in LINES if not line.startswith("#")]


def repeat_levels(levels, row_7_value=None):
    values = np.resize(np.array(levels, object), len(y)).tolist()
    if row_7_value is not None:
        values[7] = row_7_value
    return values


INVALID_COLUMNS = {
    "unique_text": ([f"P{row}" for row in range(240)], "looks like an identifier"),
    "two_rows_per_label": ([f"P{row // 2}" for row in range(240)], "looks like an identifier"),
    "decimal_commas": ([f"{row},5" for row in range(240)], "identifier.*numbers or dates"),
    "blank_among_numbers": (
        repeat_levels([f"{k}.5" for k in range(240)], " "),
        "numbers stored as text, with ' ' in row 7 ",
    ),
    "frequent_detection_limit": (
        repeat_levels(["<5"] * 60 + [f"{k}.5" for k in range(5, 45)]),
        "numbers stored as text, with '<5' in rows 0, 1, ",
    ),
    "typing_error_among_scores": (
        repeat_levels(list("01234"), "2o"),
        "numbers stored as text, with '2o' in row 7 ",
    ),
    "unit_in_one_row": (
        repeat_levels(["10", "20"], "35 mg"),
        "numbers stored as text, with '35 mg' in row 7 ",
    ),
    "unparsed_ages": (repeat_levels(list(map(str, range(30, 80)))), "numbers stored as text: '30'"),
    "token_among_numbers": (repeat_levels(["0", "1", "NA"]), "token 'NA' in rows 2, 5"),
    "spreadsheet_error": (repeat_levels(["North", "South"], "#N/A"), "token '#N/A' in row 7 "),
    "blank": (repeat_levels(["Yes", "No", " "]), "is blank in rows 2, 5"),
    "trailing_space": (repeat_levels(["f", "m"], "m "), "both 'm' and 'm '.*'m ' is in row 7 "),
    "case_of_letter": (repeat_levels(["F", "M"], "m"), "both 'M' and 'm'.*'m' is in row 7 "),
    "case_and_space": (repeat_levels(["New York", "Ohio"], "newyork"), "'newyork' is in row 7 "),
}


@pytest.mark.parametrize("levels", ORDINARY_LEVELS, ids=lambda levels: "|".join(levels[:3]))
def test_ordinary_labels_are_categories(levels):
    frame = pd.DataFrame({"x": X[:, 0], "z": repeat_levels(levels)})
    model = fcr.CoxElasticNet(alpha=0.01).fit(frame, y)
    assert model.coef_names_.tolist() == ["x", *(f"z={level}" for level in sorted(levels)[1:])]
    stratified = fcr.CoxElasticNet(alpha=0).fit(X, y, strata=frame["z"], groups=frame["z"])
    expected = fcr.CoxElasticNet(alpha=0).fit(X, y, strata=np.arange(len(y)) % len(levels))
    assert_close(stratified.coef_, expected.coef_)


def test_chromosomes_with_unequal_frequencies_are_categories():
    levels = [*map(str, range(1, 23))] * 3 + ["X"] * 3
    frame = pd.DataFrame({"x": X[:, 0], "z": repeat_levels(levels, "Y")})
    assert len(fcr.CoxElasticNet(alpha=0.01).fit(frame, y).coef_) == 24


@parametrize_cases("values, message", INVALID_COLUMNS)
@parametrize_cases("frame_type", {"pandas": pd.DataFrame, "polars": pl.DataFrame})
def test_invalid_text_is_rejected(values, message, frame_type):
    with pytest.raises(ValueError, match=f"Column 'z' of X.*{message}"):
        fcr.CoxElasticNet().fit(frame_type({"x": X[:, 0], "z": values}), y)


@parametrize_cases(
    "values, message",
    {
        "detection_limit": (repeat_levels(range(240), "<5"), "numbers stored as text"),
        "number_and_its_text": (repeat_levels([0, "0", "x"]), r"astype\(str\)"),
    },
)
def test_invalid_column_of_mixed_types_is_rejected(values, message):
    with pytest.raises(ValueError, match=f"Column 'z' of X.*{message}"):
        fcr.CoxElasticNet().fit(pd.DataFrame({"x": X[:, 0], "z": values}), y)


@parametrize_cases("values", {name: values for name, (values, _) in INVALID_COLUMNS.items()})
def test_categorical_dtype_overrides_checks(values):
    frame = pd.DataFrame({"x": X[:, 0], "z": pd.Categorical(values)})
    model = fcr.CoxElasticNet(alpha=0.05).fit(frame, y)
    assert len(model.coef_) == len(set(values))
    assert_close(model.predict(frame.astype({"z": str})), model.predict(frame), 0)


@pytest.mark.parametrize("level", ["NA", "north"])
def test_categorical_dtype_overrides_checks_of_new_level(level):
    frame = pd.DataFrame({"x": X[:, 0], "z": repeat_levels(["North", "South"])})
    model = fcr.CoxElasticNet(alpha=0).fit(frame, y)
    with pytest.warns(UserWarning, match="not seen in fit"):
        risks = model.predict(pd.DataFrame({"x": 0.0, "z": pd.Categorical([level, "East"])}))
    assert risks[0] == risks[1]
