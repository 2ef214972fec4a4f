"""Simulated data with known coefficients."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import sparse

from ._data.parameters import allow_integer, allow_none_or, allow_number, allow_options
from .outcomes import (
    competing_risks,
    doubly_censored,
    interval_censored,
    left_censored,
    right_censored,
)

__all__ = ["make_aft", "make_competing", "make_cox"]

_DEFAULT_AFT_COEF = (1, 0.8, 0, 0, -0.7, 0, 0, 0.6, 0, -0.5)
_CENSORING_KINDS = ("right", "left", "double", "partly_interval", "interval", "current_status")


def make_cox(
    n_samples: int = 200,
    n_features: int = 10,
    *,
    coef: ArrayLike | None = None,
    n_informative: int = 5,
    effect_size: tuple[float, float] = (0.2, 0.6),
    correlation: float = 0.5,
    density: float | None = None,
    censoring: float = 0.35,
    delayed_entry: bool = False,
    random_state: int | np.random.Generator | None = 0,
) -> tuple[Any, np.ndarray, np.ndarray]:
    """Simulate proportional hazards, with exponential event and censoring times.

    Parameters
    ----------
    n_samples, n_features : int
        The shape of X.
    coef : array-like, optional
        The leading true coefficients; the rest are 0. By default they are drawn.
    n_informative : int, default=5
        The number of coefficients to draw, evenly spaced over the columns, with random signs.
    effect_size : (float, float), default=(0.2, 0.6)
        The range of their absolute values.
    correlation : float, default=0.5
        Columns i and j are standard normal with correlation ``correlation ** abs(i - j)``.
    density : float, optional
        If given, X is instead a sparse array of independent ones, at this density.
    censoring : float, default=0.35
        The fraction of rows that are censored.
    delayed_entry : bool, default=False
        Whether each row enters at a uniform fraction, up to 0.9, of its time. That exercises
        (start, stop] rows, but such entry is informative, so fits won't recover `coef`.
    random_state : int or Generator, default=0
        The seed.

    Returns
    -------
    X : ndarray in Fortran order, or sparse array
    y : structured array
    true_coef : ndarray

    Examples
    --------
    >>> X, y, coef = fcr.datasets.make_cox(100, 3, coef=[1, -1])
    >>> X.shape, coef.tolist()
    ((100, 3), [1.0, -1.0, 0.0])
    """
    allow_number(0, 1).check("censoring", censoring)
    allow_none_or(allow_number(0, 1)).check("density", density)
    rng = np.random.default_rng(random_state)
    X = _draw_covariates(n_samples, n_features, correlation, density, rng)
    if coef is None:
        true_coef = _draw_coef(n_features, min(n_informative, n_features), effect_size, rng)
    else:
        true_coef = _pad_coef(coef, n_features)
    log_time = np.log(rng.exponential(size=n_samples)) - X @ true_coef
    log_limit = _shift_limits(np.log(rng.exponential(size=n_samples)), log_time, censoring)
    time = np.exp(np.minimum(log_time, log_limit))
    start = time * rng.uniform(0, 0.9, n_samples) if delayed_entry else None
    return X, right_censored(time, log_time <= log_limit, start), true_coef


def make_competing(
    n_samples: int = 200, n_features: int = 10, **arguments: Any
) -> tuple[Any, np.ndarray, np.ndarray]:
    """Simulate two competing causes: `make_cox`'s event is cause 1, and X has no effect on cause 2.

    Parameters
    ----------
    n_samples, n_features, **arguments
        As for `make_cox`. Half of the rows that it censors end in cause 2; ``censoring`` is 0.6.

    Returns
    -------
    X, y, true_coef
        As for `make_cox`. The coefficients are those of cause 1's hazard.

    Examples
    --------
    >>> set(fcr.datasets.make_competing()[1]["cause"].tolist())
    {0, 1, 2}
    """
    rng = np.random.default_rng(arguments.pop("random_state", 0))
    arguments.setdefault("censoring", 0.6)
    X, y, coef = make_cox(n_samples, n_features, **arguments, random_state=rng)
    cause = np.where(y["event"], 1, 2 * rng.integers(2, size=n_samples))
    start = y["start"] if arguments.get("delayed_entry") else None
    return X, competing_risks(y["time"], cause, start=start), coef


def make_aft(
    n_samples: int = 200,
    n_features: int = 10,
    *,
    coef: ArrayLike | None = None,
    correlation: float = 0.5,
    errors: str = "normal",
    kind: str = "right",
    censoring: float = 0.3,
    heteroscedasticity: float = 0.0,
    dependence: float = 0.0,
    random_state: int | np.random.Generator | None = 0,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Simulate an accelerated failure time model: log T = X @ coef + error.

    Parameters
    ----------
    n_samples, n_features : int
        The shape of X.
    coef : array-like, optional
        The leading true coefficients; the rest are 0. The default is
        (1, 0.8, 0, 0, -0.7, 0, 0, 0.6, 0, -0.5), as far as there are columns.
    correlation : float, default=0.5
        Columns i and j are standard normal with correlation ``correlation ** abs(i - j)``.
    errors : {"normal", "extreme_value", "logistic"}, default="normal"
        The errors' distribution, with mean 0 and variance 1.
    kind : str, default="right"
        ``"right"``, ``"left"`` or ``"double"``: censoring limits are normal on the log scale,
        with the standard deviation of log T. ``"current_status"``: one such visit per row.
        ``"interval"``: the time lies between two of four such visits, or outside them all.
        ``"partly_interval"``: likewise for the censored rows, and exact for the others.
    censoring : float, default=0.3
        The fraction of rows that are censored; half on each side for ``"double"``. It is always 1
        for ``"interval"`` and ``"current_status"``.
    heteroscedasticity : float, default=0
        The errors are multiplied by ``exp(heteroscedasticity * X[:, 0])``.
    dependence : float, default=0
        The censoring limits and visits are shifted by ``dependence * X[:, 0]``.
    random_state : int or Generator, default=0
        The seed.

    Returns
    -------
    X : ndarray in Fortran order
    y : structured array
        Times, not their logarithms.
    true_coef : ndarray

    Examples
    --------
    >>> fcr.datasets.make_aft(kind="current_status")[1].dtype.names
    ('lower', 'upper')
    """
    allow_options("normal", "extreme_value", "logistic").check("errors", errors)
    allow_options(*_CENSORING_KINDS).check("kind", kind)
    allow_number(0, 1).check("censoring", censoring)
    rng = np.random.default_rng(random_state)
    X = _draw_covariates(n_samples, n_features, correlation, None, rng)
    true_coef = _pad_coef(_DEFAULT_AFT_COEF[:n_features] if coef is None else coef, n_features)
    noise = _draw_errors(errors, n_samples, rng)
    log_scales = heteroscedasticity * X[:, 0]
    scaled_noise = noise * np.exp(log_scales)
    log_time = X @ true_coef + scaled_noise
    log_visits = log_time.std() * rng.standard_normal((4, n_samples)) + dependence * X[:, 0]
    if kind in ("right", "left", "double"):
        return X, _censor_at_limits(log_time, log_visits[0], kind, censoring), true_coef
    return X, _censor_between_visits(log_time, log_visits, kind, censoring, rng), true_coef


