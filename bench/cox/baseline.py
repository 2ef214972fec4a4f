"""The penalised Cox model in vectorised NumPy: a speed baseline, and the tests' oracle.

It shares no code with the library. Risk-set sums are differences of cumulative sums, so they lose
accuracy to cancellation if exp(eta) spans many orders of magnitude over all strata.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

MIN_KKT_SCALE = 1e-6  # lower bound on the denominator of the optimality error
ROUNDING_TOLERANCE = 1e-13  # smaller KKT violations count as 0


class PartialLikelihood:
    """The log partial likelihood of one outcome, as a function of the linear predictor eta.

    It has one term per event. The distinct event times are indexed in order of (stratum, time),
    and row i is at risk at the indices in [entry_index[i], exit_index[i]).
    """

    def __init__(
        self,
        y: np.ndarray,
        ties: str = "efron",
        sample_weight: np.ndarray | None = None,
        strata: np.ndarray | None = None,
        offset: np.ndarray | None = None,
    ) -> None:
        n = len(y)
        self.weights = np.ones(n) if sample_weight is None else np.asarray(sample_weight, float)
        self.offset = np.zeros(n) if offset is None else np.asarray(offset, float)
        self.total_weight = self.weights.sum()
        self.event = y["event"] & (self.weights > 0)

        start_ranks, stop_ranks = _rank_times(y, strata)
        event_ranks, self.time_index, tie_counts = np.unique(
            stop_ranks[self.event], return_inverse=True, return_counts=True
        )
        self.entry_index = np.searchsorted(event_ranks, start_ranks, side="right")
        self.exit_index = np.searchsorted(event_ranks, stop_ranks, side="right")

        rows = np.arange(n)
        shape = len(event_ranks) + 1, n
        exits = _make_indicator_matrix(self.exit_index, rows, shape)
        entries = _make_indicator_matrix(self.entry_index, rows, shape)
        self.net_exit_matrix = exits - entries
        self.event_matrix = _make_indicator_matrix(self.time_index, rows[self.event], shape)

        # Under Efron's method, term r of d tied events excludes r / d of the tied rows' risk.
        tie_count = tie_counts[self.time_index]
        rank_in_tie = np.argsort(np.argsort(self.time_index, kind="stable"))
        rank_in_tie -= (np.cumsum(tie_counts) - tie_counts)[self.time_index]
        fractions = {"efron": rank_in_tie / tie_count, "breslow": np.zeros(len(tie_count))}
        self.excluded_fraction = fractions[ties]
        self.term_weight = (self.event_matrix @ self.weights)[self.time_index] / tie_count

    def compute_log_likelihood(self, eta: np.ndarray) -> float:
        log_risk = self._compute_log_risk(eta)
        denominators = self._sum_over_risk_sets(self.weights * np.exp(log_risk))
        return (self.weights * self.event) @ log_risk - self.term_weight @ np.log(denominators)

    def compute_score(self, eta: np.ndarray) -> np.ndarray:
        """The gradient with respect to eta: the weighted martingale residuals."""
        risk, denominators = self._compute_risks(eta)
        return self.weights * self.event - self._compute_expected_events(risk, denominators)

    def compute_information(self, X: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """The negative Hessian with respect to the coefficients of X."""
        risk, denominators = self._compute_risks(eta)
        expected_events = self._compute_expected_events(risk, denominators)
        weighted_X = X * np.sqrt(np.maximum(expected_events, 0))[:, None]
        weighted_means = self._sum_over_risk_sets(X * risk[:, None])
        weighted_means *= (np.sqrt(self.term_weight) / denominators)[:, None]
        return weighted_X.T @ weighted_X - weighted_means.T @ weighted_means

    def _compute_log_risk(self, eta: np.ndarray) -> np.ndarray:
        """eta + offset, shifted to a maximum of 0 so that exp cannot overflow."""
        log_risk = eta + self.offset
        log_risk -= log_risk.max()
        return log_risk

    def _compute_risks(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's weighted risk, and each term's denominator."""
        risk = self.weights * np.exp(self._compute_log_risk(eta))
        return risk, self._sum_over_risk_sets(risk)

    def _sum_over_risk_sets(self, values: np.ndarray) -> np.ndarray:
        """For each term, the sum of the rows of `values` that are in its risk set."""
        suffix_sums = np.cumsum((self.net_exit_matrix @ values)[::-1], axis=0)[::-1]
        sums = suffix_sums[self.time_index + 1]
        if self.excluded_fraction.any():
            tied_sums = (self.event_matrix @ values)[self.time_index]
            sums -= (self.excluded_fraction * tied_sums.T).T
        return sums

    def _compute_expected_events(self, risk: np.ndarray, denominators: np.ndarray) -> np.ndarray:
        hazard = self.term_weight / denominators
        cumulative_hazard = np.append(0, np.cumsum(np.bincount(self.time_index, hazard)))
        row_hazard = cumulative_hazard[self.exit_index] - cumulative_hazard[self.entry_index]
        excluded_hazard = np.bincount(self.time_index, hazard * self.excluded_fraction)
        row_hazard[self.event] -= excluded_hazard[self.time_index]
        return risk * row_hazard


