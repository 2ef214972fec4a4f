"""Inference on the mean of Z ~ N(mean, 1), for a z ≥ 0 that is reported only if |Z| > threshold."""

import numpy as np
from scipy.special import log_ndtr, ndtri

from .wald import compute_normal_critical_value

_BISECTION_COUNT = 30


def convert_to_z(p_value: float | np.ndarray) -> np.ndarray:
    """Return the finite |z| that has this two-sided p-value."""
    return -ndtri(np.maximum(p_value / 2, np.finfo(float).tiny))


def compute_conditional_p_values(z: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Return P(|Z| > z) / P(|Z| > threshold), for a mean of 0."""
    return np.exp(log_ndtr(-z) - log_ndtr(-thresholds))


def compute_conditional_lower_limits(
    z: np.ndarray, thresholds: np.ndarray, level: float
) -> np.ndarray:
    """Return the mean at which P(Z > z) / P(|Z| > threshold) = (1 - level) / 2.

    With c the normal critical value, it lies between -c and the unconditional limit z - c.
    """
    log_tail = np.log((1 - level) / 2)
    limits = z - compute_normal_critical_value(level)
    steps = z
    for _ in range(_BISECTION_COUNT):
        steps = steps / 2
        means = limits - steps
        log_selection = np.logaddexp(log_ndtr(means - thresholds), log_ndtr(-means - thresholds))
        limits = np.where(log_ndtr(means - z) - log_selection >= log_tail, means, limits)
    return limits
