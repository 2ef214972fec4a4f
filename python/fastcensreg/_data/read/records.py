"""The reader of rows that are dicts or pandas series, for prediction."""

from collections.abc import Mapping, Sequence
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

from ..categories import encode_values
from ..labels import Label
from ..messages import format_column
from ..vectors import RowMask, read_numbers
from .selection import check_labels_present
from .table import Block, Part, Schema, Table

type Record = Mapping[Label, Any] | pd.Series

_PLAIN_NUMBER_TYPES = frozenset([float, int, bool, NoneType, np.float64, np.int64])


def get_records(X: Any, schema: Schema) -> Sequence[Record]:
    """Return the rows of X if they are records, or else an empty sequence."""
    if isinstance(X, np.ndarray):
        return ()
    if isinstance(X, (dict, Mapping)):
        return () if hasattr(X, "nnz") else [X]  # SciPy's DOK format is a dict
    if isinstance(X, list | tuple):
        return X if X and isinstance(X[0], Mapping) else ()
    return [X] if isinstance(X, pd.Series) and _is_row(X, schema) else ()


def _is_row(series: pd.Series, schema: Schema) -> bool:
    """A series with an integer index is a column, unless that index has the model's labels."""
    if series.index.dtype.kind not in "iu":
        return True
    return schema.labels is not None and all(label in series for label in schema.labels)


def read_records(records: Sequence[Record], schema: Schema, row_mask: RowMask) -> Table:
    labels = schema.get_labels()
    try:
        categoricals = {}
        for index, fitted in schema.categoricals.items():
            values = [record[labels[index]] for record in records]
            categoricals[index] = encode_values(
                values, format_column(labels[index]), fitted, row_mask
            )
        numbers = _read_numeric_fields(
            records, [labels[j] for j in schema.numeric_indices.tolist()]
        )
    except KeyError:
        for row, record in enumerate(records):
            name = f"Row {row} (0-based) of X" if len(records) > 1 else "X"
            check_labels_present(labels, record, name)
        raise
    part = Part(schema.indices, [Block(numbers, schema.numeric_indices)], categoricals, False)
    return Table(len(records), len(labels), labels, [part])


def _read_numeric_fields(records: Sequence[Record], labels: list[Label]) -> np.ndarray:
    rows = [[record[label] for label in labels] for record in records]
    if _PLAIN_NUMBER_TYPES.issuperset(map(type, chain.from_iterable(rows))):
        return np.array(rows, float)
    columns = []
    for label, values in zip(labels, zip(*rows, strict=True), strict=True):
        if any(isinstance(value, list | np.ndarray | pd.Series) for value in values):
            raise ValueError(
                f"A dict is one row, but X[{label!r}] has several values. Pass a frame, or a list "
                "of dicts."
            )
        columns.append(read_numbers(np.fromiter(values, object), format_column(label)))
    return np.column_stack(columns)
