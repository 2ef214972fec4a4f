"""Frames with pandas' sparse columns."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastcensreg as fcr
from tests.support import assert_close, assert_same_model


@pytest.fixture(scope="module")
def sparse_data():
    """One dense and 1,000 sparse columns as a frame and as a SciPy matrix, and y."""
    X, y, _ = fcr.datasets.make_cox(5000, 1000, density=0.01, effect_size=(1, 2))
    age = np.random.default_rng(0).standard_normal(5000)
    sparse_columns = {
        f"x{index}": pd.arrays.SparseArray(column, fill_value=0)
        for index, column in enumerate(X.toarray().T)
    }
    return pd.DataFrame({"age": age} | sparse_columns), sparse.hstack([age[:, None], X]), y


def test_sparse_frame_matches_sparse_matrix_without_dense_copy(estimator_type, sparse_data):
    frame, matrix, y = sparse_data
    expected = estimator_type(criterion="ebic").fit(matrix, y)
    model = estimator_type(criterion="ebic")

    tracemalloc.start()
    try:
        risks = model.fit(frame, y).predict_risk(frame)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert_same_model(model, expected)
    assert_close(risks, expected.predict_risk(matrix), atol=1e-12)
    dense_bytes = 5000 * 1000 * 8
    assert peak_bytes < dense_bytes / 5
