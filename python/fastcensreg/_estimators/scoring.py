"""The inputs of `score` and `log_likelihood`, and the concordance index."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._data.available_covariates import read_available_covariates
from .._data.censoring import apply_censoring_model
from .._data.checks.alignment import check_aligned
from .._data.dataset import Dataset
from .._data.outcome import Outcome, read_outcome
from .._data.read import get_shape
from .._data.row_labels import read_row_labels
from .._data.weights import Weights, read_weights
from .._native import Job, core
from .fitted_state import FittedState
from .row_arguments import check_required_arguments


class ScoringRows(NamedTuple):
    eta: np.ndarray
    outcome: Outcome
    weights: np.ndarray
    strata: np.ndarray  # codes


def read_scoring_rows(
    state: FittedState,
    X: Any,
    y: np.ndarray,
    sample_weight: ArrayLike | None,
    strata: ArrayLike | None,
    offset: ArrayLike | None,
) -> ScoringRows:
    # Here strata only restrict the compared pairs, so every family accepts them.
    state.curves.check_strata_and_offset(None, offset)
    check_required_arguments(state, {"strata": strata, "offset": offset})
    check_aligned(X=X, y=y, sample_weight=sample_weight, strata=strata, offset=offset)
    weights = read_weights(sample_weight, get_shape(X)[0])
    eta = state.linear.compute_eta(X, offset, weights.row_mask)
    cause = state.training.cause
    outcome = read_outcome(y, len(eta), weights.row_mask, cause is not None).select_cause(cause)
    if strata is None:
        codes = np.zeros(len(eta), np.int32)
    else:
        codes = read_row_labels(strata, "strata", len(eta), weights.row_mask).codes
    return ScoringRows(eta, outcome, weights.values, codes)


def add_censoring_groups(
    state: FittedState, X: Any, rows: ScoringRows, weights: Weights, job: Job
) -> ScoringRows:
    """Apply a Fine-Gray model's `censoring` to these rows."""
    assert state.training.cause is not None
    linear = state.linear
    used_sources = linear.predictor.schema.positions
    censoring = state.training.cause.censoring
    covariates = read_available_covariates(X, linear.terms, used_sources, censoring, weights, job)
    data = Dataset(covariates, rows.outcome, None, rows.strata, None, None)
    return rows._replace(outcome=apply_censoring_model(data, job).outcome)


def compute_concordance(state: FittedState, rows: ScoringRows) -> float:
    risk = state.curves.risk_sign * rows.eta
    concordance = core.compute_concordance(
        rows.outcome.to_native(), rows.weights, rows.strata, risk, Job()
    )
    check_comparable_pairs(concordance)
    return concordance


def check_comparable_pairs(concordance: float) -> None:
    """The core returns NaN for a sample with no comparable pair."""
    if np.isnan(concordance):
        raise ValueError(
            "Concordance is undefined: censoring leaves no pair of rows in y whose order is known. "
            "Pass more rows with events, or use fewer folds or strata."
        )
