"""The structured arrays that users pass as y."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from .checks.empty_lines import check_not_empty
from .messages import raise_for_rows
from .vectors import check_length, read_finite, read_flags, read_numbers, read_vector


def build_structured_array(**fields: np.ndarray) -> np.ndarray:
    row_count = len(next(iter(fields.values())))
    array = np.empty(row_count, [(name, values.dtype) for name, values in fields.items()])
    for name, values in fields.items():
        array[name] = values
    return array


def read_time_and_event(time: ArrayLike, event: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    times = read_numbers(time, "time")
    events = read_vector(event, "event")
    check_length("event", len(events), len(times), "time")
    check_not_empty(np.isnan(times), "time", lambda row: np.array([True, pd.isna(events[row])]))
    times = read_finite(times, "time")
    advice = ""
    if ((times == 0) | (times == 1)).all():
        advice = "time contains only 0 and 1, so the arguments may be swapped: pass (time, event)."
    return times, read_flags(events, "event", advice)


def read_right_censored(
    time: ArrayLike, event: ArrayLike, start: ArrayLike | None = None
) -> dict[str, np.ndarray]:
    """Return the validated fields of a right-censored outcome."""
    times, events = read_time_and_event(time, event)
    if start is None:
        return {"event": events, "time": times}
    starts = read_finite(start, "start")
    check_length("start", len(starts), len(times), "time")
    raise_for_rows(
        starts >= times, "start is not before time", "A row is at risk on (start, time]."
    )
    return {"event": events, "time": times, "start": starts}


def read_interval_censored(lower: ArrayLike, upper: ArrayLike) -> dict[str, np.ndarray]:
    """Return the validated fields of an interval-censored outcome. A missing bound is infinite."""
    lower = read_numbers(lower, "lower")
    upper = read_numbers(upper, "upper")
    check_length("upper", len(upper), len(lower), "lower")
    is_lower_missing = np.isnan(lower)
    is_upper_missing = np.isnan(upper)
    raise_for_rows(is_lower_missing & is_upper_missing, "lower and upper are both missing (NaN)")
    raise_for_rows(lower > upper, "lower is greater than upper")
    raise_for_rows((lower == np.inf) | (upper == -np.inf), "lower is +inf or upper is -inf")
    return {
        "lower": np.where(is_lower_missing, -np.inf, lower),
        "upper": np.where(is_upper_missing, np.inf, upper),
    }


class IndexedOutcome(np.ndarray):
    """An outcome that retains the pandas index of its fields, through one selection of rows."""

    source_index: pd.Index | None = None
    source_rows: np.ndarray | None = None  # the selection, as positions in `source_index`

    def __getitem__(self, key: Any) -> Any:
        result = np.asarray(self)[key]
        can_retain_index = self.source_index is not None and self.source_rows is None
        if can_retain_index and result.ndim == 1 and result.dtype == self.dtype:
            return attach_index(result, self.source_index, np.arange(len(self))[key])
        return result

    def copy(self, order: Any = "C") -> Any:
        return attach_index(np.array(self), self.source_index, self.source_rows)

    def __deepcopy__(self, memo: dict[int, object] | None) -> Any:
        return self.copy()

    def __reduce__(self) -> tuple[Callable[..., np.ndarray], tuple[object, ...]]:
        return attach_index, (np.asarray(self), self.source_index, self.source_rows)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def attach_index(
    y: np.ndarray, index: pd.Index | None, rows: np.ndarray | None = None
) -> np.ndarray:
    if index is None:
        return y
    outcome = y.view(IndexedOutcome)
    outcome.source_index = index
    outcome.source_rows = rows
    return outcome
