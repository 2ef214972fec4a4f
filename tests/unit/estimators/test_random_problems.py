"""Seeded ill-conditioned problems end in an optimal fit, a ConvergenceWarning or a ValueError."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import fastcensreg as fcr
from bench.cox import baseline
from tests.support import assert_close

# A ValueError with any other message fails the test.
EXPECTED_ERRORS = re.compile(r"events|minimum of 2|no information|too large or too small|rounding=")


@dataclass
class Problem:
    """The estimator gets X, whose column scales are extreme. The checks use `X_unscaled`."""

    X_unscaled: np.ndarray
    column_scales: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    parameters: dict

    @property
    def X(self):
        return self.X_unscaled * self.column_scales


def draw_matrix(rng):
    """Draw normal columns, and replace up to three with degenerate ones."""
    row_count = rng.choice([1, 2, 3, 7, 16, 33, 80, 150])
    column_count = rng.choice([1, 2, 5, 17, 90])
    X = rng.standard_normal((row_count, column_count))
    for j in rng.integers(column_count, size=rng.integers(4)):
        candidates = [
            1.0,  # constant
            np.arange(row_count) == 0,  # nonzero in one row
            rng.random(row_count) < 0.5,  # binary
            X[:, 0],  # duplicate
            -X[:, 0] + 1e-7 * X[:, j],  # nearly collinear
            rng.standard_cauchy(row_count),  # heavy-tailed
        ]
        X[:, j] = candidates[rng.integers(6)]
    return X


def draw_outcome(rng, X):
    """Draw an outcome with a random effect size, tie pattern, event rate and time unit."""
    row_count = len(X)
    time = rng.exponential(size=row_count) * np.exp(np.tanh(X[:, 0]) * rng.choice([0, 1, 20]))
    candidates = [time, np.ceil(time), np.where(time > np.median(time), 2, 1), np.ones(row_count)]
    time = candidates[rng.choice([0, 0, 1, 2, 3])]
    event = rng.random(row_count) < rng.choice([0.1, 0.6, 1])
    return fcr.right_censored(time * 10.0 ** rng.choice([0, -100, 100]), event)


def draw_weights(rng, row_count):
    candidates = [
        np.ones(row_count),
        np.append(1.0, rng.integers(3, size=row_count - 1)),
        10 ** rng.uniform(-3, 3, row_count),
        np.full(row_count, 1e6),
    ]
    return candidates[rng.choice([0, 0, 1, 2, 3])]


def draw_problem(seed):
    rng = np.random.default_rng(seed)
    X = draw_matrix(rng)
    max_exponent = rng.choice([0, 0, 8, 100])
    column_scales = 10.0 ** (max_exponent * rng.uniform(-1, 1, X.shape[1]))
    y = draw_outcome(rng, X)
    weights = draw_weights(rng, len(X))
    parameters = {
        "alpha": [None, None, 0.05, [0.3, 0.03]][rng.integers(4)],
        "criterion": rng.choice(["cv", "cv_1se", "bic", "ebic"]),
        "cv": int(rng.choice([2, 5])),
        "weight_type": "frequency" if (weights == weights.round()).all() else None,
    }
    return Problem(X, column_scales, y, weights, parameters)


def assert_bar_fixed_point(model, problem):
    """Assert x_j'r / n = alpha / coef_j for each selected, standardized column x_j."""
    X = problem.X_unscaled
    weights = problem.weights
    coef = model.coef_ * problem.column_scales
    support = np.flatnonzero(model.coef_)
    std_devs = baseline.compute_column_scales(X, weights)
    standardized = ((X - np.average(X, axis=0, weights=weights)) / std_devs)[:, support]
    weighted_transpose = standardized.T * weights / weights.sum()

    # Duplicate columns act as one column, whose coefficient is their signed sum.
    correlation = weighted_transpose @ standardized
    duplicate_signs = np.where(np.abs(correlation) > 1 - 1e-10, np.round(correlation), 0)
    merged_coef = duplicate_signs @ (coef * std_devs)[support]

    # When two residuals swap ranks, the imputation jumps by about one row's normalized weight.
    residuals = model.imputed_response_ - model.intercept_ - X @ coef
    residual_scale = np.sqrt(np.average(residuals**2, weights=weights))
    tolerance = residual_scale * (0.01 + weights.max() / weights.sum()) + 1e-12
    assert_close(weighted_transpose @ residuals, model.alpha_ / merged_coef, tolerance)


