"""The groups within which Fine-Gray and the accuracy measures estimate the censoring distribution.

See "The censoring model" in docs/validation.md.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._native import Job, core
from .dataset import Dataset
from .labels import Label, normalize_label
from .messages import format_items, format_rows
from .row_links import RowLinks
from .terms import TermSet

type Censoring = str | tuple[Label, ...]  # "auto", "marginal" or columns

# The subjects that a stratum or a risk group needs for a Kaplan-Meier estimate of its own.
MIN_GROUP_SIZE = 20
# Listed columns that give more or smaller groups than this are continuous, or identifiers.
_MAX_LISTED_GROUP_COUNT = 250
_MIN_MEAN_LISTED_GROUP_SIZE = 5


class CensoringGroups(NamedTuple):
    """By row, as int32 codes from 0. Each combination of the two has its own estimate."""

    strata: np.ndarray
    groups: np.ndarray

    def combine_codes(self) -> np.ndarray | None:
        """Return a code for each combination, or None if no stratum is divided."""
        if not self.groups.any():
            return None
        keys = self.strata.astype(np.int64) * (self.groups.max() + 1) + self.groups
        return np.unique_inverse(keys).inverse_indices.astype(np.int32)

    def take_rows(self, rows: np.ndarray) -> CensoringGroups:
        return CensoringGroups(self.strata[rows], self.groups[rows])


def read_censoring(censoring: Any) -> Censoring:
    if isinstance(censoring, str) and censoring in ("auto", "marginal"):
        return censoring
    is_list = isinstance(censoring, Collection) and not isinstance(censoring, str | Mapping)
    if is_list and len(censoring):
        return tuple(map(normalize_label, censoring))
    raise ValueError(
        f"censoring must be 'auto', 'marginal' or a list of columns of X, not {censoring!r}."
    )


def find_listed_sources(columns: tuple[Label, ...], terms: TermSet) -> np.ndarray:
    source_by_label = terms.index_labels(includes_positions=True)
    if unknown_columns := [column for column in columns if column not in source_by_label]:
        raise ValueError(
            f"censoring contains {format_items(unknown_columns)}, but X had no such column in fit."
        )
    return np.array([source_by_label[column] for column in columns])


def find_censoring_groups(
    datasets: Sequence[Dataset], censoring: Censoring, job: Job, min_size: float = MIN_GROUP_SIZE
) -> list[CensoringGroups]:
    """The datasets must share their design, so that "auto" takes one pass over X for all."""
    zeros = np.zeros(datasets[0].covariates.row_count, np.int32)
    if censoring == "marginal":
        return [CensoringGroups(zeros, zeros) for _ in datasets]
    strata = [_pool_small_strata(data, min_size) for data in datasets]
    if isinstance(censoring, tuple):
        groups = [_find_listed_groups(data, censoring) for data in datasets]
    else:
        samples = [
            _build_sample(data, codes, min_size)
            for data, codes in zip(datasets, strata, strict=True)
        ]
        risk_groups = core.find_censoring_groups(datasets[0].covariates.design, samples, job)
        groups = [zeros if codes is None else codes for codes in risk_groups]
    return list(map(CensoringGroups, strata, groups, strict=True))


def count_subjects(data: Dataset) -> np.ndarray:
    """Return the number of independent subjects whose follow-up each row ends."""
    counts = data.weights.row_counts
    next_rows = data.outcome.next_rows
    return counts if next_rows is None else np.where(next_rows < 0, counts, 0)


def _pool_small_strata(data: Dataset, min_size: float) -> np.ndarray:
    """Return 0 for every small stratum, and codes from 1 for the others."""
    if data.strata is None:
        return np.zeros(data.covariates.row_count, np.int32)
    is_large = np.bincount(data.strata, count_subjects(data)) >= min_size
    return np.where(is_large, np.cumsum(is_large, dtype=np.int32), 0)[data.strata]


def _build_sample(data: Dataset, strata: np.ndarray, min_size: float) -> core.CensoringSample:
    outcome = data.outcome
    return core.CensoringSample(
        start=np.full(len(strata), -np.inf) if outcome.start is None else outcome.start,
        stop=outcome.lower,
        strata=strata,
        is_censored=outcome.is_right_censored,
        weights=data.weights.values,
        subject_counts=count_subjects(data),
        min_group_size=min_size,
    )


def _find_listed_groups(data: Dataset, columns: tuple[Label, ...]) -> np.ndarray:
    terms = data.covariates.terms
    is_listed = np.isin(terms.get_sources(), find_listed_sources(columns, terms))
    rows = np.flatnonzero(data.weights.values)
    codes = np.zeros(len(rows), np.int64)
    for column in np.flatnonzero(is_listed).tolist():
        values = data.covariates.get_values([column])[rows, 0]
        value_codes = np.unique_inverse(values).inverse_indices
        codes = np.unique_inverse(codes * len(rows) + value_codes).inverse_indices

    group_count = codes.max() + 1
    subject_count = count_subjects(data).sum()
    if group_count > min(subject_count / _MIN_MEAN_LISTED_GROUP_SIZE, _MAX_LISTED_GROUP_COUNT):
        raise ValueError(
            f"censoring={list(columns)!r} divides {subject_count:,.0f} subjects into "
            f"{group_count:,} groups, too many for a Kaplan-Meier estimate in each. List columns "
            "with fewer distinct values, or pass censoring='auto'."
        )
    groups = np.zeros(data.covariates.row_count, np.int32)
    groups[rows] = codes
    return groups


def link_split_rows(data: Dataset, job: Job) -> Dataset:
    """Set `outcome.next_rows` for a subdistribution, and raise if a subject's covariates change.

    A subject stays in the risk sets after a competing event, when its covariates are unknown.
    Carrying its last values forward would bias the estimates.
    """
    outcome = data.outcome
    if outcome.start is None:
        return data
    links = RowLinks(data, outcome.is_right_censored)
    if not links.find_continued_rows().size:
        return data
    earlier_rows, later_rows = links.match_unchanged_rows(job)
    next_rows = np.full(len(outcome.start), -1)
    next_rows[earlier_rows] = later_rows
    is_first = np.ones(len(next_rows), bool)
    is_first[later_rows] = False
    other_links = RowLinks(data, outcome.is_right_censored & (next_rows < 0), is_first)
    if (rows := other_links.find_continued_rows()).size:
        message = (
            "A subdistribution hazard needs covariates, strata, offsets and weights that are "
            "constant for each subject, since they are unknown after a competing event, but they "
            f"change at the end of {format_rows(np.isin(np.arange(len(next_rows)), rows))}. Pass "
            "one row per subject, at baseline or at a landmark time. CauseSpecific can fit "
            "time-varying covariates."
        )
        if data.groups is None:
            message += " If those rows are different subjects, pass each row's subject as groups=."
        raise ValueError(message)
    return replace(data, outcome=replace(outcome, next_rows=next_rows))


def group_split_rows(data: Dataset) -> Dataset:
    """Without `groups`, make each subject's linked rows one sampling unit."""
    next_rows = data.outcome.next_rows
    if next_rows is None or data.groups is not None:
        return data
    if data.weights.is_frequency and data.weights.values.max() > 1:
        raise ValueError(
            "Subjects have several rows with frequency weights, so the independent units are "
            "unknown. Pass one row per subject, or pass groups=."
        )
    last_rows = np.where(next_rows < 0, np.arange(len(next_rows)), next_rows)
    while (next_rows[last_rows] >= 0).any():
        last_rows = last_rows[last_rows]
    return replace(data, groups=np.unique_inverse(last_rows).inverse_indices.astype(np.int32))


def set_censoring_groups(data: Dataset, groups: CensoringGroups) -> Dataset:
    """Return `data` itself if censoring is estimated within its strata."""
    if (codes := groups.combine_codes()) is None:
        return data
    return replace(data, outcome=replace(data.outcome, censoring_groups=codes))


def apply_censoring_model(data: Dataset, job: Job) -> Dataset:
    """Prepare the rows for a fitted model's likelihood, if their outcome is a subdistribution."""
    cause = data.outcome.cause
    if cause is None or not data.outcome.has_any_competing_event:
        return data
    data = link_split_rows(data, job)
    [groups] = find_censoring_groups([data], cause.censoring, job)
    return set_censoring_groups(data, groups)
