"""Wald intervals, and the result types that intervals and tests share."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from .._data.parameters import allow_number

CONFIDENCE_LEVEL = allow_number(0, 1, strict=True)
# In a correlation matrix, smaller relative eigenvalues count as 0.
_RANK_TOLERANCE = 1e-12


class Interval[T](NamedTuple):
    """A point estimate and its confidence limits: scalars, or arrays of one shape."""

    estimate: T
    lower: T
    upper: T


class Estimates(NamedTuple):
    """One value per table row. The field names are the column names of `inference`."""

    coef: np.ndarray
    std_error: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p_value: np.ndarray


class ChiSquareTest(NamedTuple):
    chi_square: float
    df: int
    p_value: float


def compute_normal_critical_value(level: float) -> float:
    """Return the half-width, in standard errors, of a two-sided normal interval."""
    return ndtri((1 + level) / 2)


def compute_t_critical_value(level: float, df: float) -> float:
    """Return the same for Student's t. `df` may be infinite."""
    return stdtrit(df, (1 + level) / 2)


def compute_wald_interval[T: (float, np.ndarray)](
    estimate: T, std_error: T, critical_value: float
) -> Interval[T]:
    half_width = critical_value * std_error
    return Interval(estimate, estimate - half_width, estimate + half_width)


def compute_std_errors(contrasts: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Return sqrt(c' covariance c) for each row c of `contrasts`."""
    variances = ((contrasts @ covariance) * contrasts).sum(axis=1)
    return np.sqrt(variances.clip(0))


def compute_whitening(covariance: np.ndarray, membership: np.ndarray | None = None) -> np.ndarray:
    """Return W such that coef @ W has unit variances, and no correlation within a block.

    `membership` is a mask of coefficients by blocks; by default there is one block. A direction
    of zero variance maps to 0.
    """
    if membership is None:
        membership = np.ones((len(covariance), 1), bool)
    std_errors = np.sqrt(np.diag(covariance).clip(0))
    scales = np.divide(1, std_errors, out=np.zeros_like(std_errors), where=std_errors > 0)
    whitening = np.diag(scales)
    for is_member in membership.T[membership.sum(axis=0) > 1]:
        block = np.ix_(is_member, is_member)
        block_scales = scales[is_member]
        correlation = covariance[block] * np.outer(block_scales, block_scales)
        eigenvalues, eigenvectors = np.linalg.eigh(correlation)
        is_nonzero = eigenvalues > _RANK_TOLERANCE * eigenvalues.max()
        std_devs = np.sqrt(np.where(is_nonzero, eigenvalues, np.inf))
        whitening[block] = block_scales[:, None] * eigenvectors / std_devs
    return whitening


def whiten_contrasts(contrasts: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Return orthonormal combinations of the rows of `contrasts`, as columns: one for each rank."""
    whitening = compute_whitening(contrasts @ covariance @ contrasts.T)
    return contrasts.T @ whitening[:, whitening.any(axis=0)]


def build_unit_contrasts(indices: np.ndarray, coef_count: int) -> np.ndarray:
    """Return the rows at `indices` of an identity matrix."""
    return (indices[:, None] == np.arange(coef_count)).astype(float)
