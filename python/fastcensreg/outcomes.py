"""Censored outcomes, as NumPy structured arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._data.checks.alignment import check_aligned
from ._data.messages import raise_for_rows
from ._data.outcome_arrays import (
    attach_index,
    build_structured_array,
    read_interval_censored,
    read_right_censored,
    read_time_and_event,
)
from ._data.vectors import check_length, read_finite, read_flags
lazy from ._data.row_labels import read_causes

__all__ = [
    "competing_risks",
    "doubly_censored",
    "interval_censored",
    "left_censored",
    "right_censored",
]


def right_censored(time: ArrayLike, event: ArrayLike, start: ArrayLike | None = None) -> np.ndarray:
    """Build an outcome whose true time exceeds `time` where no event was observed.

    Parameters
    ----------
    time : array-like of shape (n_rows,)
        The time of the event or of censoring.
    event : array-like of shape (n_rows,)
        True or 1 where the event was observed; False or 0 where the row is censored.
    start : array-like of shape (n_rows,), optional
        The row is at risk on ``(start, time]``: for delayed entry and time-dependent
        covariates. Cox models only.

    Returns
    -------
    ndarray
        A structured array with the fields ``event``, ``time`` and, if given, ``start``.

    Examples
    --------
    >>> fcr.right_censored([5, 8], [1, 0]).tolist()
    [(True, 5.0), (False, 8.0)]
    """
    index = check_aligned(time=time, event=event, start=start)
    return attach_index(build_structured_array(**read_right_censored(time, event, start)), index)


def left_censored(time: ArrayLike, event: ArrayLike) -> np.ndarray:
    """Build an outcome whose true value lies below `time` where it was not observed.

    Parameters
    ----------
    time : array-like of shape (n_rows,)
        The observed value, or the detection limit that it lies below.
    event : array-like of shape (n_rows,)
        True or 1 where the value was observed exactly.

    Returns
    -------
    ndarray
        A structured array with the fields ``lower`` and ``upper``.

    Examples
    --------
    >>> fcr.left_censored([0.4, 0.1], [1, 0]).tolist()
    [(0.4, 0.4), (-inf, 0.1)]
    """
    index = check_aligned(time=time, event=event)
    times, is_exact = read_time_and_event(time, event)
    y = build_structured_array(lower=np.where(is_exact, times, -np.inf), upper=times)
    return attach_index(y, index)


def doubly_censored(time: ArrayLike, left: ArrayLike, right: ArrayLike) -> np.ndarray:
    """Build an outcome with exact, left-censored and right-censored rows.

    Parameters
    ----------
    time : array-like of shape (n_rows,)
        The observed value, or the limit at which it was censored.
    left, right : array-like of shape (n_rows,)
        True or 1 where the true value lies below `time`, and where it lies above.

    Returns
    -------
    ndarray
        A structured array with the fields ``lower`` and ``upper``.

    Examples
    --------
    >>> fcr.doubly_censored([1, 4, 9], left=[1, 0, 0], right=[0, 0, 1]).tolist()
    [(-inf, 1.0), (4.0, 4.0), (9.0, inf)]
    """
    index = check_aligned(time=time, left=left, right=right)
    times = read_finite(time, "time")
    is_left = read_flags(left, "left")
    is_right = read_flags(right, "right")
    check_length("left", len(is_left), len(times), "time")
    check_length("right", len(is_right), len(times), "time")
    raise_for_rows(is_left & is_right, "left and right are both true")
    lower = np.where(is_left, -np.inf, times)
    upper = np.where(is_right, np.inf, times)
    return attach_index(build_structured_array(lower=lower, upper=upper), index)


def interval_censored(lower: ArrayLike, upper: ArrayLike) -> np.ndarray:
    """Build an outcome whose true value lies between two bounds.

    Parameters
    ----------
    lower, upper : array-like of shape (n_rows,)
        Equal bounds are an exact value. An infinite bound, or one missing bound, is an open end.
        So is ``lower=0`` for a model of log time.

    Returns
    -------
    ndarray
        A structured array with the fields ``lower`` and ``upper``, infinite at open ends.

    Examples
    --------
    >>> fcr.interval_censored([2, 5], [3, None]).tolist()
    [(2.0, 3.0), (5.0, inf)]
    """
    index = check_aligned(lower=lower, upper=upper)
    return attach_index(build_structured_array(**read_interval_censored(lower, upper)), index)


def competing_risks(
    time: ArrayLike, cause: ArrayLike, censored: Any = 0, start: ArrayLike | None = None
) -> np.ndarray:
    """Build an outcome in which follow-up ends at the first event of any of several causes.

    Parameters
    ----------
    time : array-like of shape (n_rows,)
        The time of the event or of censoring.
    cause : array-like of shape (n_rows,)
        Labels of any type.
    censored : label or list of labels, default=0
        The labels that `cause` has in censored rows. None denotes a missing value.
    start : array-like of shape (n_rows,), optional
        As for `right_censored`.

    Returns
    -------
    ndarray
        For `FineGray` and `CauseSpecific`: the fields of `right_censored`, and ``cause``.

    Examples
    --------
    >>> fcr.competing_risks([3, 5, 8], ["relapse", "alive", "death"], censored="alive")["event"]
    array([ True, False,  True])
    """
    index = check_aligned(time=time, cause=cause, start=start)
    labels, is_event = read_causes(cause, censored)
    times = read_finite(time, "time")
    check_length("cause", len(labels), len(times), "time")
    y = build_structured_array(**read_right_censored(times, is_event, start), cause=labels)
    return attach_index(y, index)
