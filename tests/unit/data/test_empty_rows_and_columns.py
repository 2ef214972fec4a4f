"""The empty rows and columns that a CSV file's trailing separators produce are rejected."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastcensreg as fcr
from tests.support import make_clinic_data

FRAME, _, y = make_clinic_data()
CSV_READERS = {
    "pandas": lambda text: pd.read_csv(io.StringIO(text)),
    "polars": lambda text: pl.read_csv(text.encode()),
}


@pytest.fixture(params=CSV_READERS)
def read_csv(request):
    return CSV_READERS[request.param]


@pytest.fixture(params=[["age", "noise"], ["age", "arm"]], ids=["numeric", "mixed"])
def csv_text(request):
    return FRAME[request.param].to_csv(index=False, lineterminator="\n")


def test_empty_column_raises(read_csv, csv_text):
    X = read_csv(csv_text.replace("\n", ",\n"))
    with pytest.raises(ValueError, match="of X is empty"):
        fcr.CoxElasticNet().fit(X, y)


def test_empty_row_raises(read_csv, csv_text):
    X = read_csv(csv_text + ",\n")
    with pytest.raises(ValueError, match=r"Row 240 \(0-based\) is empty"):
        fcr.CoxElasticNet().fit(X, np.append(y, y[:1]))


def test_header_without_rows_raises(read_csv, csv_text):
    X = read_csv(csv_text.splitlines()[0])
    with pytest.raises(ValueError, match="X has no rows"):
        fcr.CoxElasticNet().fit(X, y[:0])


def test_empty_outcome_row_raises():
    with pytest.raises(ValueError, match=r"Row 2 \(0-based\) is empty"):
        fcr.right_censored([1, 2, np.nan], [1, 0, np.nan])