def _rank_times(y: np.ndarray, strata: np.ndarray | None) -> np.ndarray:
    """The 2 × n ranks of the start and stop times. Each stratum has a disjoint range of ranks."""
    n = len(y)
    start = y["start"] if "start" in y.dtype.names else np.full(n, -np.inf)
    ranks = np.unique_inverse([start, y["time"]]).inverse_indices
    if strata is not None:
        ranks += 2 * n * np.unique(strata, return_inverse=True)[1]
    return ranks


def _make_indicator_matrix(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def compute_column_scales(X: np.ndarray | sparse.sparray, weights: np.ndarray) -> np.ndarray:
    """Weighted standard deviations with divisor n; 1 for a constant column."""
    normalized_weights = weights / weights.sum()
    mean = normalized_weights @ X
    if sparse.issparse(X):
        variance = normalized_weights @ X.power(2) - mean**2
    else:
        centered = X - mean
        variance = np.einsum("i,ij,ij->j", normalized_weights, centered, centered)
    return np.sqrt(np.where(variance > 1e-28 * mean**2, variance, 1.0))


def compute_lambda_max(
    X: np.ndarray | sparse.sparray, likelihood: PartialLikelihood, standardize: bool = True
) -> float:
    """The smallest λ1 at which every coefficient is zero."""
    scale = compute_column_scales(X, likelihood.weights) if standardize else 1.0
    score = likelihood.compute_score(np.zeros(X.shape[0])) @ X / scale
    return np.abs(score).max() / likelihood.total_weight


def compute_optimality_errors(
    X: np.ndarray | sparse.sparray,
    likelihood: PartialLikelihood,
    coefs: np.ndarray | sparse.sparray,
    l1: ArrayLike,
    l2: ArrayLike,
    *,
    standardize: bool = True,
    penalty_factor: ArrayLike = 1.0,
    l1_weights: ArrayLike = 1.0,
    bounds: tuple[ArrayLike, ArrayLike] = (-np.inf, np.inf),
) -> np.ndarray:
    """For each row of `coefs`, the largest KKT violation over all columns, relative to λ1.

    The penalty is Σ penalty_factor·(l1·l1_weights·|β| + l2·β²). `coefs` and `bounds` are in the
    units of X. A NaN anywhere in a row gives NaN, which fails `error <= tol`.
    """
    coefs = np.atleast_2d(coefs.toarray() if sparse.issparse(coefs) else coefs)
    l1 = np.reshape(l1, (-1, 1))
    l2 = np.reshape(l2, (-1, 1))
    std_dev = compute_column_scales(X, likelihood.weights)
    scale = std_dev if standardize else 1.0

    scores = np.array([likelihood.compute_score(eta) for eta in coefs @ X.T])
    ridge_gradient = 2 * l2 * penalty_factor * coefs * scale
    negative_gradient = scores @ X / (likelihood.total_weight * scale) - ridge_gradient
    thresholds = _compute_thresholds(l1, np.where(penalty_factor, l1_weights, 0) * penalty_factor)
    violations = _compute_bounded_violations(negative_gradient, coefs, thresholds, bounds)
    violations[violations < ROUNDING_TOLERANCE * std_dev / scale] = 0

    kkt_scale = np.where(l1 > 0, l1, np.abs(ridge_gradient).max(axis=1, keepdims=True))
    scaled_std_dev = std_dev / scale
    kkt_scale = np.clip(kkt_scale, MIN_KKT_SCALE * scaled_std_dev, scaled_std_dev)
    return (violations / kkt_scale).max(axis=1)


def _compute_thresholds(l1: ArrayLike, weights: ArrayLike) -> np.ndarray:
    """λ1 × weight, where an infinite weight excludes its column even at λ1 = 0."""
    return np.where(np.isinf(weights), np.inf, l1) * weights


def _compute_bounded_violations(
    negative_gradient: np.ndarray,
    coefs: np.ndarray,
    thresholds: np.ndarray,
    bounds: tuple[ArrayLike, ArrayLike],
) -> np.ndarray:
    """The objective's rate of decrease along each coordinate's better feasible direction."""
    lower, upper = bounds
    upward_rate = negative_gradient - np.where(coefs >= 0, thresholds, -thresholds)
    downward_rate = -negative_gradient - np.where(coefs <= 0, thresholds, -thresholds)
    upward_rate[np.isclose(coefs, upper, rtol=1e-12, atol=0)] = 0
    downward_rate[np.isclose(coefs, lower, rtol=1e-12, atol=0)] = 0
    return np.maximum(upward_rate, downward_rate)


def solve_path(
    X: np.ndarray,
    likelihood: PartialLikelihood,
    l1: ArrayLike,
    l2: ArrayLike,
    *,
    standardize: bool = True,
    l1_weights: ArrayLike = 1.0,
    tol: float = 1e-4,
) -> np.ndarray:
    """The coefficients at each (λ1, λ2), in the units of X."""
    scale = compute_column_scales(X, likelihood.weights) if standardize else 1.0
    solver = _ProximalNewtonSolver(np.asfortranarray((X - X.mean(axis=0)) / scale), likelihood)
    coefs = []
    for lambda1, lambda2 in np.broadcast(l1, l2):
        solver.minimize_objective(lambda1, lambda2, l1_weights, tol)
        coefs.append(solver.beta / scale)
    return np.array(coefs)


class _ProximalNewtonSolver:
    """Proximal Newton steps on a working set, warm-started from the previous solution."""

    def __init__(self, Z: np.ndarray, likelihood: PartialLikelihood) -> None:
        self.Z = Z
        self.likelihood = likelihood
        self.n = likelihood.total_weight
        self.beta = np.zeros(Z.shape[1])
        self.eta = np.zeros(len(Z))
        self._update_score()

    def minimize_objective(self, l1: float, l2: float, l1_weights: ArrayLike, tol: float) -> None:
        thresholds = np.broadcast_to(_compute_thresholds(l1, l1_weights), self.beta.shape)
        absolute_tol = max(tol * np.clip(l1, MIN_KKT_SCALE, 1), ROUNDING_TOLERANCE)
        for _ in range(200):
            violations = _compute_violations(self.score - 2 * l2 * self.beta, self.beta, thresholds)
            if violations.max() <= absolute_tol:
                return
            working_set = np.flatnonzero((self.beta != 0) | (violations > 0))
            inner_tol = max(absolute_tol / 2, violations.max() / 100)
            self._take_step(working_set, thresholds[working_set], l2, inner_tol)
        raise RuntimeError(f"The baseline did not converge at l1={l1}, l2={l2}.")

    def _take_step(
        self, working_set: np.ndarray, thresholds: np.ndarray, l2: float, inner_tol: float
    ) -> None:
        """Solve the quadratic subproblem, then halve the step until the objective decreases."""
        Z = self.Z[:, working_set]
        coef = self.beta[working_set]
        hessian = self.likelihood.compute_information(Z, self.eta) / self.n
        hessian += 2 * l2 * np.eye(len(coef))
        negative_gradient = self.score[working_set] - 2 * l2 * coef
        trial = _solve_subproblem(hessian, negative_gradient, coef, thresholds, inner_tol)

        objective = self._compute_objective(coef, thresholds, l2)
        for _ in range(50):
            self.eta = Z @ trial
            if self._compute_objective(trial, thresholds, l2) <= objective + 1e-12:
                break
            trial = (coef + trial) / 2
        self.beta[working_set] = trial
        self._update_score()

    def _compute_objective(self, coef: np.ndarray, thresholds: np.ndarray, l2: float) -> float:
        """The loss at `self.eta`, plus the penalty of `coef`."""
        loss = -self.likelihood.compute_log_likelihood(self.eta) / self.n
        return loss + thresholds @ np.abs(coef) + l2 * coef @ coef

    def _update_score(self) -> None:
        self.score = self.likelihood.compute_score(self.eta) @ self.Z / self.n


def _compute_violations(
    negative_gradient: np.ndarray, coef: np.ndarray, thresholds: np.ndarray
) -> np.ndarray:
    """The KKT violations without bounds, which are cheap enough for the inner loop."""
    at_zero = np.maximum(np.abs(negative_gradient) - thresholds, 0)
    at_nonzero = np.abs(negative_gradient - np.copysign(thresholds, coef))
    return np.where(coef == 0, at_zero, at_nonzero)


def _solve_subproblem(
    hessian: np.ndarray,
    negative_gradient: np.ndarray,
    initial_coef: np.ndarray,
    thresholds: np.ndarray,
    tol: float,
) -> np.ndarray:
    """Coordinate descent on a quadratic plus the L1 term. Overwrites `negative_gradient`."""
    coef = initial_coef.tolist()
    coordinates = list(zip(hessian, hessian.diagonal().tolist(), thresholds.tolist(), strict=True))
    for _ in range(1000):
        for j, (hessian_row, curvature, threshold) in enumerate(coordinates):
            linear_term = negative_gradient.item(j) + curvature * coef[j]
            updated = (linear_term - max(-threshold, min(threshold, linear_term))) / curvature
            if updated != coef[j]:
                negative_gradient -= (updated - coef[j]) * hessian_row
                coef[j] = updated
        if _compute_violations(negative_gradient, np.array(coef), thresholds).max() <= tol:
            break
    return np.array(coef)
