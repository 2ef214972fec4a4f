"""The layout of the terms' model columns, and prediction from them."""

import numpy as np
import pandas as pd
import pytest

import fastcensreg as fcr
from fastcensreg._data import linear_predictor
from fastcensreg._data.terms import CategoricalTerm, LinearTerm, MissingIndicatorTerm, SplineTerm
from tests.support import assert_close, make_base_data, read_test_covariates

OPTIONS = {"missing": "indicator", "splines": {"age": 3}}


def make_frame_with_every_term():
    X, y = make_base_data(300, 3)
    frame = pd.DataFrame(
        {
            "stage": np.resize(["I", "II", "III"], 300),
            "age": X[:, 0],
            "arm": np.resize(["drug", "placebo"], 300),
            "dose": X[:, 1],
            "weight": X[:, 2],
        }
    )
    frame.loc[::7, "age"] = np.nan
    return frame, y


def test_model_columns_follow_source_order_with_references_last():
    terms = read_test_covariates(make_frame_with_every_term()[0], **OPTIONS).terms
    expected = [
        ("stage=II", CategoricalTerm, 0),
        ("stage=III", CategoricalTerm, 0),
        ("age", LinearTerm, 1),
        ("age: bend 1", SplineTerm, 1),
        ("age: bend 2", SplineTerm, 1),
        ("age=(missing)", MissingIndicatorTerm, 1),
        ("arm=placebo", CategoricalTerm, 2),
        ("dose", LinearTerm, 3),
        ("weight", LinearTerm, 4),
        ("stage=I", CategoricalTerm, 0),
    ]
    columns = np.arange(terms.column_count)
    term_types = map(type, terms.get_terms(columns))
    assert (
        list(zip(terms.get_names(columns), term_types, terms.get_sources(), strict=True))
        == expected
    )
    assert terms.coef_count == len(expected) - 1


def test_numeric_columns_have_no_term_objects():
    terms = read_test_covariates(make_base_data(20, 1000)[0]).terms
    assert terms.special_terms == ()
    assert terms.column_count == 1000


@pytest.mark.parametrize("chunk_column_count", [1, 2, 3])
def test_prediction_equals_model_matrix_times_coef(chunk_column_count, monkeypatch):
    frame, y = make_frame_with_every_term()
    monkeypatch.setattr(linear_predictor, "_CHUNK_CELL_COUNT", chunk_column_count * len(frame))
    model = fcr.CoxElasticNet(alpha=0, **OPTIONS).fit(frame, y)
    assert model.coef_.all()
    model_matrix = read_test_covariates(frame, **OPTIONS).get_values(np.arange(len(model.coef_)))
    assert_close(model.predict(frame), model_matrix @ model.coef_, 1e-12)
