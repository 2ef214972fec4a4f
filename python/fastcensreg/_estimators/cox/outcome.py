"""The outcome of a Cox model, as the core takes it."""

import numpy as np

from ..._data.dataset import Dataset
from ..._data.messages import raise_for_rows
from ..._data.outcome import Outcome
from ..._native import Job, core


def build_cox_outcome(
    outcome: Outcome, strata: np.ndarray | None, offset: np.ndarray | None, ties: str, job: Job
) -> core.CoxOutcome:
    """The result holds the sorted times, which all folds and stages share."""
    is_event = outcome.is_exact
    raise_for_rows(
        ~is_event & ((outcome.upper < np.inf) | (outcome.lower == -np.inf)),
        "The Cox model needs right-censored times, but y is left- or interval-censored",
        "BuckleyJamesBAR supports every type of censoring.",
    )
    row_count = len(is_event)
    has_competing_event = outcome.has_competing_event
    if has_competing_event is None:
        has_competing_event = np.zeros(row_count, bool)
    return core.CoxOutcome(
        start=np.full(row_count, -np.inf) if outcome.start is None else outcome.start,
        stop=outcome.lower,
        strata=np.zeros(row_count, np.int32) if strata is None else strata,
        event=is_event,
        has_competing_event=has_competing_event,
        offset=np.zeros(row_count) if offset is None else offset,
        efron=ties == "efron",
        censoring_groups=outcome.censoring_groups,
        job=job,
    )


def build_training_outcome(data: Dataset, ties: str, job: Job) -> core.CoxOutcome:
    """Also require an event of positive weight."""
    outcome = build_cox_outcome(data.outcome, data.strata, data.offset, ties, job)
    weights = data.weights.values
    if not weights @ data.outcome.is_exact:
        raise ValueError(
            f"y has 0 events in {np.count_nonzero(weights)} rows, and a Cox model needs at least "
            "one. Check that the event indicator is true where the event was observed."
        )
    return outcome
