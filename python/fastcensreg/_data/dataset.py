"""All the data of one fit."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._native import Job
from .checks.alignment import check_aligned
from .checks.target_leakage import check_target_leakage
from .covariates import Covariates, PreprocessingOptions, read_covariates
from .labels import Label
from .outcome import Cause, Outcome, read_outcome
from .row_labels import read_row_labels
from .vectors import read_finite
from .weights import Weights


class RowParameters(NamedTuple):
    """`groups` and `strata` are int32 codes from 0. An argument that was not given is None."""

    groups: np.ndarray | None
    strata: np.ndarray | None
    strata_levels: list[Label] | None
    offset: np.ndarray | None


@dataclass(frozen=True)
class Dataset:
    """The last four fields are those of `RowParameters`."""

    covariates: Covariates
    outcome: Outcome
    groups: np.ndarray | None
    strata: np.ndarray | None
    strata_levels: list[Label] | None
    offset: np.ndarray | None

    @property
    def weights(self) -> Weights:
        return self.covariates.weights

    def select_cause(self, cause: Cause | None) -> Dataset:
        return replace(self, outcome=self.outcome.select_cause(cause))

    def restrict_rows(self, row_mask: np.ndarray) -> Dataset:
        """Return the same data, with a weight of 0 outside `row_mask`."""
        return replace(self, covariates=self.covariates.restrict_rows(row_mask))

    def count_rows_and_events(self, row_mask: np.ndarray | None = None) -> tuple[int, int]:
        """A frequency weight counts as that many rows, and a positive sampling weight as one."""
        weights = self.weights
        counts = weights.values if weights.is_frequency else weights.values > 0
        if row_mask is not None:
            counts = np.where(row_mask, counts, 0)
        has_event = self.outcome.upper < np.inf
        return round(float(counts.sum())), round(float(counts[has_event].sum()))


def read_dataset(
    X: Any,
    y: np.ndarray,
    job: Job,
    options: PreprocessingOptions,
    covariates: Covariates | None = None,
    sample_weight: ArrayLike | None = None,
    **row_parameters: ArrayLike | None,
) -> Dataset:
    """`covariates` is the result of reading X and `sample_weight`, if a batch shares it."""
    check_aligned(X=X, y=y, sample_weight=sample_weight, **row_parameters)
    covariates = covariates or read_covariates(X, sample_weight, options, job)
    weights = covariates.weights
    outcome = read_outcome(y, covariates.row_count, weights.row_mask, options.allows_causes)
    check_target_leakage(covariates, outcome, job)
    return Dataset(covariates, outcome, *read_row_parameters(weights, **row_parameters))


def read_row_parameters(
    weights: Weights,
    groups: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> RowParameters:
    row_count = len(weights.values)
    group_codes = stratum_codes = strata_levels = offsets = None
    if offset is not None:
        offsets = read_finite(offset, "offset", row_count, weights.row_mask)
    if groups is not None:
        group_codes = read_row_labels(groups, "groups", row_count, weights.row_mask).codes
    if strata is not None:
        categories = read_row_labels(strata, "strata", row_count, weights.row_mask)
        stratum_codes, strata_levels = categories.codes, categories.levels
    return RowParameters(group_codes, stratum_codes, strata_levels, offsets)
