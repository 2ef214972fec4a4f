"""Allele counts with a numeric code for a missing call, which would be fitted as a count."""

import numpy as np
from scipy import sparse

from ..matrix import Array, convert_to_dense, get_dense_column
from ..messages import format_column, raise_for_rows
from ..vectors import RowMask
from .finite import NameGetter

_UNAMBIGUOUS_CODES = (-9, -99, -127, -128, -999, -9999)
# These may be counts or grades. They are read as codes only if several columns have them, those
# outnumber the other columns that are not allele counts, and nearly all integer columns are one or
# the other. -1 is not among them, since copy-number calls and contrasts have it.
_AMBIGUOUS_CODES = (9, 99, 127, 255, 999)
_MIN_AMBIGUOUS_COLUMN_COUNT = 3
_MIN_GENOTYPE_FRACTION = 0.9
_SAMPLED_ROW_COUNT = 4
_SAMPLED_COLUMN_COUNT = 20


def may_contain_missing_code(array: Array) -> bool:
    """A fast necessary condition: every code is at most -9 or at least 9."""
    return array.size > 0 and not -9 < array.min() <= array.max() < 9


def find_integer_columns(array: Array, row_mask: RowMask) -> np.ndarray:
    """Return the columns whose first rows are integers, or all those of a sparse array."""
    if sparse.issparse(array):
        return np.arange(array.shape[1])
    if row_mask is None:
        sample = array[:_SAMPLED_ROW_COUNT]
    else:
        sample = array[np.flatnonzero(row_mask)[:_SAMPLED_ROW_COUNT]]
    return np.flatnonzero((sample == np.rint(sample)).all(axis=0))


def check_missing_codes(
    array: Array, columns: np.ndarray, get_names: NameGetter, row_mask: RowMask
) -> None:
    """Reject any of `columns` whose values are from 0 to 2, except for one missing-value code."""
    if not len(columns) or not array.size:
        return
    if sparse.issparse(array) and not may_contain_missing_code(array.data):
        return
    minima, maxima = _compute_ranges(array, columns, row_mask)
    is_count = (minima >= 0) & (maxima <= 2)
    if is_count.all():
        return

    extremes = np.where(minima < 0, minima, maxima)
    has_code = np.isin(extremes, _UNAMBIGUOUS_CODES + _AMBIGUOUS_CODES)
    has_code &= (minima >= 0) | ((maxima >= 0) & (maxima <= 2))
    for code in np.unique(extremes[has_code]):
        is_suspect = has_code & (extremes == code)
        is_other = ~(is_suspect | is_count)
        is_widespread = (
            is_suspect.sum() >= max(_MIN_AMBIGUOUS_COLUMN_COUNT, is_other.sum() + 1)
            and 1 - is_other.mean() > _MIN_GENOTYPE_FRACTION
        )
        if code in _UNAMBIGUOUS_CODES or is_widespread:
            for column in columns[is_suspect][:_SAMPLED_COLUMN_COUNT]:
                _check_column(array, column, code, get_names, row_mask)


def _compute_ranges(
    array: Array, columns: np.ndarray, row_mask: RowMask
) -> tuple[np.ndarray, np.ndarray]:
    # Reducing every column is cheaper than copying more than half of them.
    uses_all_columns = 2 * len(columns) > array.shape[1]
    values = array if uses_all_columns else array[:, columns]
    if row_mask is None or sparse.issparse(values):
        values = values if row_mask is None else values[row_mask]
        minima = convert_to_dense(values.min(axis=0)).ravel()
        maxima = convert_to_dense(values.max(axis=0)).ravel()
    else:
        limit = np.inf if values.dtype.kind == "f" else np.iinfo(values.dtype).max
        minima = values.min(axis=0, initial=limit, where=row_mask[:, None])
        maxima = values.max(axis=0, initial=-limit, where=row_mask[:, None])
    return (minima[columns], maxima[columns]) if uses_all_columns else (minima, maxima)


def _check_column(
    array: Array, column: int, code: float, get_names: NameGetter, row_mask: RowMask
) -> None:
    values = get_dense_column(array, column)
    if row_mask is not None:
        values = np.where(row_mask, values, 0)
    if ((values == code) | ((values >= 0) & (values <= 2))).all():
        [name] = get_names(np.array([column]))
        raise_for_rows(
            values == code,
            f"{format_column(name)} contains values from 0 to 2, and {code:g}, a code for "
            "a missing call,",
            f"Pass genotypes(X, missing_code={code:g}), or replace it with NaN. If it is a true "
            "value, rescale the column.",
        )
