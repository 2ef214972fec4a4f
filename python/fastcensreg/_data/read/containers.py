"""The choice of a reader for X, and the readers of arrays and stacks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..frames import convert_to_numpy, is_frame, open_frame
from ..genotypes import Genotypes
from ..matrix import Array
from ..stack import Stack, check_storage, split_columns
from ..vectors import RowMask
from .frames import read_frame
from .records import get_records, read_records
from .selection import locate_columns
from .table import Block, Part, Schema, Table


def read_table(X: Any, schema: Schema | None = None, row_mask: RowMask = None) -> Table:
    """Read the columns of `schema` or, without one, all columns with their types inferred.

    With a schema, the cost doesn't grow with the number of other columns.
    """
    if isinstance(X, Stack):
        return _read_stack(X, schema, row_mask)
    if is_frame(X):
        return read_frame(X, schema, row_mask)
    if schema is not None and (records := get_records(X, schema)):
        return read_records(records, schema, row_mask)
    return _read_array(X, schema)


def get_shape(X: Any) -> tuple[int, int]:
    if is_frame(X) and not isinstance(X, pd.DataFrame):
        return open_frame(X).shape
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 2 and isinstance(shape[0], int):  # a Dask array's length may be NaN
        check_storage(X)
        return shape
    table = read_table(X)
    return table.row_count, table.column_count


def _read_array(X: Any, schema: Schema | None) -> Table:
    storage = X if isinstance(X, Genotypes) else _validate_array(X)
    check_storage(storage)
    row_count, column_count = storage.shape
    if schema is None:
        block = Block(storage, np.arange(column_count))
    elif schema.categoricals:
        raise ValueError("The model was fitted on categorical columns, so X must be a frame.")
    else:
        block = Block(storage, schema.indices, locate_columns(schema, column_count, None))
    part = Part(block.indices, [block], {}, is_matrix=True)
    labels = None if schema is None else schema.labels
    return Table(row_count, len(block.indices), labels, [part], array=storage)


def _validate_array(X: Any) -> Array:
    """Return X as a real 2-D array of its own dtype: dense, masked, CSR or CSC."""
    is_sparse = sparse.issparse(X)
    array: Array = X if is_sparse or isinstance(X, np.ma.MaskedArray) else convert_to_numpy(X, "X")
    if array.dtype.names:
        raise ValueError("X is a structured array. Pass pandas.DataFrame(X).")
    if array.ndim == 0 or (isinstance(X, list) and X and isinstance(X[0], Mapping)):
        raise ValueError(
            f"X is of type {type(X).__name__}, but must be a 2-D array, a sparse matrix or a "
            "data frame. Load a file first, and pass dicts to pandas.DataFrame."
        )
    if array.ndim == 1 and hasattr(X, "to_frame"):
        raise ValueError(
            "X is a series, but must be a frame. Select with a list: df[['age']] for one column, "
            "or df.iloc[[0]] for one row."
        )
    if array.ndim != 2:
        raise ValueError(
            f"X must be 2-D, but its shape is {array.shape}. Reshape your data with "
            "X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row."
        )
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must be real.")
    if array.dtype.kind not in "biufO":
        raise ValueError(
            f"X has dtype {array.dtype}. Pass numbers, or a data frame if it has text columns."
        )
    if array.dtype == object:
        return _convert_objects(array)
    return array.tocsc() if is_sparse and array.format != "csr" else array


def _convert_objects(array: np.ndarray) -> np.ndarray:
    """Convert an array of objects, such as a mixed frame's values, with NaN for a missing one."""
    array = np.ma.filled(array, np.nan)
    try:
        return np.where(pd.isna(array), np.nan, array).astype(float)
    except ValueError as error:
        raise ValueError(
            f"X is an array with text ({error}). Pass numbers, or a data frame if it has text "
            "columns."
        ) from error


def _read_stack(stack: Stack, schema: Schema | None, row_mask: RowMask) -> Table:
    row_count, column_count = stack.shape
    if schema is None:
        positions = np.arange(column_count)
        labels = None if stack.names is None else stack.names.tolist()
    else:
        positions = locate_columns(schema, column_count, stack.names)
        labels = schema.labels

    parts = []
    for container, indices, container_positions in split_columns(stack.parts, positions):
        part_schema = None
        if schema is not None:
            categoricals = {
                int(k): schema.categoricals[indices[k]]
                for k in np.flatnonzero(np.isin(indices, list(schema.categoricals)))
            }
            part_schema = Schema(container.shape[1], container_positions, None, categoricals)
        [part] = read_table(container, part_schema, row_mask).parts
        parts.append(part.reindex(indices))
    return Table(row_count, len(positions), labels, parts)
