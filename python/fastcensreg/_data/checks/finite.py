"""Missing, infinite and overflowing numbers in X."""

from collections.abc import Callable
from typing import NoReturn

import numpy as np

from ..matrix import (
    Array,
    Matrix,
    convert_to_dense,
    get_arrays,
    get_dense_column,
    multiply_vector,
    zero_excluded_rows,
)
from ..messages import IMPUTE_ADVICE, format_column, format_items, raise_for_rows
from ..vectors import RowMask
from .empty_lines import check_not_empty

# Maps column indices of a matrix to their names.
type NameGetter = Callable[[np.ndarray], np.ndarray]


def check_finite(array: Array, get_names: NameGetter, row_mask: RowMask) -> None:
    """Reject a value within `row_mask` that is not finite. A valid array is not copied."""
    column_sums = multiply_vector(array.T, np.ones(array.shape[0]))
    invalid_columns = np.flatnonzero(~np.isfinite(column_sums))
    if not invalid_columns.size:
        return
    if row_mask is None:
        raise_for_columns(array, invalid_columns, get_names)
    check_finite(zero_excluded_rows(array, row_mask), get_names, None)


def raise_for_columns(matrix: Matrix, columns: np.ndarray, get_names: NameGetter) -> NoReturn:
    """Report why a statistic of each of `columns` is not finite."""

    def get_missing_cells(row: int) -> np.ndarray:
        cells = [convert_to_dense(array[[row]])[0] for array, _ in get_arrays(matrix)]
        return np.isnan(np.concatenate(cells))

    names = get_names(columns)
    for column, name in zip(columns, names, strict=True):
        values = get_dense_column(matrix, column)
        check_not_empty(np.isnan(values), format_column(name), get_missing_cells)
        advice = "Fill in or drop those rows, or give them a sample_weight of 0."
        if np.isnan(values).any():
            advice += f" {IMPUTE_ADVICE}"
        if len(columns) > 1:
            advice += f" {len(columns) - 1} other columns are invalid too."
        problem = f"{format_column(name)} is missing (NaN) or infinite"
        raise_for_rows(~np.isfinite(values), problem, advice)
    raise ValueError(
        f"The values of {format_items(names)} in X are too large or too small for floating-point "
        "arithmetic. Rescale them."
    )
