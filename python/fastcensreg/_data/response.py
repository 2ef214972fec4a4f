"""The outcome as bounds on the response of a linear model."""

from typing import NamedTuple

import numpy as np

from .._native import Job
from .checks.response import check_response_varies
from .dataset import Dataset
from .messages import raise_for_rows
from .rounding import Bounds, convert_rounded_times

# The response is winsorised at Tukey's fences if it has enough exact values, with at least this
# kurtosis, and with more than this multiple of the winsorised variance.
_MIN_EXACT_COUNT = 30
_KURTOSIS_THRESHOLD = 8
_VARIANCE_RATIO_THRESHOLD = 2.5
_FENCE_IQR_MULTIPLE = 1.5


class Response(NamedTuple):
    data: Dataset  # with a weight of 0 for a row that has no finite bound
    lower: np.ndarray
    upper: np.ndarray
    rounding: str | None  # the direction in which the times were taken to be rounded
    alternatives: dict[str, Bounds]  # for the other directions that the times allow


def read_response(data: Dataset, log_time: bool, rounding: str | None) -> Response:
    outcome = data.outcome
    if outcome.start is not None:
        raise ValueError("BuckleyJamesBAR does not support start times in y. Use a Cox estimator.")
    lower, upper = outcome.lower, outcome.upper
    row_mask = data.weights.values > 0
    if log_time:
        raise_for_rows(
            row_mask & ((upper < 0) | ((lower < 0) & (lower > -np.inf))),
            "The time is negative, and so has no logarithm,",
            "Correct these times, or pass log_time=False to model the response as given.",
        )
    if rounding == "auto" and not log_time:
        rounding = None
    readings = {} if rounding is None else convert_rounded_times(outcome, data.weights, rounding)
    rounding = next(iter(readings), None)
    bounds = Bounds(lower, upper) if rounding is None else readings.pop(rounding)
    if log_time:
        bounds = _take_logarithms(bounds, data)
        readings = {name: _take_logarithms(other, data) for name, other in readings.items()}
    lower, upper = bounds
    check_response_varies(lower[row_mask], upper[row_mask], log_time)
    is_unbounded = (lower == -np.inf) & (upper == np.inf)
    if (row_mask & is_unbounded).any():
        data = data.restrict_rows(~is_unbounded)
    return Response(data, lower, upper, rounding, readings)


def _take_logarithms(bounds: Bounds, data: Dataset) -> Bounds:
    lower, upper = bounds
    if not upper.min() > 0:  # an event at 0 is left-censored at the first positive time
        times = np.array([data.outcome.lower, data.outcome.upper])[:, data.weights.values > 0]
        upper = np.where(upper > 0, upper, times[times > 0].min(initial=np.inf))
    with np.errstate(divide="ignore"):
        return Bounds(np.log(np.maximum(lower, 0)), np.log(upper))


def winsorize_response(response: Response, job: Job) -> Response:
    """Clip a response with Cauchy-like tails, under which least squares is inconsistent."""
    counts = response.data.weights.row_counts
    is_exact = (response.lower == response.upper) & (counts > 0)
    limits = _find_winsorizing_limits(response.lower[is_exact], counts[is_exact])
    if limits is None:
        return response
    low, high = limits
    job.warn(
        f"The response has very heavy tails, so it was winsorised to the range from {low:.3g} to "
        f"{high:.3g} (as logarithms, if log_time=True). criterion='ebic' leaves it unchanged."
    )

    def clip_finite(bounds: np.ndarray) -> np.ndarray:
        return np.where(np.isinf(bounds), bounds, bounds.clip(low, high))

    return response._replace(
        lower=clip_finite(response.lower),
        upper=clip_finite(response.upper),
        alternatives={
            name: Bounds(*map(clip_finite, bounds))
            for name, bounds in response.alternatives.items()
        },
    )


def _compute_squared_deviations(values: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return np.square(values - probabilities @ values)


def _find_winsorizing_limits(values: np.ndarray, counts: np.ndarray) -> tuple[float, float] | None:
    if counts.sum() < _MIN_EXACT_COUNT:
        return None
    probabilities = counts / counts.sum()
    squares = _compute_squared_deviations(values, probabilities)
    variance = probabilities @ squares
    if probabilities @ np.square(squares) < _KURTOSIS_THRESHOLD * variance**2:
        return None
    lower_quartile, upper_quartile = np.quantile(
        values, [0.25, 0.75], weights=counts, method="inverted_cdf"
    )
    margin = _FENCE_IQR_MULTIPLE * (upper_quartile - lower_quartile)
    limits = lower_quartile - margin, upper_quartile + margin
    clipped_squares = _compute_squared_deviations(values.clip(*limits), probabilities)
    if 0 < _VARIANCE_RATIO_THRESHOLD * (probabilities @ clipped_squares) < variance:
        return limits
    return None