def _draw_covariates(
    row_count: int,
    column_count: int,
    correlation: float,
    density: float | None,
    rng: np.random.Generator,
) -> np.ndarray | sparse.csc_array:
    allow_integer(1).check("n_samples", row_count)
    allow_integer(1).check("n_features", column_count)
    allow_number(-1, 1).check("correlation", correlation)
    if density is not None:
        nonzero_count = round(density * row_count * column_count)
        cells = rng.choice(row_count * column_count, nonzero_count, replace=False)
        coordinates = tuple(index.astype(np.int32) for index in np.divmod(cells, column_count))
        return sparse.csc_array((np.ones(nonzero_count), coordinates), (row_count, column_count))
    # A stationary AR(1) process over the columns.
    columns = rng.standard_normal((column_count, row_count))
    columns[1:] *= np.sqrt(1 - correlation**2)
    for j in range(1, column_count):
        columns[j] += correlation * columns[j - 1]
    return columns.T


def _draw_coef(
    column_count: int,
    nonzero_count: int,
    effect_size: tuple[float, float],
    rng: np.random.Generator,
) -> np.ndarray:
    coef = np.zeros(column_count)
    columns = np.linspace(0, column_count, nonzero_count, endpoint=False).astype(int)
    coef[columns] = rng.uniform(*effect_size, nonzero_count) * rng.choice([-1, 1], nonzero_count)
    return coef


def _pad_coef(coef: ArrayLike, column_count: int) -> np.ndarray:
    leading = np.asarray(coef, dtype=np.float64)
    if len(leading) > column_count:
        raise ValueError(f"coef has {len(leading)} values, but n_features is {column_count}.")
    return np.pad(leading, (0, column_count - len(leading)))


def _draw_errors(distribution: str, row_count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw errors with mean 0 and variance 1."""
    if distribution == "normal":
        return rng.standard_normal(row_count)
    if distribution == "logistic":
        return rng.logistic(scale=np.sqrt(3) / np.pi, size=row_count)
    return (np.euler_gamma - rng.gumbel(size=row_count)) * np.sqrt(6) / np.pi


def _shift_limits(limits: np.ndarray, values: np.ndarray, fraction: float) -> np.ndarray:
    """Add the constant to `limits` at which `fraction` of `values` exceed them."""
    if not fraction:
        return np.full_like(limits, np.inf)
    shift = np.quantile(values - limits, 1 - fraction)
    return limits + shift


def _censor_at_limits(
    log_time: np.ndarray, log_limits: np.ndarray, kind: str, fraction: float
) -> np.ndarray:
    left_fraction = {"right": 0, "left": fraction, "double": fraction / 2}[kind]
    upper_limits = _shift_limits(log_limits, log_time, fraction - left_fraction)
    lower_limits = -_shift_limits(-log_limits, -log_time, left_fraction)
    time = np.exp(np.clip(log_time, lower_limits, upper_limits))
    if kind == "right":
        return right_censored(time, log_time <= upper_limits)
    if kind == "left":
        return left_censored(time, log_time >= lower_limits)
    return doubly_censored(time, log_time < lower_limits, log_time > upper_limits)


def _censor_between_visits(
    log_time: np.ndarray,
    log_visits: np.ndarray,
    kind: str,
    fraction: float,
    rng: np.random.Generator,
) -> np.ndarray:
    if kind == "current_status":
        log_visits = log_visits[:1]
    lower = np.where(log_visits < log_time, log_visits, -np.inf).max(axis=0)
    upper = np.where(log_visits >= log_time, log_visits, np.inf).min(axis=0)
    if kind == "partly_interval":
        is_exact = rng.random(len(log_time)) >= fraction
        lower[is_exact] = upper[is_exact] = log_time[is_exact]
    return interval_censored(np.where(lower > -np.inf, np.exp(lower), -np.inf), np.exp(upper))
