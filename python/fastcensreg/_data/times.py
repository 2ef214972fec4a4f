"""The times and quantile levels at which predictions are requested."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .frames import convert_to_numpy
from .messages import raise_for_rows
from .vectors import check_length, read_finite, read_numbers

_FLOAT32_EPSILON = float(np.finfo(np.float32).eps)


class Times(NamedTuple):
    values: np.ndarray  # 2-D: one row for each row of X, or one row for all
    rounding_error: float  # relative, of the argument's dtype


def read_times(times: ArrayLike, row_count: int) -> Times:
    array = convert_to_numpy(times, "times")
    if array.ndim > 2 or (array.ndim == 2 and len(array) not in (1, row_count)):
        raise ValueError(
            f"times has shape {array.shape}. Pass one list for all rows, or a row of times for "
            f"each of the {row_count} rows of X."
        )
    values = read_numbers(array.ravel(), "times")
    values = values.reshape(array.shape) if array.ndim == 2 else values[None]
    if (is_missing := np.isnan(values)).any():
        mask = is_missing.any(axis=1) if len(values) > 1 else is_missing[0]
        raise_for_rows(mask, "times is missing (NaN)")
    return Times(values, _get_rounding_error(array))


def read_row_times(times: ArrayLike, name: str, row_count: int) -> Times:
    """Read one finite time for each row, or one for all rows."""
    array = np.atleast_1d(times)
    values = read_finite(array, name)
    if len(values) != 1:
        check_length(name, len(values), row_count)
    return Times(values[:, None], _get_rounding_error(array))


def _get_rounding_error(times: np.ndarray) -> float:
    return _FLOAT32_EPSILON if times.dtype == np.float32 else 0.0


def read_quantile_levels(q: ArrayLike) -> np.ndarray:
    levels = read_numbers(np.atleast_1d(q), "q")
    if not ((levels > 0) & (levels < 1)).all():
        raise ValueError(f"q must lie between 0 and 1 (0.25 is the lower quartile), but is {q!r}.")
    return levels
