"""Warnings about a solution that every family shares."""

import numpy as np

from .._data.messages import format_items
from .._data.terms import TermSet
from .._native import Job, core
lazy from .linear_estimator import LinearEstimator

_MAX_LISTED_COUNT = 10


def warn_non_identifiable(terms: TermSet, columns: core.NonIdentifiable, job: Job) -> list[int]:
    """Warn about, and return, the unpenalised model columns that have no unique finite estimate."""
    aliased = columns.aliased
    divergent = columns.divergent
    if aliased:
        # The indicators of a categorical always sum to 1, but their contrasts are identifiable.
        references = terms.get_reference_columns()
        aliased = sorted({column for column in aliased if references[column] not in aliased})
    if aliased:
        names = format_items(terms.get_names(aliased), _MAX_LISTED_COUNT)
        job.warn(
            f"The unpenalised columns {names} are aliased (linearly dependent), so their "
            "coefficients are not unique. Drop the redundant columns, or set penalty_factor and "
            "alpha above 0."
        )
    if divergent:
        names = format_items(terms.get_names(sorted(divergent)), _MAX_LISTED_COUNT)
        job.warn(
            f"The estimates for {names} may be infinite (monotone likelihood), for example "
            "because a level has no events. Set penalty_factor and alpha above 0, or merge levels."
        )
    return aliased + divergent


def warn_if_empty(estimator: LinearEstimator, job: Job) -> None:
    state = estimator._get_state()
    if not state.linear.coef.indices.size:
        cause = state.training.cause
        subject = "" if cause is None else f" for the cause {cause.label!r}"
        job.warn(f"No variable was selected{subject}: the model is empty, and ignores X.")
    elif estimator.penalty_factor is not None:
        is_candidate = estimator._read_penalties(state.linear.terms.unpack_labels()).is_candidate
        if is_candidate.any() and not np.any(state.linear.compute_effects()[is_candidate]):
            job.warn("No variable was selected: the model has only the forced-in columns.")
