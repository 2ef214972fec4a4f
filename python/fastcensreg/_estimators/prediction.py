"""Risk scores, curves, quantiles and restricted means of new rows.

The core takes times as a matrix, with one row for each subject or one row for all.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.checks.alignment import check_aligned
from .._data.labels import Label
from .._data.messages import format_items, raise_for_rows
from .._data.parameters import allow_none_or, allow_options
from .._data.row_labels import read_fitted_labels
from .._data.times import Times, read_quantile_levels, read_row_times, read_times
from .._data.vectors import check_length
from .._native import Job
from .curves import Subjects
from .fitted_state import FittedState
from .row_arguments import check_row_arguments

EXTRAPOLATE = allow_none_or(allow_options("hazard", "level"))


def compute_risk_scores(state: FittedState, X: Any, offset: ArrayLike | None) -> np.ndarray:
    check_row_arguments(state, {"offset": offset})
    check_aligned(X=X, offset=offset)
    return state.curves.risk_sign * state.linear.compute_eta(X, offset)


def read_subjects(
    state: FittedState,
    X: Any,
    strata: ArrayLike | None,
    offset: ArrayLike | None,
    extrapolate: str | None,
    **aligned_arguments: ArrayLike | None,
) -> Subjects:
    """`aligned_arguments` are only checked for an index that matches that of X."""
    check_row_arguments(state, {"strata": strata, "offset": offset}, is_for_curves=True)
    _check_extrapolate(state, extrapolate)
    check_aligned(X=X, strata=strata, offset=offset, **aligned_arguments)
    eta = state.linear.compute_eta(X, offset) + state.curves.intercept
    return Subjects(eta, _read_stratum_codes(strata, state.curves.strata, len(eta)), extrapolate)


def check_incidence_extrapolation(extrapolate: str | None) -> None:
    if extrapolate == "hazard":
        raise ValueError(
            "extrapolate='hazard' is undefined for a cumulative incidence. Pass "
            "extrapolate='level'."
        )


def _check_extrapolate(state: FittedState, extrapolate: str | None) -> None:
    EXTRAPOLATE.check("extrapolate", extrapolate)
    if extrapolate == "hazard" and not state.curves.can_extrapolate_hazard:
        raise ValueError(
            "extrapolate='hazard' needs the tail hazard, which this model's file (format version "
            "1) did not store. Call fit again, or pass extrapolate='level'."
        )
    if state.is_subdistribution:
        check_incidence_extrapolation(extrapolate)


def _read_stratum_codes(strata: Any, levels: list[Label] | None, row_count: int) -> np.ndarray:
    if levels is None:
        if strata is not None:
            raise ValueError("strata was given, but the model was fitted without strata.")
        return np.zeros(row_count, np.int32)
    if np.isscalar(strata):
        strata = [strata] * row_count
    categories = read_fitted_labels(strata, "strata", levels)
    check_length("strata", len(categories.codes), row_count)
    raise_for_rows(
        categories.codes >= len(levels),
        f"strata contains {format_items(categories.new_levels)}, not seen in fit,",
        f"Only {format_items(levels)} have a baseline hazard.",
    )
    return categories.codes


def convert_query_times(state: FittedState, subjects: Subjects, times: Times) -> np.ndarray:
    """Check the times against follow-up, and add their tolerance for the core's step lookup."""
    values = times.values
    tolerances = state.curves.compute_tolerances(times)
    if subjects.extrapolate is None and len(subjects.strata):
        follow_up_ends = state.curves.follow_up_end[subjects.strata]
        if values.max(initial=-np.inf) > follow_up_ends.min():
            _check_follow_up(state, subjects, values, tolerances)
    return values + tolerances


def _check_follow_up(
    state: FittedState, subjects: Subjects, times: np.ndarray, tolerances: np.ndarray
) -> None:
    follow_up_ends = state.curves.follow_up_end[subjects.strata]
    # Times that all subjects share need only be compared with the shortest follow-up.
    rows = follow_up_ends.argmin(keepdims=True) if len(times) == 1 else np.arange(len(times))
    is_late = times - tolerances > follow_up_ends[rows, None]
    if not is_late.any():
        return

    index = is_late.any(axis=1).argmax()
    row = rows[index]
    message = f"The time {times[index, is_late[index]].min():.7g}"
    if len(times) > 1:
        message += f" in row {row} (0-based)"
    message += f" is after the end of follow-up, which is {follow_up_ends[row]:.7g}"
    if state.curves.strata:
        message += f" in stratum {state.curves.strata[subjects.strata[row]]!r}"
    message += ". Pass earlier times, or "
    if state.training.cause is None:
        message += "extrapolate='hazard' to continue the tail hazard, or "
    raise ValueError(f"{message}extrapolate='level' to hold the curve constant.")


def read_landmark_times(
    state: FittedState, subjects: Subjects, given: ArrayLike | None
) -> np.ndarray:
    """Return the times on which predictions are conditioned, as one column."""
    if given is None:
        return np.array([[-np.inf]])
    times = read_row_times(given, "given", len(subjects.eta))
    return times.values + state.curves.compute_tolerances(times)


def compute_cumulative_hazards(
    state: FittedState, subjects: Subjects, times: ArrayLike, given: ArrayLike | None = None
) -> np.ndarray:
    query_times = convert_query_times(state, subjects, read_times(times, len(subjects.eta)))
    landmark_times = read_landmark_times(state, subjects, given)
    return state.curves.native.compute_conditional_hazards(
        subjects.to_native(), query_times, landmark_times, Job()
    )


def compute_quantiles(
    state: FittedState, subjects: Subjects, q: ArrayLike, given: ArrayLike | None
) -> np.ndarray:
    levels = read_quantile_levels(q)
    landmark_times = read_landmark_times(state, subjects, given)
    quantiles = state.curves.native.compute_quantiles(
        subjects.to_native(), levels, landmark_times, Job()
    )
    return quantiles if np.ndim(q) else quantiles[:, 0]


def compute_restricted_means(
    state: FittedState, subjects: Subjects, horizon: ArrayLike, given: ArrayLike | None
) -> np.ndarray:
    horizons = read_row_times(horizon, "horizon", len(subjects.eta))
    query_times = convert_query_times(state, subjects, horizons)
    landmark_times = np.minimum(read_landmark_times(state, subjects, given), query_times)
    means = state.curves.native.compute_restricted_means(
        subjects.to_native(), landmark_times, query_times, Job()
    )
    # The tolerances must not move a mean outside [given, horizon].
    lower, upper = landmark_times[:, 0], horizons.values[:, 0]
    return means.clip(lower, upper)
