"""Containers side by side, without a copy, and the selection of rows from any container."""

from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
lazy import pandas as pd
lazy from scipy import sparse

from .checks.memory_maps import check_not_truncated
from .frames import cast_arrow_views, get_row_index, is_frame, open_frame
from .genotypes import Genotypes


class Stack:
    """The result of `genotypes` and `hstack`: an X for any estimator, which can be sliced by rows.

    Attributes
    ----------
    shape : (int, int)
    names : pandas.Index or None
        The column names, if any part has names.
    """

    ndim = 2

    def __init__(self, parts: list[Any], names: pd.Index | None) -> None:
        self.parts = parts
        self.names = names
        self.shape = parts[0].shape[0], sum(part.shape[1] for part in parts)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<fastcensreg matrix of {self.shape[0]:,} rows and {self.shape[1]:,} columns>"

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(
            "The result of genotypes or hstack can't be converted to an array. Pass it directly to "
            "a fastcensreg estimator, with no transformer before it."
        )

    def __getitem__(self, key: Any) -> Stack:
        rows, *column_keys = key if isinstance(key, tuple) else (key,)
        if not all(map(_is_full_slice, column_keys)):
            raise IndexError("The result of genotypes or hstack can be sliced by rows only.")
        if not isinstance(rows, slice):
            selection = np.asarray(rows) if np.size(rows) else np.empty(0, np.intp)
            rows = np.atleast_1d(np.arange(len(self))[selection])
        return Stack([take_rows(part, rows) for part in self.parts], self.names)


def _is_full_slice(key: object) -> bool:
    return key is ... or (isinstance(key, slice) and key == slice(None))


def compute_column_offsets(parts: Sequence[Any]) -> np.ndarray:
    """Return the index of each part's first column, followed by the total column count."""
    return np.cumsum([0, *(part.shape[1] for part in parts)])


def split_columns(
    parts: Sequence[Any], columns: np.ndarray
) -> Iterator[tuple[Any, np.ndarray, np.ndarray]]:
    """Yield each part that has some of `columns`, and their indices in `columns` and the part."""
    offsets = compute_column_offsets(parts)
    for part, start, stop in zip(parts, offsets[:-1], offsets[1:], strict=True):
        indices = np.flatnonzero((columns >= start) & (columns < stop))
        if indices.size:
            yield part, indices, columns[indices] - start


def check_storage(container: Any) -> None:
    """Check the files behind the memory maps of an array, a sparse array or genotypes."""
    if isinstance(container, np.ndarray):
        check_not_truncated(container)
    elif isinstance(container, Genotypes):
        check_not_truncated(container.calls)
    elif isinstance(container, Stack):
        for part in container.parts:
            check_storage(part)
    elif sparse.issparse(container):
        for array in vars(container).values():
            check_not_truncated(array)


def take_rows(values: Any, rows: Any) -> Any:
    """Select rows by position from any X, or from an argument with one value per row."""
    if values is None:
        return None
    check_storage(values)
    if isinstance(values, Genotypes):
        return values.take_rows(rows)
    values = cast_arrow_views(values)
    if get_row_index(values) is not None:
        return values.iloc[rows]
    if is_frame(values):
        return open_frame(values)[rows, :].to_native()
    if sparse.issparse(values) and values.format not in ("csr", "csc"):
        return values.tocsr()[rows]
    if hasattr(values, "type") and hasattr(values, "take"):  # an Arrow array
        return values.take(rows)
    if isinstance(values, list | tuple | range):
        return [values[row] for row in rows]
    return values[rows]
