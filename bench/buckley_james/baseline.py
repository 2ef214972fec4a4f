"""Buckley-James broken adaptive ridge (BAR) in NumPy: a speed baseline, and the tests' oracle.

It shares no code with the library.
"""

import math

import numpy as np
from scipy.special import gammaln, log_ndtr

# Tolerances on the step of the fixed-point iteration, in standard errors.
PATH_TOLERANCE = 0.1
FINAL_TOLERANCE = 1e-3


def compute_log_bounds(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower and upper bounds of each row's log time."""
    if "time" in y.dtype.names:
        log_time = np.log(y["time"])
        return log_time, np.where(y["event"], log_time, np.inf)
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(y["lower"], 0)), np.log(y["upper"])


def impute_residuals(lower: np.ndarray, upper: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The conditional mean of each residual given its bounds, under any type of censoring."""
    is_exact = lower == upper
    if (is_exact | (upper == np.inf)).all():
        return _impute_by_kaplan_meier(lower, is_exact, weights)
    if (is_exact | (lower == -np.inf)).all():
        return -_impute_by_kaplan_meier(-upper, is_exact, weights)
    return _impute_by_turnbull(lower, upper, weights)


def _impute_by_kaplan_meier(
    values: np.ndarray, is_exact: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Replace each right-censored value v with E[V | V > v]. The maximum is treated as exact."""
    order = np.lexsort((~is_exact, values))
    sorted_weights = weights[order]
    hazard = sorted_weights * is_exact[order] / _compute_suffix_sums(sorted_weights)
    hazard[-1] = 1
    survival_before = np.append(1, np.cumprod(1 - hazard[:-1]))
    mass = survival_before * hazard
    means = np.empty_like(values)
    means[order] = _compute_suffix_sums(mass * values[order]) / survival_before
    return np.where(is_exact, values, means)


def _compute_suffix_sums(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values[::-1])[::-1]


def find_turnbull_intervals(lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The support point of each innermost interval, and the row × interval containment matrix.

    The support point is the interval's midpoint, or its finite endpoint if it is unbounded.
    """
    # The sort order of equal endpoints makes censoring intervals left-open and right-closed.
    exact_lower_rank, upper_rank, censored_lower_rank = range(3)
    lower_ranks = np.where(lower == upper, exact_lower_rank, censored_lower_rank)
    tie_ranks = np.concatenate([lower_ranks, np.full(len(upper), upper_rank)])
    endpoints = np.concatenate([lower, upper])
    order = np.lexsort((tie_ranks, endpoints))

    # An innermost interval is a lower endpoint that is directly followed by an upper one.
    is_upper = tie_ranks[order] == upper_rank
    indices = np.flatnonzero(~is_upper[:-1] & is_upper[1:])
    left = endpoints[order[indices]]
    right = endpoints[order[indices + 1]]
    support = np.select([np.isinf(left), np.isinf(right)], [right, left], (left + right) / 2)
    lower_indices, upper_indices = np.argsort(order).reshape(2, -1, 1)
    return support, (lower_indices <= indices) & (indices < upper_indices)


def _impute_by_turnbull(lower: np.ndarray, upper: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Conditional means under Turnbull's estimator, by plain EM, for a few hundred rows."""
    support, is_contained = find_turnbull_intervals(lower, upper)
    containment = is_contained.astype(float)
    normalized_weights = weights / weights.sum()
    mass = np.full(len(support), 1 / len(support))
    for _ in range(20_000):
        multiplier = (normalized_weights / (containment @ mass)) @ containment
        mass *= multiplier
        if np.abs(mass * (multiplier - 1)).max() < 1e-10:
            break
    return containment @ (mass * support) / (containment @ mass)


def compute_coordinate_update(linear_term: np.ndarray, alpha: np.ndarray | float) -> np.ndarray:
    """Each coordinate's BAR fixed point with the others held fixed.

    With `linear_term` z, the coefficient minus its gradient, this is the root of b² - zb + alpha
    that is larger in magnitude, or 0 if there is no real root.
    """
    discriminant = linear_term**2 - 4 * alpha
    root = (linear_term + np.copysign(np.sqrt(np.abs(discriminant)), linear_term)) / 2
    return np.where(discriminant > 0, root, 0)


def fit_bar(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The coefficients that minimise the extended BIC along a path, for right-censored `y`."""
    n, p = X.shape
    scale = X.std(axis=0)
    problem = _BarProblem(np.asfortranarray((X - X.mean(axis=0)) / scale), y)
    beta = np.zeros(p)
    alpha = np.square(problem.compute_residuals(0) @ problem.Z / n).max() / 4
    max_size = min(p, n / np.log(n), y["event"].sum() / 3)
    ebic_by_support = {}
    solution_by_support = {}
    while True:
        beta, residual_std_dev = problem.solve_all_columns(beta, alpha, PATH_TOLERANCE)
        support = tuple(np.flatnonzero(beta))
        if support not in ebic_by_support:
            ebic_by_support[support] = problem.compute_ebic(beta)
        solution_by_support[support] = beta, alpha
        best_support = min(ebic_by_support, key=ebic_by_support.get)
        is_too_large = len(support) >= min(max_size, 2 * len(best_support) + 10)
        is_below_noise_level = 8 * n * alpha < residual_std_dev**2
        if is_too_large or is_below_noise_level:
            break
        alpha *= 0.75
    beta, _ = problem.solve_all_columns(*solution_by_support[best_support], FINAL_TOLERANCE)
    return beta / scale


class _BarProblem:
    """Standardised columns `Z` and a right-censored log time."""

    def __init__(self, Z: np.ndarray, y: np.ndarray) -> None:
        self.Z = Z
        self.n = len(Z)
        self.log_time = np.log(y["time"])
        self.event = y["event"]
        self.weights = np.ones(len(Z))

    def compute_residuals(self, fitted: np.ndarray | float) -> np.ndarray:
        """Imputed residuals, centred to remove the intercept."""
        imputed = _impute_by_kaplan_meier(self.log_time - fitted, self.event, self.weights)
        return imputed - imputed.mean()

    def solve_all_columns(
        self, beta: np.ndarray, alpha: float, tol: float
    ) -> tuple[np.ndarray, float]:
        """A fixed point over all columns, and the standard deviation of its residuals."""
        working_set = np.flatnonzero(beta)
        for _ in range(10):
            beta, residuals = self.solve_working_set(beta, working_set, alpha, tol)
            magnitude = np.abs(beta + residuals @ self.Z / self.n)
            candidates = np.flatnonzero((magnitude**2 > 4 * alpha) | (beta != 0))
            if len(candidates) == np.count_nonzero(beta):
                break
            working_set = candidates[np.argsort(-magnitude[candidates])]
        return beta, residuals.std()

    def solve_working_set(
        self, beta: np.ndarray, working_set: np.ndarray, alpha: float, tol: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Alternate imputation and BAR. Return the coefficients and their residuals."""
        Z = self.Z[:, working_set]
        coef = beta[working_set]
        beta = np.zeros(len(beta))
        residuals = self.compute_residuals(Z @ coef)
        if len(working_set) == 0:
            return beta, residuals
        gram = Z.T @ Z / self.n
        moments = gram @ coef + residuals @ Z / self.n  # Z'y / n for the imputed response y
        previous_step = np.zeros(len(coef))
        damping = 1.0
        for _ in range(500):
            step = _solve_bar(gram, moments, coef, alpha) - coef
            coef = coef + step
            residuals = self.compute_residuals(Z @ coef)
            if self.n * (step @ gram @ step) <= (tol * residuals.std()) ** 2:
                break
            if step @ gram @ previous_step < 0:  # the iteration oscillates
                damping /= 2
            moments += damping * (gram @ coef + residuals @ Z / self.n - moments)
            previous_step = step
        beta[working_set] = coef
        return beta, residuals

    def compute_ebic(self, beta: np.ndarray) -> float:
        """The extended BIC of the unpenalised refit on the support of `beta`."""
        support = np.flatnonzero(beta)
        refit, _ = self.solve_working_set(beta, support, 0, PATH_TOLERANCE)
        residuals = self.log_time - self.Z[:, support] @ refit[support]
        deviance = _compute_gaussian_deviance(residuals, self.event)
        size = len(support)
        p = self.Z.shape[1]
        return deviance + size * np.log(self.n * p**2) - 2 * gammaln(size + 1)


def _compute_gaussian_deviance(residuals: np.ndarray, event: np.ndarray) -> float:
    """The deviance of a normal distribution fitted to right-censored residuals.

    Newton's method runs on theta = (mean / scale, 1 / scale), where the likelihood is log-concave.
    """
    design = np.column_stack([-np.ones(len(residuals)), residuals])
    exact = design[event]
    censored = design[~event]
    event_count = len(exact)
    theta = np.array([residuals.mean(), 1]) / residuals.std()
    for _ in range(50):
        exact_z = exact @ theta
        censored_z = censored @ theta
        log_survival = log_ndtr(-censored_z)
        hazard = np.exp(-(censored_z**2) / 2 - log_survival) / np.sqrt(2 * np.pi)
        gradient = [0, event_count / theta[1]] - exact_z @ exact - hazard @ censored
        information = exact.T @ exact + (censored.T * hazard * (hazard - censored_z)) @ censored
        information[1, 1] += event_count / theta[1] ** 2
        step = np.linalg.solve(information, gradient)
        if step @ gradient < 1e-3:
            break
        theta += step / max(
            1, -2 * step[1] / theta[1]
        )  # at most halves theta[1], which is positive
    return exact_z @ exact_z - 2 * event_count * np.log(theta[1]) - 2 * log_survival.sum()


def _solve_bar(
    gram: np.ndarray, moments: np.ndarray, initial_coef: np.ndarray, alpha: float
) -> np.ndarray:
    """BAR for a fixed response, by cyclic coordinate descent."""
    if alpha == 0:
        return np.linalg.solve(gram, moments)
    coef = initial_coef.tolist()
    negative_gradient = moments - gram @ initial_coef
    for _ in range(100):
        max_change = 0.0
        for j, gram_row in enumerate(gram):
            # `compute_coordinate_update` on Python floats, which are faster than NumPy scalars.
            linear_term = coef[j] + negative_gradient.item(j)
            discriminant = linear_term * linear_term - 4 * alpha
            updated = 0.0
            if discriminant > 0:
                updated = (linear_term + math.copysign(discriminant**0.5, linear_term)) / 2
            if updated != coef[j]:
                negative_gradient -= (updated - coef[j]) * gram_row
                max_change = max(max_change, abs(updated - coef[j]))
                coef[j] = updated
        if max_change < 1e-6:
            break
    return np.array(coef)
