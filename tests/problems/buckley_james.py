"""Seeded accelerated failure time problems, and the residuals of a Buckley-James fit."""

import numpy as np

import fastcensreg as fcr
from bench.buckley_james import baseline

CENSORING_KINDS = ("right", "left", "double", "partly_interval", "interval", "current_status")
SOLVERS = ("cd", "reweighted")


def make_aft_problem(kind="right", n_rows=200, n_columns=12, seed=0, **options):
    """Return X with unequal scales and means, and y. `make_aft` receives `options`."""
    X, y, _ = fcr.datasets.make_aft(n_rows, n_columns, kind=kind, random_state=seed, **options)
    rng = np.random.default_rng(seed)
    scales = rng.uniform(0.3, 3, n_columns)
    means = rng.normal(0, 2, n_columns)
    return X * scales + means, y


def compute_residual_bounds(model, X, y):
    """Return the lower and upper bound of each row's residual on the log scale."""
    lower, upper = baseline.compute_log_bounds(y)
    fitted = X @ model.coef_ + model.intercept_
    return lower - fitted, upper - fitted
