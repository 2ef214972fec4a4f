"""Rows and columns in which every value is missing."""

from collections.abc import Callable

import numpy as np

_ADVICE = "A trailing separator in a file can cause this. Drop it."


def check_not_empty(
    is_missing: np.ndarray, name: str, get_missing_cells: Callable[[int], np.ndarray]
) -> None:
    """Reject a column that is empty, or whose first missing value is in an empty row.

    `get_missing_cells(row)` returns that row's missing mask over all columns.
    """
    if len(is_missing) > 1 and is_missing.all():
        raise ValueError(f"{name} is empty: it is missing (NaN) in every row. {_ADVICE}")
    if is_missing.any():
        row = int(is_missing.argmax())
        is_cell_missing = get_missing_cells(row)
        if len(is_cell_missing) > 1 and is_cell_missing.all():
            raise ValueError(
                f"Row {row} (0-based) is empty: it is missing (NaN) in every column. {_ADVICE}"
            )
