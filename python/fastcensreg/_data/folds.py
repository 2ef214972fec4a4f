"""Cross-validation folds, as row weights."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .checks.recurrent_events import check_recurrent_events
from .dataset import Dataset
from .duplicate_rows import RowNumbering, number_distinct_rows
from .parameters import RandomState, allow_integer, make_rng

# For this many times per fold, counting the distinct ones is cheaper than sorting all rows.
_SAMPLED_EVENTS_PER_FOLD = 10


class Folds(NamedTuple):
    """Rows by folds, in Fortran order: the sample weight times the row's count in the split."""

    train: np.ndarray
    test: np.ndarray


def make_folds(cv: Any, data: Dataset, random_state: RandomState) -> Folds:
    """`cv` is a fold count, a scikit-learn splitter or a list of (train, test) row indices."""
    if isinstance(cv, Integral):
        allow_integer(2).check("cv", cv)
        return _make_balanced_folds(int(cv), data, random_state)
    if isinstance(cv, str):
        raise ValueError(
            f"cv must be a number of folds, a splitter or a list of splits, not the string {cv!r}."
        )

    weights = data.weights.values
    is_event = get_event_mask(data)
    if hasattr(cv, "split"):
        check_recurrent_events(data)
        # A stratified splitter can't read a structured array, so it gets the event indicator.
        cv = cv.split(np.empty((len(weights), 1)), is_event, data.groups)
    folds = _convert_splits(cv, weights)
    has_training_event = folds.train[is_event].any(axis=0)
    if not has_training_event.all():
        raise ValueError(
            f"The training rows of cv's split {has_training_event.argmin()} contain none of the "
            f"{is_event.sum()} events. Pass a number of folds, which are balanced on events."
        )
    if not folds.test.any(axis=0).all():
        raise ValueError("Every split of cv needs test rows with a positive weight.")
    return folds


def _make_balanced_folds(fold_count: int, data: Dataset, random_state: RandomState) -> Folds:
    is_event = get_event_mask(data)
    units, is_coincidental = _find_units(data)
    event_unit_count = np.count_nonzero(np.bincount(units, is_event))
    if event_unit_count < fold_count:
        noun = "events"
        if data.groups is not None:
            noun = "groups with events"
        elif event_unit_count < is_event.sum():
            noun = "distinct events"
        raise ValueError(
            f"Cross-validation with {fold_count} folds needs at least {fold_count} {noun}, but the "
            f"data has {event_unit_count}. Lower cv, or use criterion='bic'."
        )
    rng = make_rng(random_state)
    row_folds = assign_folds(data, fold_count, rng, units)
    weights = data.weights.values
    test = ((row_folds == np.arange(fold_count)[:, None]) * weights).T
    # A row of a frequency table counts distinct observations, so all but one draw their own folds.
    rows = np.flatnonzero(is_coincidental & (data.weights.row_counts >= 2))
    if len(rows):
        data.weights.check_unambiguous("cross-validation with discrete X and tied times")
    rows = rows[np.argsort(units[rows])]
    extra_counts = weights[rows].astype(np.int64) - 1
    test[rows, row_folds[rows]] -= extra_counts
    test[rows] += rng.multinomial(extra_counts, np.full(fold_count, 1 / fold_count))
    return Folds(weights[:, None] - test, test)


def has_enough_events(cv: Any, data: Dataset) -> bool:
    """Return False if `cv` is a fold count that is too large for an informative estimate."""
    if not isinstance(cv, Integral) or int(cv) < 2:
        return True
    fold_count = int(cv)
    is_event = get_event_mask(data)
    if data.weights.row_counts[is_event].sum() < 2 * fold_count:
        return False
    sampled_times = data.outcome.lower[is_event][: _SAMPLED_EVENTS_PER_FOLD * fold_count]
    if data.groups is None and len(set(sampled_times.tolist())) >= fold_count:
        return True
    return int(np.count_nonzero(np.bincount(_find_units(data).numbers, is_event))) >= fold_count


def assign_folds(
    data: Dataset, fold_count: int, rng: np.random.Generator, units: np.ndarray | None = None
) -> np.ndarray:
    """Return each row's random fold, stratified by event and cause. A unit is never split."""
    if units is None:
        units = _find_units(data).numbers
    event_types = get_event_mask(data).astype(np.intp)
    if data.outcome.cause_codes is not None:
        event_types *= 1 + data.outcome.cause_codes
    unit_keys = np.bincount(units, event_types * data.weights.row_counts)
    order = rng.permutation(np.flatnonzero(np.bincount(units, data.weights.values)))
    order = order[np.argsort(unit_keys[order], kind="stable")]
    unit_folds = np.zeros(len(unit_keys), np.intp)
    unit_folds[order] = np.arange(len(order)) % fold_count
    return unit_folds[units]


def _find_units(data: Dataset) -> RowNumbering:
    """Return a number that the rows of one group, or the copies of one row, have in common."""
    check_recurrent_events(data)
    if data.groups is None:
        return number_distinct_rows(data)
    return RowNumbering(data.groups, np.zeros(len(data.groups), bool))


def get_event_mask(data: Dataset) -> np.ndarray:
    """Select the rows of positive weight that are not censored on the more common side."""
    is_included = data.weights.values > 0
    has_upper_bound = is_included & (data.outcome.upper < np.inf)
    has_lower_bound = is_included & (data.outcome.lower > -np.inf)
    return min(has_upper_bound, has_lower_bound, key=np.count_nonzero)


def _convert_splits(splits: Iterable[tuple[ArrayLike, ArrayLike]], weights: np.ndarray) -> Folds:
    rows = np.arange(len(weights))

    def count_occurrences(selection: Any) -> np.ndarray:
        return np.bincount(rows[selection], minlength=len(rows))

    try:
        counts = [(count_occurrences(train), count_occurrences(test)) for train, test in splits]
        train_counts, test_counts = zip(*counts, strict=True)
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(
            "cv must be a number of folds, a splitter, or a non-empty list of (train, test) "
            f"indices among the {len(rows)} rows: {error}"
        ) from error
    return Folds((np.array(train_counts) * weights).T, (np.array(test_counts) * weights).T)
