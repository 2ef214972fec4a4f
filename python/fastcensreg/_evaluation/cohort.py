"""The observed data of an evaluation, and the times at which they identify a risk."""

import numpy as np
from numpy.typing import ArrayLike

from .._data.censoring import (
    MIN_GROUP_SIZE,
    Censoring,
    CensoringGroups,
    count_subjects,
    find_censoring_groups,
    group_split_rows,
    link_split_rows,
)
from .._data.dataset import Dataset
from .._data.messages import format_items
from .._data.row_links import RowLinks
from .._data.vectors import read_finite
from .._native import Job

# A censoring group is large enough to expect this many rows at risk at the last time. So it has
# none by chance with a probability below 1%, and excluding such groups causes no selection bias.
_MIN_AT_RISK_COUNT = 5
# A neighbour is followed far longer if, at its rate, a depleted group would have this many.
_MAX_NEIGHBOUR_AT_RISK_COUNT = 25


class Cohort:
    """The rows to evaluate, and the model of their censoring."""

    def __init__(self, data: Dataset, censoring: Censoring, job: Job) -> None:
        if data.groups is None:
            data.weights.check_unambiguous("a confidence interval")
        self._ipcw_error = _find_ipcw_error(data)
        has_competing_risks = len(data.outcome.cause_labels or ()) > 1
        if has_competing_risks and not self.supports_ipcw:
            data = group_split_rows(link_split_rows(data, job))
        self.data = data
        # Under competing risks, the calibration slope has censoring weights too.
        self._censoring = censoring if self.supports_ipcw or has_competing_risks else "marginal"

    @property
    def supports_ipcw(self) -> bool:
        """Whether inverse probability of censoring weights are defined for these rows."""
        return self._ipcw_error is None

    def read_times(self, times: ArrayLike | None) -> np.ndarray:
        """Validate the evaluation times, and return the distinct ones in ascending order."""
        if times is None:
            return np.empty(0)
        times = np.unique(read_finite(np.ravel(times), "times"))
        if not times.size:
            return times
        if not self.supports_ipcw:
            raise ValueError(
                f"times needs one right-censored row per subject, but {self._ipcw_error}"
            )
        is_included = self.data.weights.values > 0
        first_event = self.data.outcome.upper[is_included].min()
        follow_up_end = self.data.outcome.lower[is_included].max()
        if times[0] < first_event or self._subtract_tolerance(times[-1]) > follow_up_end:
            raise ValueError(
                f"times must lie from the first event, at {first_event:.7g}, to the end of "
                f"follow-up, at {follow_up_end:.7g}, but contains {format_items(times)}."
            )
        return times

    def _subtract_tolerance(self, time: float) -> float:
        relative_tolerance, absolute_tolerance = self.data.outcome.tolerance
        return time - relative_tolerance * abs(time) - absolute_tolerance

    def find_censoring_groups(
        self, rows: np.ndarray, times: np.ndarray, job: Job
    ) -> CensoringGroups:
        """Return every row's group, from a model of the held-out `rows`."""
        data = self.data.restrict_rows(
            np.bincount(rows, minlength=len(self.data.weights.values)) > 0
        )
        if not times.size:
            return find_censoring_groups([data], self._censoring, job)[0]
        is_at_risk = data.outcome.lower >= self._subtract_tolerance(times[-1])
        if data.outcome.start is not None:
            is_at_risk &= data.outcome.start < times[-1]
        counts = count_subjects(data)
        at_risk_fraction = max(counts @ is_at_risk, 1) / counts.sum()
        min_size = max(MIN_GROUP_SIZE, _MIN_AT_RISK_COUNT / at_risk_fraction)
        [groups] = find_censoring_groups([data], self._censoring, job, min_size)
        if self._censoring == "auto":
            return _merge_depleted_groups(groups, counts, is_at_risk)
        return groups


def _merge_depleted_groups(
    censoring: CensoringGroups, counts: np.ndarray, is_at_risk: np.ndarray
) -> CensoringGroups:
    """Merge each risk group that has few rows at risk into the next less censored one.

    It stays separate if that neighbour is followed far longer, since it can't stand in for it.
    """
    strata, groups = censoring
    stratum_count = strata.max() + 1

    def sum_by_stratum(row_mask: np.ndarray) -> np.ndarray:
        return np.bincount(strata, counts * row_mask, stratum_count)

    for group in range(groups.max(), 0, -1):
        is_member = groups == group
        is_neighbour = groups == group - 1
        at_risk_fractions = sum_by_stratum(is_neighbour & is_at_risk) / sum_by_stratum(
            is_neighbour
        ).clip(1)
        is_depleted = sum_by_stratum(is_member & is_at_risk) < _MIN_AT_RISK_COUNT
        is_similar = sum_by_stratum(is_member) * at_risk_fractions < _MAX_NEIGHBOUR_AT_RISK_COUNT
        groups = groups - (is_member & (is_depleted & is_similar)[strata])
    return CensoringGroups(strata, groups)


def _find_ipcw_error(data: Dataset) -> str | None:
    outcome = data.outcome
    has_inexact_event = ~outcome.is_exact & (outcome.upper < np.inf)
    if has_inexact_event.any() or np.isinf(outcome.lower).any():
        return "y is left- or interval-censored. Omit times."
    if outcome.start is None or not any(
        RowLinks(data, can_stop).find_continued_rows().size
        for can_stop in (~outcome.is_exact, outcome.is_exact)
    ):
        return None
    error = "subjects have several rows. Omit times, or pass their rows at a landmark time."
    if data.groups is None:
        error += " If every row is a different subject, pass groups=np.arange(len(y))."
    return error
