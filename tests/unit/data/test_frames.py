"""Reading pandas, polars and Arrow frames, and matching their columns by name."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastcensreg as fcr
from tests.support import (
    assert_close,
    assert_same_model,
    make_base_data,
    make_base_frame,
    make_clinic_data,
    parametrize_cases,
    read_test_covariates,
)


def to_polars(frame):
    """Convert the clinic frame, preserving the order of the levels of `stage`."""
    stage_type = pl.Enum(frame["stage"].cat.categories.tolist())
    return pl.DataFrame(frame.to_dict("list")).with_columns(pl.col("stage").cast(stage_type))


@parametrize_cases(
    "convert",
    {"pandas": pd.DataFrame, "pandas_nullable": pd.DataFrame.convert_dtypes, "polars": to_polars},
)
def test_frame_with_penalty_factor_on_contrast_matches_treatment_coding(estimator_type, convert):
    frame, encoded, y = make_clinic_data()
    X = convert(frame)
    matrix = encoded.to_numpy()
    model = estimator_type(penalty_factor={"stage=mid": 0.5}, criterion="bic").fit(X, y)
    expected = estimator_type(penalty_factor={"x1": 0.5}, criterion="bic").fit(matrix, y)
    assert_same_model(model, expected, 1e-9)
    assert model.coef_names_.tolist() == encoded.columns.tolist()
    assert model.feature_names_in_.tolist() == frame.columns.tolist()
    assert model.n_features_in_ == 6
    assert model.summary().index.tolist() == encoded.columns[model.coef_ != 0].tolist()
    assert_close(model.predict(X), expected.predict(matrix))


def test_pandas_and_polars_csv_readers_give_same_model(estimator_type):
    frame, _, y = make_clinic_data()
    # With three decimals, both parsers produce the same floats.
    csv_text = frame.round(3).to_csv(index=False)
    model = estimator_type().fit(pl.read_csv(csv_text.encode()), y)
    expected = estimator_type().fit(pd.read_csv(io.StringIO(csv_text)), y)
    assert_same_model(model, expected, 1e-9)


def test_decimal_object_and_sparse_columns_are_numeric():
    decimals = [Decimal("1.5"), Decimal(0)]
    columns = {
        "decimal": decimals,
        "object": pd.Series([1.5, 0], dtype=object),
        "sparse": pd.arrays.SparseArray([1.5, 0], fill_value=0),
    }
    pandas_matrix = read_test_covariates(pd.DataFrame(columns)).matrix
    assert pandas_matrix.toarray().tolist() == [[1.5] * 3, [0] * 3]
    polars_matrix = read_test_covariates(pl.DataFrame({"decimal": decimals})).matrix
    assert polars_matrix.tolist() == [[1.5], [0]]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_frame_is_not_copied(dtype):
    X = make_base_data()[0].astype(dtype)
    matrix = read_test_covariates(pd.DataFrame(X, copy=False)).matrix
    assert np.shares_memory(matrix, X)


@parametrize_cases(
    "values, message",
    {
        "missing_label": (["f", "m", None] * 80, "missing.*rows 2, 5"),
        "missing_integer": (pd.array([1, 2, None] * 80), "missing.*rows 2, 5"),
        "missing_boolean": (pd.array([True, False, None] * 80), "missing.*rows 2, 5"),
        "dates": (pd.date_range("2020", periods=240), "contains dates"),
        "timedeltas": (pd.to_timedelta(np.arange(240), "D"), "contains timedeltas"),
        "lists": ([[1, 2]] * 240, "must be numeric"),
    },
)
def test_unsupported_values_error_names_column(values, message):
    frame, _, y = make_clinic_data()
    with pytest.raises(ValueError, match=f"Column 'z' of X.*{message}"):
        fcr.CoxElasticNet().fit(frame.assign(z=values), y)


def test_polars_null_error_names_column_and_row(estimator_type):
    frame, _, y = make_clinic_data()
    X = pl.read_csv(frame.round(3).to_csv(index=False).encode())
    visits_with_null = pl.when(pl.int_range(pl.len()) != 4).then(pl.col("visits"))
    with pytest.raises(ValueError, match=r"'visits' of X is missing.*row 4 "):
        estimator_type().fit(X.with_columns(visits_with_null), y)


def test_polars_struct_column_is_rejected():
    frame, y = make_base_frame()
    X = pl.from_pandas(frame).with_columns(pair=pl.struct("x0", "x1"))
    with pytest.raises(ValueError, match="'pair' of X contains lists or structs"):
        fcr.CoxElasticNet().fit(X, y)


def test_polars_lazy_frame_is_rejected():
    frame, y = make_base_frame()
    with pytest.raises(TypeError, match="collect"):
        fcr.CoxElasticNet().fit(pl.from_pandas(frame).lazy(), y)


def test_duplicate_column_names_are_rejected():
    X, y = make_base_data()
    with pytest.raises(ValueError, match="'a' 2 times"):
        fcr.CoxElasticNet().fit(pd.DataFrame(X, columns=list("aabcd")), y)


def test_index_column_from_csv_is_rejected():
    frame, y = make_base_frame()
    csv_text = frame.to_csv()
    for X in [pd.read_csv(io.StringIO(csv_text)), pl.read_csv(csv_text.encode())]:
        with pytest.raises(ValueError, match="saved index"):
            fcr.CoxElasticNet().fit(X, y)


def test_predict_matches_columns_by_name_and_levels_by_value(estimator_type):
    frame, _, y = make_clinic_data()
    model = estimator_type().fit(frame, y)
    expected = model.predict(frame)
    reordered = frame.iloc[:, ::-1].assign(comment="ignored")
    reordered["stage"] = reordered["stage"].cat.reorder_categories(["high", "low", "mid"])
    assert_close(model.predict(reordered), expected)
    assert_close(model.predict(to_polars(frame).cast({"arm": pl.Categorical})), expected)
    assert_close(model.predict(frame.iloc[[3]].astype({"stage": str})), expected[3])


@parametrize_cases(
    "column_names",
    {"integers": [4, 3, 2, 1, 0], "multi_index": pd.MultiIndex.from_product([["a"], range(5)])},
)
def test_predict_matches_non_string_column_names(column_names):
    X, y = make_base_data()
    frame = pd.DataFrame(X, columns=column_names)
    model = fcr.CoxElasticNet().fit(frame, y)
    assert_close(model.predict(frame.iloc[:, ::-1]), model.predict(X))


def test_predict_needs_only_used_features_in_any_container(estimator_type):
    frame, _, y = make_clinic_data()
    model = estimator_type(criterion="bic").fit(frame, y)
    assert set(model.used_features_) - {"smoker"} == {"age", "stage", "arm"}
    expected = model.predict_survival(frame[:3], [1])
    subset = frame[model.used_features_[::-1]][:3]
    records = subset.to_dict("records")
    for rows in [subset, records, pl.DataFrame(records), pa.Table.from_pandas(subset)]:
        assert_close(model.predict_survival(rows, [1]), expected, 1e-14)
    for row in [records[0], subset.iloc[0]]:
        assert_close(model.predict_survival(row, [1]), expected[:1], 1e-14)


def test_predict_rejects_record_with_absent_or_missing_feature(estimator_type):
    frame, _, y = make_clinic_data()
    model = estimator_type(criterion="bic").fit(frame, y)
    record = frame[model.used_features_[::-1]].to_dict("records")[0]
    with pytest.raises(ValueError, match="lacks columns that were seen in fit: 'age'"):
        model.predict({"arm": "drug", "stage": "low"})
    with pytest.raises(ValueError, match="'age' of X is missing"):
        model.predict(record | {"age": None})


def test_predict_rejects_input_with_different_schema(estimator_type):
    frame, _, y = make_clinic_data()
    model = estimator_type().fit(frame, y)
    with pytest.raises(ValueError, match=r"lacks columns.*'age'"):
        model.predict(frame.drop(columns="age"))
    with pytest.raises(ValueError, match=r"'age' of X must be numeric.*'old'"):
        model.predict(frame.assign(age="old"))
    with pytest.raises(ValueError, match="must be a frame"):
        model.predict(np.zeros((2, 6)))


def test_predict_rejects_column_series():
    frame, y = make_base_frame()
    model = fcr.CoxElasticNet().fit(frame, y)
    with pytest.raises(ValueError, match=r"iloc\[\[0\]\]"):
        model.predict(frame["x0"])
