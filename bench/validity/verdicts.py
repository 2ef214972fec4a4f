"""Estimates with their Monte Carlo errors, and the comparison with a cell's limits."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtrit

# The probability that an assessment fails if the true value equals a limit. It is about 0.01% for
# 100 replicates of a true rate of 5% and a limit of 8%.
SIGNIFICANCE_LEVEL = 0.01


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "FAIL"
    ERROR = "error"


class Estimate(NamedTuple):
    """`lower` and `upper` are one-sided confidence bounds at `SIGNIFICANCE_LEVEL`."""

    value: float
    std_error: float
    lower: float
    upper: float


class Raised(NamedTuple):
    """An exception in one replicate. A rejection is a ValueError that the library raised."""

    message: str
    is_rejection: bool


class Rule(NamedTuple):
    """`estimate` takes each replicate's observations, and its value must lie within the limits."""

    estimate: Callable[[Sequence[np.ndarray]], Estimate]
    lower_limit: float = -np.inf
    upper_limit: float = np.inf
    min_replicate_count: int = 2


class Assessment(NamedTuple):
    """`is_outside_limits` refers to the estimate, with no allowance for Monte Carlo error."""

    verdict: Verdict
    estimate: Estimate | None = None
    note: str = ""
    is_outside_limits: bool = False


def estimate_rate(replicates: Sequence[np.ndarray]) -> Estimate:
    """The pooled rate of 0/1 observations, with Clopper-Pearson bounds.

    Observations of one replicate are correlated, so the bounds use the effective sample size that
    matches the variance between replicates.
    """
    sizes = np.array([len(values) for values in replicates])
    counts = np.array([values.sum() for values in replicates])
    rate = counts.sum() / sizes.sum()
    variance = np.sum((counts - rate * sizes) ** 2) / sizes.sum() ** 2
    size = len(replicates)
    if variance > 0:
        size = min(rate * (1 - rate) / variance, sizes.sum())
    count = rate * size
    lower = betaincinv(count, size - count + 1, SIGNIFICANCE_LEVEL) if rate > 0 else 0
    upper = betaincinv(count + 1, size - count, 1 - SIGNIFICANCE_LEVEL) if rate < 1 else 1
    return Estimate(rate, np.sqrt(rate * (1 - rate) / size), lower, upper)


def estimate_mean(replicates: Sequence[np.ndarray]) -> Estimate:
    values = np.concatenate(replicates)
    return _add_t_bounds(values.mean(), values.std(ddof=1) / np.sqrt(len(values)), len(values))


def estimate_standardized_mean(replicates: Sequence[np.ndarray]) -> Estimate:
    """The mean over the standard deviation, which for estimation errors is the standard error."""
    values = np.concatenate(replicates)
    ratio = values.mean() / values.std(ddof=1)
    return _add_t_bounds(ratio, np.sqrt((1 + ratio**2 / 2) / len(values)), len(values))


def _add_t_bounds(value: float, std_error: float, size: int) -> Estimate:
    margin = stdtrit(size - 1, 1 - SIGNIFICANCE_LEVEL) * std_error
    return Estimate(value, std_error, value - margin, value + margin)


def assess_cell(rule: Rule, outcomes: Sequence[np.ndarray | Raised]) -> Assessment:
    """If only some replicates were rejected, the others must still meet the limits."""
    exceptions = [outcome for outcome in outcomes if isinstance(outcome, Raised)]
    if crashes := [exception for exception in exceptions if not exception.is_rejection]:
        return Assessment(Verdict.FAIL, note=_describe_exceptions(crashes, len(outcomes)))
    replicates = [outcome for outcome in outcomes if not isinstance(outcome, Raised)]
    if count := sum(not np.isfinite(values).all() for values in replicates):
        return Assessment(Verdict.FAIL, note=f"NaN or infinite in {count} of {len(outcomes)}")
    assessment = _compare_with_limits(rule, [values for values in replicates if values.size])
    has_failing_estimate = assessment.verdict is Verdict.FAIL and assessment.is_outside_limits
    if exceptions and not has_failing_estimate:
        note = _describe_exceptions(exceptions, len(outcomes))
        return Assessment(Verdict.ERROR, assessment.estimate, note)
    return assessment


def _compare_with_limits(rule: Rule, replicates: Sequence[np.ndarray]) -> Assessment:
    if len(replicates) < rule.min_replicate_count:
        return Assessment(Verdict.FAIL, note=f"only {len(replicates)} replicates have a value")
    if not replicates:
        return Assessment(Verdict.PASS, note="no observations")
    estimate = rule.estimate(replicates)
    # The comparisons are false for NaN.
    if not (estimate.lower <= rule.upper_limit and estimate.upper >= rule.lower_limit):
        return Assessment(Verdict.FAIL, estimate, is_outside_limits=True)
    if rule.lower_limit <= estimate.value <= rule.upper_limit:
        return Assessment(Verdict.PASS, estimate)
    return Assessment(
        Verdict.PASS, estimate, "within Monte Carlo error of the limit", is_outside_limits=True
    )


def _describe_exceptions(exceptions: Sequence[Raised], replicate_count: int) -> str:
    [(message, _)] = Counter(exception.message for exception in exceptions).most_common(1)
    return f"in {len(exceptions)} of {replicate_count}: {message}"
