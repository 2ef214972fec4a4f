"""Links between (start, stop] rows: one row stops where the same subject's next row starts."""

from collections.abc import Iterator

import numpy as np
from pandas.util import hash_array

from .._native import Job
from .dataset import Dataset
from .matrix import get_dense_column

# Without subject identifiers, links are evidence only if there are this many, plus a multiple of
# the control count, and this fraction of the candidate rows.
_MIN_LINK_COUNT = 10
_CONTROL_MULTIPLE = 3
_MIN_LINKED_FRACTION = 0.05
_SAMPLED_COLUMN_COUNT = 20
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# Projections of two rows that differ by less than this fraction of the largest are equal.
_PROJECTION_TOLERANCE = 1e-11


class RowLinks:
    """The possible links from the rows in `can_stop` to those in `can_start`.

    An endpoint is such a row's stop or start. Its cell is a hash of its time and its group.
    """

    def __init__(
        self, data: Dataset, can_stop: np.ndarray, can_start: np.ndarray | None = None
    ) -> None:
        assert data.outcome.start is not None
        self._data = data
        self._start = data.outcome.start
        self._stop = data.outcome.lower
        self._is_included = (data.weights.values > 0) & (self._start < self._stop)
        is_late = self._start > self._start.min(initial=np.inf, where=self._is_included)
        if can_start is not None:
            is_late &= can_start
        self._stop_rows = np.flatnonzero(self._is_included & can_stop)
        self._start_rows = np.flatnonzero(self._is_included & is_late)
        self._rows = np.concatenate([self._stop_rows, self._start_rows])
        self._is_start = np.arange(len(self._rows)) >= len(self._stop_rows)
        times = np.concatenate([self._stop[self._stop_rows], self._start[self._start_rows]])
        self._cells = _hash_values(times)
        if data.groups is not None:
            self._cells = self._refine_cells(self._cells, data.groups)

    def _refine_cells(self, cells: np.ndarray, row_values: np.ndarray) -> np.ndarray:
        return cells * _HASH_MULTIPLIER + _hash_values(row_values[self._rows])

    def find_continued_rows(self) -> np.ndarray:
        """Return rows that the subject's next row follows, or none if links may be coincidences."""
        keys = _sort_endpoints(self._cells, self._is_start)
        linked_cells = keys[1:][(keys[1:] ^ keys[:-1]) == 1] >> 1
        if not linked_cells.size:
            return self._rows[:0]
        if self._are_groups_subjects():
            return self._get_stop_rows(self._cells, linked_cells)
        min_count = max(_MIN_LINK_COUNT, _MIN_LINKED_FRACTION * len(self._stop_rows))
        if len(rows := self._find_rows_at_cut_points()) >= min_count:
            return rows
        for cells in self._generate_refined_cells():
            linked_cells, control_count = _find_pairs(_sort_endpoints(cells, self._is_start))
            threshold = _MIN_LINK_COUNT + _CONTROL_MULTIPLE * control_count
            if len(linked_cells) >= max(threshold, min_count):
                return self._get_stop_rows(cells, linked_cells)
        return self._rows[:0]

    def _get_stop_rows(self, cells: np.ndarray, linked_cells: np.ndarray) -> np.ndarray:
        return self._stop_rows[np.isin(cells[~self._is_start] >> 1, linked_cells)]

    def _are_groups_subjects(self) -> bool:
        """A group whose rows overlap in time is a cluster of several subjects."""
        if (groups := self._data.groups) is None:
            return False
        rows = np.flatnonzero(self._is_included)
        rows = rows[np.lexsort((self._start[rows], groups[rows]))]
        earlier, later = rows[:-1], rows[1:]
        return not (
            (groups[earlier] == groups[later]) & (self._start[later] < self._stop[earlier])
        ).any()

    def _find_rows_at_cut_points(self) -> np.ndarray:
        """Return the censored rows that stop at a time where follow-up was cut.

        Either no row spans that time, or every late start balances a censored stop exactly.
        """
        rows = self._stop_rows[self._data.outcome.is_right_censored[self._stop_rows]]
        late_starts = self._start[self._start_rows]
        rows = rows[np.isin(self._stop[rows], late_starts)]
        stops = self._stop[rows]
        if np.array_equal(np.sort(stops), np.sort(late_starts)):
            return rows
        started_counts = np.sort(self._start[self._is_included]).searchsorted(stops)
        stopped_counts = np.sort(self._stop[self._is_included]).searchsorted(stops, "right")
        return rows[started_counts == stopped_counts]

    def _generate_refined_cells(self) -> Iterator[np.ndarray]:
        """Yield the cells, and then the cells divided by values that a subject's rows may share."""
        yield self._cells
        yield self._refine_cells(self._cells, np.cumsum(self._is_included) // 2)  # adjacent rows
        matrix = self._data.covariates.matrix
        columns = np.linspace(0, matrix.shape[1] - 1, _SAMPLED_COLUMN_COUNT).astype(int)
        for column in np.unique(columns):
            yield self._refine_cells(self._cells, get_dense_column(matrix, column))

    def match_unchanged_rows(self, job: Job) -> tuple[np.ndarray, np.ndarray]:
        """Return the earlier and the later row of each link that changes nothing but the time."""
        data = self._data
        cells = self._cells
        for values in (
            _number_distinct_covariates(data, job),
            data.weights.values,
            data.strata,
            data.offset,
        ):
            if values is not None:
                cells = self._refine_cells(cells, values)
        # The k-th stop of a cell is matched with its k-th start.
        stop_keys = _number_occurrences(cells[~self._is_start])
        start_keys = _number_occurrences(cells[self._is_start])
        _, stop_indices, start_indices = np.intersect1d(
            stop_keys, start_keys, assume_unique=True, return_indices=True
        )
        return self._stop_rows[stop_indices], self._start_rows[start_indices]


def _hash_values(values: np.ndarray) -> np.ndarray:
    return hash_array(values + 0.0)  # the sum turns -0.0 into 0.0


def _sort_endpoints(cells: np.ndarray, is_start: np.ndarray) -> np.ndarray:
    """Return the cells with `is_start` as the lowest bit, so that stops precede starts."""
    return np.sort(cells >> 1 << 1 | is_start)


def _find_pairs(keys: np.ndarray) -> tuple[np.ndarray, int]:
    """Of the cells with two endpoints, return those with a stop and a start, and the others' count.

    That count is the control. If stops and starts are independent, with Poisson means a and b in a
    cell, the two kinds have probabilities in the ratio a b : (a^2 + b^2) / 2, which is at most 1.
    """
    cells = keys >> 1
    edges = np.flatnonzero(np.concatenate([[True], cells[1:] != cells[:-1], [True]]))
    firsts = edges[:-1][np.diff(edges) == 2]
    is_link = keys[firsts] != keys[firsts + 1]
    return cells[firsts[is_link]], int(np.count_nonzero(~is_link))


def _number_occurrences(cells: np.ndarray) -> np.ndarray:
    """Return each cell plus the number of its earlier occurrences."""
    order = np.argsort(cells, stable=True)
    sorted_cells = cells[order]
    keys = cells.copy()
    keys[order] += (np.arange(len(cells)) - sorted_cells.searchsorted(sorted_cells)).astype(
        np.uint64
    )
    return keys


def _number_distinct_covariates(data: Dataset, job: Job) -> np.ndarray:
    """Return equal numbers for equal rows of X, from a random projection."""
    is_included = data.weights.values > 0
    direction = np.random.default_rng(0).standard_normal(len(is_included)) * is_included
    projections = np.where(is_included, data.covariates.design.multiply_row_gram(direction, job), 0)
    order = np.argsort(projections)
    is_greater = np.diff(projections[order]) > _PROJECTION_TOLERANCE * np.abs(projections).max()
    numbers = np.zeros(len(order))
    numbers[order[1:]] = np.cumsum(is_greater)
    return numbers
