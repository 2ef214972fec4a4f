"""Unusual containers are read correctly, or get an error that names the cause."""

import io
import os

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import fastcensreg as fcr
from tests.support import assert_close, assert_same_model, make_base_frame, parametrize_cases

FRAME, y = make_base_frame()
LABELS = np.resize(["a", "b", "c"], len(y)).tolist()


class FrameSubclass(pd.DataFrame):
    @property
    def _constructor(self):
        return FrameSubclass


class FrameProxy:
    def __init__(self, frame):
        self.frame = frame

    def __getattr__(self, name):
        return getattr(self.frame, name)


def make_model_matrix(frame):
    formulaic = pytest.importorskip("formulaic")
    return formulaic.model_matrix(" + ".join(["0", *frame.columns]), frame)


@parametrize_cases(
    "wrap",
    {
        "subclass": FrameSubclass,
        "pandas_proxy": FrameProxy,
        "polars_proxy": lambda frame: FrameProxy(pl.from_pandas(frame)),
        "formulaic": make_model_matrix,
    },
)
def test_subclass_or_proxy_of_frame_is_matched_by_name(wrap):
    expected = fcr.CoxElasticNet(alpha=0).fit(FRAME, y).predict_survival(FRAME, [1])
    model = fcr.CoxElasticNet(alpha=0).fit(wrap(FRAME), y)
    assert model.feature_names_in_.tolist() == FRAME.columns.tolist()
    assert_close(model.predict_survival(wrap(FRAME.iloc[:, ::-1]), [1]), expected)


def test_string_view_is_read_as_text():
    views = pd.Series(pa.array(LABELS, pa.string_view()), dtype=pd.ArrowDtype(pa.string_view()))
    estimator = fcr.CoxElasticNet(alpha=0)
    expected = estimator.fit(FRAME.assign(z=LABELS), y).predict(FRAME.assign(z=LABELS))
    assert_close(estimator.fit(FRAME.assign(z=views), y).predict(FRAME.assign(z=views)), expected)
    expected = estimator.fit(FRAME, y, strata=LABELS).coef_
    assert_close(estimator.fit(FRAME, y, strata=views).coef_, expected)


def test_rows_of_string_view_columns_can_be_selected():
    views = pa.array(LABELS, pa.string_view())
    table = pa.Table.from_pandas(FRAME).append_column("z", views)
    rows = np.arange(0, len(y), 2)
    expected = fcr.CoxElasticNet(alpha=0).fit(FRAME.assign(z=LABELS).iloc[rows], y[rows])
    for X in [table, table.to_pandas(types_mapper=pd.ArrowDtype)]:
        model = fcr.CoxElasticNet(alpha=0).fit(fcr.hstack([X])[rows], y[rows])
        assert_same_model(model, expected, 1e-9)


def test_object_array_with_pandas_na_is_imputed():
    X = FRAME.mask(FRAME > 2)
    model = fcr.CoxElasticNet(missing="impute").fit(X.convert_dtypes().to_numpy(object), y)
    assert_same_model(model, fcr.CoxElasticNet(missing="impute").fit(X, y), 1e-9)


def test_dask_frame_is_rejected_in_fit_and_prediction():
    X = dd.from_pandas(FRAME, 2)
    model = fcr.CoxElasticNet().fit(FRAME, y)
    for call in [lambda: model.predict(X), lambda: model.score(X, y), lambda: model.fit(X, y)]:
        with pytest.raises(TypeError, match=r"lazy frame.*\.compute\(\)"):
            call()


@parametrize_cases(
    "X, message",
    {
        "path": ("data.csv", "of type str"),
        "dict_of_columns": (FRAME.to_dict("list"), "pass dicts to pandas.DataFrame"),
        "records": (FRAME.to_dict("records"), "pass dicts to pandas.DataFrame"),
        "structured_array": (FRAME.to_records(), "structured array"),
        "ragged_lists": ([[1, 2], [3]], "not a rectangular array"),
        "array_with_text": (FRAME.assign(z=LABELS).to_numpy(), "array with text.*'a'"),
        "lists_among_labels": (FRAME.assign(z=["a", [1]] * 100), "'z' of X.*not labels"),
    },
)
def test_unsupported_x_is_rejected(X, message):
    with pytest.raises(ValueError, match=message):
        fcr.CoxElasticNet().fit(X, y)


def test_index_column_from_parquet_is_rejected():
    file = io.BytesIO()
    FRAME.sample(frac=1, random_state=0).to_parquet(file)
    with pytest.raises(ValueError, match="'__index_level_0__' of X looks like a saved index"):
        fcr.CoxElasticNet().fit(pl.read_parquet(file.getvalue()), y)


@pytest.mark.skipif(os.name == "nt", reason="Windows can't truncate a mapped file")
@parametrize_cases(
    "wrap",
    {
        "memory_map": lambda X: X,
        "view": lambda X: np.asarray(X)[:, ::-1],
        "stack": lambda X: fcr.hstack([X, sparse.eye_array(len(X), 2)]),
    },
)
def test_truncated_memory_map_is_rejected(tmp_path, wrap):
    path = tmp_path / "X.npy"
    np.save(path, FRAME.to_numpy())
    X = wrap(np.load(path, mmap_mode="r"))
    model = fcr.CoxElasticNet().fit(X, y)
    os.truncate(path, 1000)
    for call in [lambda: model.predict(X), lambda: model.inference(X, y), lambda: model.fit(X, y)]:
        with pytest.raises(ValueError, match=r"X\.npy was truncated to 1,000 bytes"):
            call()
