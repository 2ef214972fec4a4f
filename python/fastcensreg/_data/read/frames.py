"""The reader of data frames, of any library that narwhals supports."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from ..categories import convert_to_categorical, encode_values, factorize
from ..frames import convert_to_numpy, get_row_index, open_frame, unwrap_frame
from ..labels import Label, normalize_label
from ..messages import format_column
from ..vectors import RowMask, read_numbers
from .selection import locate_columns
from .table import Block, NumericFrame, Part, Schema, Table, take_columns

_FLOAT32_EXACT_DTYPES = (nw.Float32, nw.Boolean, nw.Int8, nw.UInt8, nw.Int16, nw.UInt16)


class _Kind:
    """How a column is read. The dense kinds are named for the float type that represents them."""

    FLOAT32 = 0
    FLOAT64 = 1
    SPARSE = 2
    OTHER = 3


def get_frame_labels(frame: nw.DataFrame) -> list[Label]:
    labels: list[Any] = frame.columns
    if set(map(type, labels)) <= {str, int}:
        return labels
    return [label if type(label) is str else normalize_label(label) for label in labels]


def read_frame(X: Any, schema: Schema | None, row_mask: RowMask) -> Table:
    X = unwrap_frame(X)
    frame = open_frame(X if schema is None else _select_natively(X, schema))
    labels = get_frame_labels(frame)
    row_count = len(frame)  # a frame with no columns may lose its length
    if schema is not None and labels != schema.labels:
        positions = locate_columns(schema, len(labels), labels)
        frame = take_columns(frame, positions)
        labels = schema.labels or list(map(labels.__getitem__, positions.tolist()))
    parts = [_read_columns(frame, labels, schema, row_mask)] if labels else []
    return Table(row_count, len(labels), labels, parts, get_row_index(X))


def _select_natively(X: Any, schema: Schema) -> Any:
    """Select the schema's columns, which is faster than listing all those of a wide frame."""
    if schema.labels is None or not (schema.labels or isinstance(X, pd.DataFrame)):
        return X
    # Each library has its own error for an absent column, which `locate_columns` reports instead.
    with suppress(Exception):
        if len(schema.labels) < X.shape[1]:
            is_arrow = hasattr(type(X), "column_names")
            return X.select(schema.labels) if is_arrow else X[schema.labels]
    return X


def _read_columns(
    frame: nw.DataFrame, labels: list[Label], schema: Schema | None, row_mask: RowMask
) -> Part:
    kinds = _classify_columns(frame, () if schema is None else schema.categoricals)
    indices = np.arange(len(labels))
    dense_indices = indices[kinds < _Kind.SPARSE]
    storage = NumericFrame(frame, np.float64 if _Kind.FLOAT64 in kinds else np.float32)
    if len(dense_indices) == len(indices):
        return Part(indices, [Block(storage, indices)], {}, is_matrix=True)

    blocks = [Block(storage, dense_indices, dense_indices)] if len(dense_indices) else []
    if (sparse_indices := np.flatnonzero(kinds == _Kind.SPARSE)).size:
        array = _convert_sparse_frame(frame.to_native().iloc[:, sparse_indices])
        blocks.append(Block(array, sparse_indices))

    categoricals = {}
    for index in np.flatnonzero(kinds == _Kind.OTHER).tolist():
        name = format_column(labels[index])
        values = _extract_values(frame[:, index], name)
        if schema is None and _is_categorical(values):
            categoricals[index] = factorize(values, name, row_mask)
        elif schema is not None and index in schema.categoricals:
            categoricals[index] = encode_values(values, name, schema.categoricals[index], row_mask)
        else:
            numbers = read_numbers(values, name)[:, None]
            blocks.append(Block(numbers, np.array([index])))
    return Part(indices, blocks, categoricals, is_matrix=False)


def _classify_columns(frame: nw.DataFrame, categorical_indices: Collection[int]) -> np.ndarray:
    """Return each column's `_Kind`. That of a known categorical is OTHER, whatever its dtype."""
    native = frame.to_native()
    dtypes = list(native.dtypes if hasattr(type(native), "dtypes") else frame.schema.values())
    for index in categorical_indices:
        dtypes[index] = None
    # narwhals converts one column of each dtype: a wide frame's full schema takes as long as a fit.
    index_by_dtype = dict(zip(dtypes, range(len(dtypes)), strict=True))
    kind_by_dtype = {
        dtype: _classify_dtype(dtype, frame, index) for dtype, index in index_by_dtype.items()
    }
    if len(kind_by_dtype) == 1:
        return np.full(len(dtypes), kind_by_dtype[dtypes[0]], np.int8)
    return np.fromiter(map(kind_by_dtype.get, dtypes), np.int8)


def _classify_dtype(native_dtype: object, frame: nw.DataFrame, index: int) -> int:
    if native_dtype is None:
        return _Kind.OTHER
    if isinstance(native_dtype, pd.SparseDtype) and native_dtype.subtype.kind in "biuf":
        return _Kind.SPARSE
    dtype = frame[:, index].dtype
    if dtype in _FLOAT32_EXACT_DTYPES:
        return _Kind.FLOAT32
    return _Kind.FLOAT64 if dtype.is_numeric() else _Kind.OTHER


def _convert_sparse_frame(frame: pd.DataFrame) -> sparse.csc_array:
    """Unlike `frame.sparse.to_coo`, this retains a fill value other than 0."""
    rows = []
    values = []
    for _, column in frame.items():
        array = column.array
        if array.fill_value != 0:
            array = pd.arrays.SparseArray(np.asarray(array), fill_value=0)
        rows.append(array.sp_index.to_int_index().indices)
        values.append(array.sp_values)
    column_starts = np.cumsum([0, *map(len, rows)])
    data = np.concatenate(values, dtype=np.float64)
    return sparse.csc_array((data, np.concatenate(rows), column_starts), frame.shape)


def _extract_values(column: nw.Series, name: str) -> np.ndarray | pd.Categorical:
    if column.dtype.is_nested():
        raise ValueError(f"{name} contains lists or structs. Expand it into scalar columns.")
    native = column.to_native()
    if (categorical := convert_to_categorical(native)) is not None:
        return categorical
    return convert_to_numpy(native, name) if isinstance(native, pd.Series) else column.to_numpy()


def _is_categorical(values: np.ndarray | pd.Categorical) -> bool:
    inferred_type = pd.api.types.infer_dtype(values)
    if inferred_type.startswith("mixed"):
        return any(isinstance(value, str) for value in values)
    return inferred_type in ("categorical", "string", "bytes")
