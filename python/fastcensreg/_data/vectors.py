"""Arguments with one value per row: times, flags, weights and offsets."""

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from .checks.missing_tokens import check_missing_tokens
from .frames import convert_to_numpy
from .messages import format_items, raise_for_rows

# True for each row of positive weight, or None if all are. The other rows may hold any value.
type RowMask = np.ndarray | None


def check_length(name: str, length: int, row_count: int, reference_name: str = "X") -> None:
    if length != row_count:
        raise ValueError(f"{reference_name} has {row_count} rows, but {name} has {length}.")


def read_vector(values: ArrayLike, name: str) -> np.ndarray:
    """Return a 1-D array in which masked entries, None and pandas' NA are all NaN."""
    if isinstance(values, str):
        raise ValueError(
            f"{name} must have one value per row, but is the string {values!r}. To use a column, "
            f"pass its values, such as frame[{values!r}]."
        )
    array = convert_to_numpy(values, name)
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        array = np.where(values.mask, np.nan, array.astype(object))
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 0:
        raise ValueError(
            f"{name} must have one value per row, but is of type {type(values).__name__}."
        )
    if array.ndim != 1:
        raise ValueError(f"{name} must have one value per row, but its shape is {array.shape}.")
    if array.dtype != object:
        return array
    series = pd.Series(np.where(pd.isna(array), np.nan, array)).infer_objects()
    if isinstance(series.dtype, pd.DatetimeTZDtype):  # NumPy has no dtype with a time zone
        series = series.dt.tz_localize(None)
    return series.to_numpy()


def find_distinct_values(array: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return a code for each row, or -1 if it is missing, and the ascending distinct values."""
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if array.dtype == np.float16:  # pandas has no index of this dtype
        array = array.astype(np.float32)
    try:
        return pd.factorize(array, sort=True)
    except TypeError as error:
        raise ValueError(
            f"{name} contains values that are not labels of one type ({error}). Convert them with "
            ".astype(str)."
        ) from error


def read_numbers(values: ArrayLike, name: str) -> np.ndarray:
    """Return a float64 vector, with NaN for a missing value."""
    array = read_vector(values, name)
    _check_real_dtype(array.dtype, name)
    try:
        return np.require(array, np.float64, ["C", "A"])
    except TypeError, ValueError:
        is_invalid = pd.isna(pd.to_numeric(array, errors="coerce")) & ~pd.isna(array)
        examples = format_items(array[is_invalid], 3)
        raise_for_rows(is_invalid, f"{name} must be numeric, but contains {examples}")
        raise


def _check_real_dtype(dtype: np.dtype, name: str) -> None:
    variable = name if name.isidentifier() else "column"
    if dtype.kind == "m":
        raise ValueError(
            f"{name} contains timedeltas. Choose a unit: pass {variable} / np.timedelta64(1, 'D') "
            f"for days, or {variable}.dt.total_days() in polars."
        )
    if dtype.kind == "M":
        raise ValueError(
            f"{name} contains dates. Subtract each row's origin and choose a unit: pass "
            f"({variable} - origin) / np.timedelta64(1, 'D') for days."
        )
    if dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must be real.")


def read_finite(
    values: ArrayLike, name: str, row_count: int | None = None, row_mask: RowMask = None
) -> np.ndarray:
    """Return a finite float64 vector, with 0 in the rows outside `row_mask`."""
    numbers = read_numbers(values, name)
    if row_count is not None:
        check_length(name, len(numbers), row_count)
    if row_mask is not None:
        numbers = np.where(row_mask, numbers, 0)
    raise_for_rows(~np.isfinite(numbers), f"{name} is missing (NaN) or infinite")
    return numbers


def read_flags(values: ArrayLike, name: str, advice: str = "") -> np.ndarray:
    """Return a boolean vector from booleans or 0/1. Any other coding is an error."""
    array = read_vector(values, name)
    if array.dtype == bool:
        return array
    raise_for_rows(array != array, f"{name} is missing (NaN)")
    if array.dtype.kind in "iufO" and ((array == 0) | (array == 1)).all():
        return array == 1

    codes, distinct_values = find_distinct_values(array, name)
    levels = distinct_values.tolist()
    check_missing_tokens(codes, levels, name, "Correct or drop those rows.")
    # The last level usually denotes the event: R's 2, "TRUE", "Yes", or "dead" after "alive".
    advice = advice or f"Pass a comparison, such as {name} == {levels[-1]!r}."
    raise ValueError(
        f"{name} must be boolean or 0/1, but contains {format_items(levels)}. {advice}"
    )
