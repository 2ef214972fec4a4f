"""A numbering of the rows by their contents, in which copies of one observation share a number.

Folds assigned by it keep the copies together. They depend on neither the order of the rows nor the
rows of weight 0.
"""

from typing import NamedTuple

import numpy as np

from .._native import Job
from .covariates import Covariates
from .dataset import Dataset

_RELATIVE_TOLERANCE = 1e-12


class RowNumbering(NamedTuple):
    numbers: np.ndarray
    # Whether a row's equals are other observations, as in discrete data, rather than its copies.
    is_coincidental: np.ndarray


def number_distinct_rows(data: Dataset) -> RowNumbering:
    outcome = data.outcome
    weights = data.weights.values
    rows = np.flatnonzero(weights)
    numbering = RowNumbering(np.zeros(len(weights), np.intp), np.zeros(len(weights), bool))
    time_ranks = _compute_dense_ranks(outcome.lower[rows])
    if time_ranks.max() + 1 == len(rows):
        numbering.numbers[rows] = time_ranks
        return numbering

    x_ranks = _compute_dense_ranks(_project_rows(data.covariates, rows, time_ranks))
    sampling_weights = None if data.weights.is_frequency else weights
    vectors = outcome.cause_codes, data.offset, data.strata, outcome.start, sampling_weights
    other_keys = [
        vector[rows] for vector in (outcome.has_competing_event, *vectors) if vector is not None
    ]
    keys = np.array([x_ranks, *other_keys, _compute_dense_ranks(outcome.upper[rows]), time_ranks])
    order = np.lexsort([weights[rows], *keys])
    rows = rows[order]
    is_key_changed = np.ones(keys.shape, bool)
    is_key_changed[:, 1:] = keys[:, order[1:]] != keys[:, order[:-1]]
    is_new_row = is_key_changed.any(axis=0)
    is_coincidental = _find_coincidences(
        row_ranks=is_new_row.cumsum(),
        x_ranks=x_ranks[order],
        outcome_ranks=is_key_changed[1:].any(axis=0).cumsum(),
        counts=data.weights.row_counts[rows],
    )
    numbering.numbers[rows] = (is_new_row | is_coincidental).cumsum() - 1
    numbering.is_coincidental[rows] = is_coincidental
    return numbering


def _find_coincidences(
    row_ranks: np.ndarray, x_ranks: np.ndarray, outcome_ranks: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Select the rows that would be expected to occur by chance.

    If a rows share only a row's X, b only its outcome and d neither, then a b / d are expected to
    share both. A copy of a row with continuous X or a continuous time has a = 0 or b = 0.
    """
    equal_counts = np.bincount(row_ranks, counts)[row_ranks]
    same_x_counts = np.bincount(x_ranks, counts)[x_ranks] - equal_counts
    same_outcome_counts = np.bincount(outcome_ranks, counts)[outcome_ranks] - equal_counts
    other_counts = counts.sum() - equal_counts - same_x_counts - same_outcome_counts
    return same_x_counts * same_outcome_counts > np.maximum(other_counts, 0)


def _compute_dense_ranks(values: np.ndarray) -> np.ndarray:
    """Return consecutive ranks from 0. Values that differ by rounding error are tied."""
    order = np.argsort(values)
    previous = values[order[:-1]]
    is_greater = values[order[1:]] > previous * (1 + np.copysign(_RELATIVE_TOLERANCE, previous))
    ranks = np.zeros(len(values), np.intp)
    ranks[order[1:]] = np.cumsum(is_greater)
    return ranks


def _project_rows(covariates: Covariates, rows: np.ndarray, time_ranks: np.ndarray) -> np.ndarray:
    """Return Z Z' r for the standardised design Z and the centred ranks r, times the row counts.

    That is invariant to the columns' order, sign, origin and scale.
    """
    centered_ranks = np.zeros(covariates.row_count)
    counts = covariates.weights.row_counts[rows]
    shares = counts / counts.sum()
    centered_ranks[rows] = shares * (time_ranks - shares @ time_ranks)
    return covariates.design.multiply_row_gram(centered_ranks, Job())[rows]
