"""Arguments with one label per row: groups, strata and causes."""

from collections.abc import Sequence
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .categories import Categories, FittedLevels, encode_values, factorize
from .checks.labels import check_labels, check_missing_labels, check_new_levels
from .frames import is_frame, open_frame
from .labels import Label, find_label
from .messages import format_items
from .vectors import RowMask, check_length

_MAX_CAUSE_COUNT = 100
# More strata than this are the identifiers of matched sets, in which case is significant.
_MAX_CASELESS_LEVEL_COUNT = 100


def read_row_labels(values: Any, name: str, row_count: int, row_mask: RowMask) -> Categories:
    """Read groups or strata. Every code is valid, even in a row outside `row_mask`."""
    if isinstance(values, list | tuple) and len(values) != row_count:
        _check_not_column_names(values, name, row_count)
    categories = factorize(_cross_columns(values, name, row_mask), name, row_mask)
    check_missing_labels(categories, name)
    check_length(name, len(categories.codes), row_count)
    _check_text_labels(categories, name, is_identifier=name == "groups")
    return categories._replace(codes=np.maximum(categories.codes, 0))


def _check_not_column_names(values: Sequence[Any], name: str, row_count: int) -> None:
    if values and all(isinstance(value, str) for value in values):
        raise ValueError(
            f"X has {row_count} rows, but {name} has {len(values)}: {format_items(values)}. It "
            "takes one label per row. If these are column names, pass those columns of the frame."
        )


def _check_text_labels(categories: Categories, name: str, is_identifier: bool) -> None:
    levels = categories.levels
    if not categories.is_declared and levels and isinstance(levels[-1], str):
        is_case_sensitive = is_identifier or len(levels) > _MAX_CASELESS_LEVEL_COUNT
        check_labels(categories.codes, levels, name, is_case_sensitive=is_case_sensitive)


def read_fitted_labels(values: Any, name: str, fitted_levels: list[Label]) -> Categories:
    """Read the labels of new rows, coded as in the fit."""
    labels = _cross_columns(values, name, checks_text=False)
    categories = encode_values(labels, name, FittedLevels(fitted_levels))
    check_missing_labels(categories, name)
    check_new_levels(categories, name)
    return categories


def _cross_columns(
    values: Any, name: str, row_mask: RowMask = None, checks_text: bool = True
) -> Any:
    """Combine the columns of a frame into one label per row. A vector is returned unchanged."""
    if not is_frame(values):
        return values
    frame = open_frame(values, name)
    if not frame.columns:
        raise ValueError(f"{name} is a frame with no columns.")
    if len(frame.columns) == 1:
        return frame[:, 0].to_native()
    columns = []
    # Sorted, so that the levels don't depend on the order of the columns.
    for label in sorted(frame.columns, key=str):
        column_name = f"Column {label!r} of {name}"
        categories = factorize(frame.get_column(label).to_native(), column_name, row_mask)
        check_missing_labels(categories, column_name)
        if checks_text:
            _check_text_labels(categories, column_name, is_identifier=name == "groups")
        level_names = np.array([f"{label}={level!r}" for level in categories.levels], object)
        columns.append(level_names[categories.codes])
    # As a categorical, since the columns' labels have been checked.
    return pd.Categorical(np.fromiter(map(", ".join, zip(*columns, strict=True)), object))


def read_causes(cause: Any, censored: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's cause label, and whether it denotes an event."""
    censoring_labels = censored if pd.api.types.is_list_like(censored) else [censored]
    censoring_labels = [None if pd.isna(label) else label for label in censoring_labels]
    categories = factorize(_cross_columns(cause, "cause"), "cause")
    if None not in censoring_labels:
        check_missing_labels(categories, "cause")
    codes, levels = categories.codes, categories.levels
    if len(levels) > _MAX_CAUSE_COUNT:
        raise ValueError(
            f"cause has {len(levels):,} distinct labels, and the limit is {_MAX_CAUSE_COUNT}. "
            "Check that time and cause are not swapped."
        )

    is_event = _find_event_levels(categories, censoring_labels)
    event_levels = list(compress(levels, is_event))
    if not categories.is_declared and all(isinstance(level, str) for level in event_levels):
        event_codes = np.where(is_event, is_event.cumsum() - 1, -1)[codes]
        check_labels(event_codes, event_levels, "cause")
    dtype = None if len(set(map(type, levels))) == 1 else object
    return np.array(levels, dtype)[codes], is_event[codes]


def _find_event_levels(categories: Categories, censoring_labels: list[Any]) -> np.ndarray:
    levels = categories.levels
    is_event = np.array([level is not None for level in levels], bool)
    for label in censoring_labels:
        if (index := find_label(label, levels)) is not None:
            is_event[index] = False
            continue
        # A numeric code that no row has means uncensored data. Text may be a spelling error.
        is_numeric = all(isinstance(value, Real) for value in (label, *levels))
        if not is_numeric and label not in (None, *(categories.unobserved_levels or ())):
            raise ValueError(
                f"censored is {label!r}, but cause contains {format_items(levels)}. Pass the label "
                "of the censored rows, or censored=[] if there are none."
            )
    return is_event
