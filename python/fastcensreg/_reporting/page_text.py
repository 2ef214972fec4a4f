"""The sentences above and below a report's table."""

import numpy as np
import pandas as pd

from .._data.dataset import Dataset
from .._data.labels import Label
from .._data.messages import format_items
from .._estimators.fitted_state import FittedState
from .effect_scale import EffectScale
from .page import format_p_statement

_SIGNIFICANCE_LEVEL = 0.05
_MAX_LISTED_CONFOUNDERS = 10
_ADVICE_BY_ASSUMPTION = frozendict(
    {
        "proportional hazards": (
            "A hazard ratio is then an average over follow-up. Pass such a variable as strata, or "
            "split the rows in time."
        ),
        "equal spread": (
            "Heteroscedastic errors bias the time ratios. Fit the groups separately or, for "
            "right-censored times, use a stratified Cox model."
        ),
    }
)
_SUBDISTRIBUTION_ADVICE = (
    "A subdistribution hazard ratio is then an average over follow-up. Pass such a variable as "
    "strata, or use CauseSpecific."
)


def describe_model(state: FittedState, refitted_count: int, coef_count: int) -> str:
    return (
        f"{_get_model_name(state)}: {refitted_count:,} of {coef_count:,} coefficients, refitted "
        "without penalty"
    )


def _get_model_name(state: FittedState) -> str:
    if (cause := state.training.cause) is not None:
        family = "Fine-Gray" if cause.is_subdistribution else "Cause-specific Cox"
        return f"{family} model of the cause {cause.label!r}"
    return "Buckley-James model" if state.curves.risk_sign < 0 else "Cox model"


def describe_data(data: Dataset, scale: EffectScale) -> str:
    row_count, event_count = data.count_rows_and_events()
    events = f"{event_count:,} events"
    if censoring := _describe_censored_events(data, scale):
        events += f" ({censoring})"
    parts = [f"{row_count:,} rows", events]
    if data.outcome.has_competing_event is not None:
        competing_count, _ = data.count_rows_and_events(data.outcome.has_competing_event)
        parts.append(f"{competing_count:,} competing events")
    for name, codes in [("strata", data.strata), ("groups", data.groups)]:
        if codes is not None:
            parts.append(f"{len(np.unique(codes[data.weights.values > 0])):,} {name}")
    if imputed_count := int(data.covariates.missing_counts.sum()):
        parts.append(f"{imputed_count:,} missing values imputed")
    return ", ".join(parts)


def _describe_censored_events(data: Dataset, scale: EffectScale) -> str:
    lower, upper = data.outcome.lower, data.outcome.upper
    is_inexact_event = (lower < upper) & (upper < np.inf)
    # Ratios come from a model of log time, in which a lower bound of 0 is no bound.
    has_lower_bound = lower > (0 if scale.is_ratio else -np.inf)
    parts = []
    for kind, row_mask in [("left", ~has_lower_bound), ("interval", has_lower_bound)]:
        count, _ = data.count_rows_and_events(is_inexact_event & row_mask)
        if count:
            parts.append(f"{count:,} {kind}-censored")
    return ", ".join(parts)


def describe_joint_tests(tests: pd.DataFrame) -> list[str]:
    return [
        f"Joint test of {name}: {format_p_statement(p_value)}, on {df} degrees of freedom."
        for name, df, p_value in zip(tests.index, tests["df"], tests["p_value"], strict=True)
        if df > 1
    ]


def describe_confounders(confounders: dict[Label, list[Label]]) -> list[str]:
    return [
        f"The effect of {label} is also adjusted for these candidates, which predict it: "
        f"{format_items(labels, _MAX_LISTED_CONFOUNDERS)}."
        for label, labels in confounders.items()
    ]


def describe_violation(assumption: str, tests: pd.DataFrame, is_subdistribution: bool) -> list[str]:
    """Return nothing unless the global test (the last row) or a term's test rejects `assumption`.

    The global test has half of the significance level, and the terms share the other half. A single
    term's test is the global one, and has all of it.
    """
    if tests.empty:
        return []
    *term_tests, (_, global_p_value) = tests["p_value"].items()
    level = _SIGNIFICANCE_LEVEL / 2 if len(term_tests) > 1 else _SIGNIFICANCE_LEVEL
    rejected_terms = [
        f"{name} ({format_p_statement(p_value)})"
        for name, p_value in term_tests
        if p_value * len(term_tests) < level
    ]
    is_rejected = bool(rejected_terms) or global_p_value < level
    if not is_rejected:
        return []
    statement = f"FAILED: the test of {assumption}"
    if rejected_terms:
        statement += f" for {', '.join(rejected_terms)}"
    return [
        f"{statement}; overall {format_p_statement(global_p_value)}.",
        _SUBDISTRIBUTION_ADVICE if is_subdistribution else _ADVICE_BY_ASSUMPTION[assumption],
    ]