def get_cox_penalty(model):
    """Return the fitted penalty, as keyword arguments for the NumPy baseline."""
    if isinstance(model, fcr.CoxElasticNet):
        return {"l1": model.alpha_ / 2, "l2": model.alpha_ / 4}
    penalty = {"l1": model.alpha_, "l2": model.ridge_, "l1_weights": model.adaptive_weights_}
    if model.relax_:
        # A relaxed fit has no L1 term, and is constrained to the selected support.
        upper_bounds = np.where(model.coef_, np.inf, 0)
        penalty |= {"l1": 0, "bounds": (-upper_bounds, upper_bounds)}
    return penalty


def compute_penalty_scales(problem):
    """Return each column's standard deviation, with the floor of docs/cox.md on rare columns."""
    X = problem.X_unscaled
    weights = problem.weights
    event_weights = weights[problem.y["event"]]
    event_count = event_weights.sum()
    if problem.parameters["weight_type"] != "frequency":
        event_count = event_count**2 / (event_weights @ event_weights)
    min_fraction = min(15 / event_count, 0.05)

    std_devs = baseline.compute_column_scales(X, weights)
    is_carrier = np.abs(X - np.average(X, axis=0, weights=weights)) > std_devs / 4
    fractions = np.average(is_carrier, axis=0, weights=weights)
    fractions[(fractions == 0) | (fractions > min_fraction)] = min_fraction
    return std_devs * np.sqrt(min_fraction * (1 - min_fraction) / (fractions * (1 - fractions)))


def assert_cox_kkt_conditions(model, problem):
    assert model.kkt_error_ <= model.tol
    X = problem.X_unscaled
    coef = model.coef_ * problem.column_scales
    # The baseline loses precision when the linear predictor has a larger range.
    if np.ptp(X @ coef) < 15:
        likelihood = baseline.PartialLikelihood(problem.y, sample_weight=problem.weights)
        scales = compute_penalty_scales(problem)
        kkt_error = baseline.compute_optimality_errors(
            X / scales, likelihood, coef * scales, standardize=False, **get_cox_penalty(model)
        )
        assert kkt_error <= model.tol * 1.01


def assert_valid_predictions(model, problem):
    times = np.sort(problem.y["time"])
    survival = model.predict_survival(problem.X, times, extrapolate="hazard")
    assert ((survival >= 0) & (survival <= 1)).all()
    assert (np.diff(survival) <= 0).all()
    assert not np.isnan(model.predict_median(problem.X)).any()


def fit_and_check(estimator_type, problem):
    """Fit `problem`, check the result, and return "optimal", "unconverged" or "rejected"."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("error", RuntimeWarning)
        try:
            model = estimator_type(**problem.parameters).fit(problem.X, problem.y, problem.weights)
        except ValueError as error:
            if not EXPECTED_ERRORS.search(str(error)):
                raise
            return "rejected"
    assert_valid_predictions(model, problem)
    if not model.converged_:
        assert ConvergenceWarning in [warning.category for warning in caught]
        return "unconverged"
    if estimator_type is fcr.BuckleyJamesBAR:
        assert_bar_fixed_point(model, problem)
    else:
        assert_cox_kkt_conditions(model, problem)
    return "optimal"


@pytest.mark.slow
def test_random_problem_is_solved_or_reported(estimator_type, subtests):
    statuses = []
    for seed in range(150):
        with subtests.test(seed=seed):
            statuses.append(fit_and_check(estimator_type, draw_problem(seed)))
    assert statuses.count("optimal") > 50
    assert statuses.count("unconverged") <= 3
