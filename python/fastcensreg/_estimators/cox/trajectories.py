"""Survival curves of subjects whose covariates vary over time."""

import numpy as np
from numpy.typing import ArrayLike

from ..._data.messages import raise_for_rows
from ..._data.outcome_arrays import read_right_censored
from ..._data.row_labels import read_row_labels
from ..._data.times import Times, read_times
from ..._data.vectors import read_finite
from ..curves import Subjects
from ..fitted_state import FittedState
from ..prediction import compute_cumulative_hazards


def compute_trajectory_survival(
    state: FittedState,
    rows: Subjects,
    start: ArrayLike,
    stop: ArrayLike,
    groups: ArrayLike,
    times: ArrayLike,
) -> np.ndarray:
    """Sum each subject's hazard over the intervals of its `rows`. The last one has no end."""
    row_count = len(rows.eta)
    intervals = read_right_censored(
        read_finite(stop, "stop", row_count),
        np.zeros(row_count, bool),
        read_finite(start, "start", row_count),
    )
    subject_indices = _number_subjects(groups, row_count)
    order = np.lexsort((intervals["start"], subject_indices))
    has_next_row = np.append(np.diff(subject_indices[order]) == 0, False)
    starts = intervals["start"][order]
    stops = intervals["time"][order]
    tolerances = state.curves.compute_tolerances(Times(stops, 0))
    is_overlapping = has_next_row & (np.roll(starts, -1) < stops - tolerances)
    raise_for_rows(
        is_overlapping[order.argsort()], "stop is after the start of the same subject's next row"
    )

    query_times = read_times(times, subject_indices.max() + 1)
    row_times = query_times.values
    if len(row_times) > 1:
        row_times = row_times[subject_indices[order]]
    row_times = np.minimum(row_times, np.where(has_next_row, stops, np.inf)[:, None])
    if query_times.rounding_error:  # the dtype determines the tolerance of the step lookup
        row_times = row_times.astype(np.float32)
    sorted_rows = Subjects(rows.eta[order], rows.strata[order], rows.extrapolate)
    hazards = compute_cumulative_hazards(state, sorted_rows, row_times, given=starts)
    first_rows = np.flatnonzero(~np.roll(has_next_row, 1))
    return np.exp(-np.add.reduceat(hazards, first_rows))


def _number_subjects(groups: ArrayLike | None, row_count: int) -> np.ndarray:
    """Return each row's subject, numbered in order of first appearance."""
    if groups is None:
        raise ValueError("groups is None. Pass each row's subject.")
    codes = read_row_labels(groups, "groups", row_count, None).codes
    _, first_rows = np.unique(codes, return_index=True)
    return first_rows.argsort().argsort()[codes]
