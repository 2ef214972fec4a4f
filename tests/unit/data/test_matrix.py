"""Memory layouts, dtypes, shapes and value ranges of a numeric X."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tests.support import assert_close, assert_same_model, make_base_data, parametrize_cases


def to_unaligned(X):
    unaligned = np.zeros(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    unaligned[:] = X
    return unaligned


def to_record_field(X):
    """Return a copy whose row stride is not a multiple of the item size."""
    records = np.zeros(len(X), [("flag", "i4"), ("values", "f8", X.shape[1:])])
    records["values"] = X
    return records["values"]


def to_noncanonical_csc(X):
    """Return a CSC matrix that stores each entry as two halves, in descending row order."""
    row_count, column_count = X.shape
    row_indices = np.tile(np.arange(row_count)[::-1], 2 * column_count)
    values = np.tile(X[::-1].T / 2, 2).ravel()
    column_starts = np.arange(column_count + 1) * 2 * row_count
    return sparse.csc_array((values, row_indices, column_starts), X.shape)


CONVERTERS = {
    "fortran_order": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3],
    "negative_strides": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": to_unaligned,
    "record_field": to_record_field,
    "nested_lists": np.ndarray.tolist,
    "masked_array": np.ma.array,
    "frame": pd.DataFrame,
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "noncanonical_csc": to_noncanonical_csc,
    "big_endian": lambda X: X.astype(">f8"),
    "long_double": lambda X: X.astype(np.longdouble),
    "object": lambda X: X.astype(object),
    "float16": np.float16,
    "float32": np.float32,
    "int8": np.int8,
    "uint16": np.uint16,
    "int64": np.int64,
}


@parametrize_cases("convert", CONVERTERS)
def test_fit_and_predict_are_invariant_to_layout_and_dtype(estimator_type, convert):
    X, y = make_base_data(101, 7)
    # Every dtype represents small non-negative integers exactly.
    X = np.round(4 * X).clip(-4, None) + 4
    converted = convert(X)
    expected = estimator_type().fit(X, y)
    assert_same_model(estimator_type().fit(converted, y), expected, 1e-5)
    assert_close(expected.predict_risk(converted), expected.predict_risk(X), 1e-12)


def test_fit_and_score_accept_read_only_inputs(estimator_type):
    dense, y = make_base_data()
    X = to_noncanonical_csc(dense)
    weights = np.ones(len(y))
    for array in [X.data, X.indices, X.indptr, y, weights]:
        array.flags.writeable = False
    assert estimator_type().fit(X, y, weights).score(X, y, weights) > 0.7


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@parametrize_cases(
    "convert, column",
    {
        "float64": (np.array, 4),
        "float32": (np.float32, 4),
        "csr": (sparse.csr_array, 4),
        # `predict` reads only the selected columns of a frame.
        "frame": (pd.DataFrame, 1),
    },
)
def test_non_finite_value_error_names_column_and_rows(estimator_type, convert, column, value):
    X, y = make_base_data()
    model = estimator_type().fit(convert(X), y)
    X[[3, 150], column] = value
    message = rf"Column 'x?{column}' of X is missing \(NaN\) or infinite in rows 3, 150 "
    with pytest.raises(ValueError, match=message):
        estimator_type().fit(convert(X), y)
    with pytest.raises(ValueError, match=message):
        model.predict(convert(X))


@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e170, 1e300])
def test_column_whose_squares_overflow_or_underflow_is_rejected(estimator_type, scale):
    X, y = make_base_data()
    with pytest.raises(ValueError, match="'x1' in X are too large or too small"):
        estimator_type().fit(X * [1, scale, 1, 1, 1], y)


def test_row_count_above_limit_is_rejected(estimator_type):
    _, y = make_base_data()
    X = np.broadcast_to(np.float32(0), (300_000_000, 2))
    with pytest.raises(ValueError, match="the limits are 200,000,000 rows"):
        estimator_type().fit(X, y)


def test_length_mismatch_error_names_both_lengths(estimator_type):
    X, y = make_base_data()
    with pytest.raises(ValueError, match="X has 200 rows, but y has 199"):
        estimator_type().fit(pd.DataFrame(X), y[1:])
    with pytest.raises(ValueError, match="X has 200 rows, but groups has 3"):
        estimator_type().fit(X, y, groups=[1, 2, 3])
