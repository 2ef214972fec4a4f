"""Where the columns that a fitted model requires are in a new X."""

from collections.abc import Container, Sequence
from itertools import filterfalse

import numpy as np
import pandas as pd

from ..labels import Label
from ..messages import format_items
from .table import Schema


def locate_columns(
    schema: Schema, column_count: int, labels: list[Label] | pd.Index | None
) -> np.ndarray:
    """Return the position of each column of `schema` in an X with these `labels`."""
    if schema.labels is None or labels is None:
        if column_count != schema.column_count:
            raise ValueError(
                f"X has {column_count} features, but fastcensreg is expecting "
                f"{schema.column_count} features as input, as in fit."
            )
        return schema.positions

    if isinstance(labels, pd.Index):  # it caches its hash table between calls
        positions = labels.get_indexer(pd.Index(schema.labels, dtype=object))
        if (positions < 0).any():
            check_labels_present(schema.labels, labels, "X")
        return positions
    position_by_label = dict(zip(labels, range(column_count), strict=True))
    check_labels_present(schema.labels, position_by_label, "X")
    return np.fromiter(map(position_by_label.get, schema.labels), np.intp)


def check_labels_present(required: Sequence[Label], available: Container[Label], name: str) -> None:
    if absent := list(filterfalse(available.__contains__, required)):
        raise ValueError(f"{name} lacks columns that were seen in fit: {format_items(absent)}.")
