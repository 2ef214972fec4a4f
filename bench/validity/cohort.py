"""A simulated cohort with its latent times, and the sample that a study observes of it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

import fastcensreg as fcr

STUDY_END = 5.0
EVENT_CAUSE = 1
COMPETING_CAUSE = 2


class Sample(NamedTuple):
    """The arguments of `fit`. `row_arguments` holds any of weights, groups and strata."""

    X: pd.DataFrame
    y: np.ndarray
    row_arguments: dict[str, np.ndarray]


@dataclass(frozen=True)
class Cohort:
    """The full, unweighted cohort. Every array has one value per row.

    A row's cumulative hazard is exp(log_hazard) (t / STUDY_END)^shape, and its event occurs when
    that reaches `error`. The sample consists of the rows with a positive weight. `folds` assigns
    each independent unit to a fold for `validate`.
    """

    X: pd.DataFrame
    log_hazard: np.ndarray
    shape: np.ndarray
    error: np.ndarray
    censoring_time: np.ndarray
    folds: np.ndarray
    entry_time: np.ndarray | None = None
    competing_time: np.ndarray | None = None
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    strata: np.ndarray | None = None
    is_rounded_up: bool = False

    def __len__(self) -> int:
        return len(self.error)

    def select_rows(self, rows: np.ndarray) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: x[rows] for name, x in values.items() if isinstance(x, np.ndarray)}
        return replace(self, X=self.X.iloc[rows].reset_index(drop=True), **arrays)

    def invert_cumulative_hazard(self, cumulative_hazard: np.ndarray) -> np.ndarray:
        return STUDY_END * (cumulative_hazard / np.exp(self.log_hazard)) ** (1 / self.shape)

    @cached_property
    def event_time(self) -> np.ndarray:
        """Uncensored and unrounded; infinite if a competing event occurs first."""
        time = self.invert_cumulative_hazard(self.error)
        if self.competing_time is None:
            return time
        return np.where(time <= self.competing_time, time, np.inf)

    @cached_property
    def recorded_event_time(self) -> np.ndarray:
        return np.ceil(self.event_time) if self.is_rounded_up else self.event_time

    @cached_property
    def has_event(self) -> np.ndarray:
        """Whether the event of interest is observed."""
        return self.is_enrolled & (self.recorded_event_time <= self.censoring_time)

    @cached_property
    def has_competing_event(self) -> np.ndarray:
        if self.competing_time is None:
            return np.zeros(len(self), bool)
        return np.isinf(self.event_time) & (self.competing_time <= self.censoring_time)

    @cached_property
    def is_enrolled(self) -> np.ndarray:
        """False for a row that is left-truncated."""
        if self.entry_time is None:
            return np.ones(len(self), bool)
        return self.entry_time < np.minimum(self.event_time, self.censoring_time)

    @cached_property
    def is_sampled(self) -> np.ndarray:
        return self.is_enrolled if self.weights is None else self.is_enrolled & (self.weights > 0)

    def observe_sample(self) -> Sample:
        sampled = self if self.is_sampled.all() else self.select_rows(self.is_sampled)
        optional = {
            "sample_weight": sampled.weights,
            "groups": sampled.groups,
            "strata": sampled.strata,
        }
        row_arguments = {name: x for name, x in optional.items() if x is not None}
        return Sample(sampled.X, sampled._build_outcome(), row_arguments)

    def _build_outcome(self) -> np.ndarray:
        time = np.minimum(self.recorded_event_time, self.censoring_time)
        if self.competing_time is None:
            return fcr.right_censored(time, self.has_event, start=self.entry_time)
        time = np.where(self.has_competing_event, self.competing_time, time)
        cause = np.select(
            [self.has_event, self.has_competing_event], [EVENT_CAUSE, COMPETING_CAUSE]
        )
        return fcr.competing_risks(time, cause, start=self.entry_time)
