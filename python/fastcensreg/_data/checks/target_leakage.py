"""Columns of X that are the outcome's time or event indicator, under any coding."""

import numpy as np

from ..._native import Job, core
from ..covariates import Covariates
from ..matrix import get_dense_column
from ..messages import format_column
from ..outcome import Outcome
from ..terms import CategoricalTerm, Term

# A column with more values than this may be a valid covariate, and gets only a warning.
_MAX_STATUS_COUNT = 5
_ERROR_ADVICE = "Drop the outcome's columns from X."


def check_target_leakage(covariates: Covariates, outcome: Outcome, job: Job) -> None:
    is_exact = outcome.is_exact
    _check_times(covariates, outcome.lower, job, outcome.start)
    _check_flags(covariates, is_exact, "event", job)
    if (outcome.upper[~is_exact] < np.inf).any():
        is_left_censored = outcome.lower == -np.inf
        _check_times(covariates, outcome.upper, job)
        _check_times(covariates, np.where(is_left_censored, outcome.upper, outcome.lower), job)
        _check_flags(covariates, is_left_censored, "censoring", job)
        _check_flags(covariates, outcome.upper == np.inf, "censoring", job)


def _check_times(
    covariates: Covariates, times: np.ndarray, job: Job, start: np.ndarray | None = None
) -> None:
    design, weights = covariates.design, covariates.weights.values
    columns = core.find_time_leakage(design, times, weights, job)
    if columns and start is not None:
        # A function of the start time, such as the period of a person-period row, is known then.
        columns = sorted(set(columns) - set(core.find_time_leakage(design, start, weights, job)))
    if columns:
        [term] = covariates.terms.get_terms(columns[:1])
        raise ValueError(f"{_describe_leak(term, 'time')} {_ERROR_ADVICE}")


def _check_flags(covariates: Covariates, flags: np.ndarray, field_name: str, job: Job) -> None:
    weights = covariates.weights.values
    for column in core.find_event_leakage(covariates.design, flags, weights, job):
        [term] = covariates.terms.get_terms([column])
        if isinstance(term, CategoricalTerm):
            value_count = len(term.levels)
        else:
            value_count = len(np.unique(get_dense_column(covariates.matrix, column)[weights > 0]))
        if value_count <= _MAX_STATUS_COUNT:
            raise ValueError(f"{_describe_leak(term, field_name)} {_ERROR_ADVICE}")
        job.warn(
            f"{format_column(term.label)} determines y's {field_name} in every row. Drop it, "
            "unless it was known at the start of follow-up."
        )


def _describe_leak(term: Term, field_name: str) -> str:
    return (
        f"{format_column(term.label)} leaks the outcome: it matches y's {field_name} in every row."
    )
