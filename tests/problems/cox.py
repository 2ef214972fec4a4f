"""Seeded Cox problems, and the check of a fit's KKT conditions by the NumPy baseline."""

import numpy as np
from scipy import sparse

import fastcensreg as fcr
from bench.cox import baseline
from tests.support import apply_right_censoring

FEATURES = ("ties", "start", "strata", "sample_weight", "offset")
UNBOUNDED = (-np.inf, np.inf)


def make_cox_problem(seed, features=FEATURES, n_rows=150, n_columns=8):
    """Return X with unequal scales and 30% zeros, y, and the keyword arguments of `fit`.

    `features` is the subset of FEATURES that the problem has.
    """
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns)) + rng.standard_normal((n_rows, 1)) / 2
    X *= rng.random((n_rows, n_columns)) < 0.7
    event_time = rng.exponential(np.exp(X[:, :3] @ [-0.9, 0.7, -0.5]))
    censoring_time = rng.exponential(2, n_rows)
    time = np.minimum(event_time, censoring_time)
    event = event_time <= censoring_time
    start = time * rng.uniform(0, 0.9, n_rows) * rng.integers(2, size=n_rows)
    if "ties" in features:
        time = np.ceil(time * 8) / 8
        start = np.floor(start * 8) / 8
    y = fcr.right_censored(time, event, start=start if "start" in features else None)

    # All three are always drawn, so that X does not depend on `features`.
    row_values = {
        "strata": rng.integers(3, size=n_rows),
        "sample_weight": rng.uniform(0.2, 3, n_rows),
        "offset": rng.normal(0, 0.5, n_rows),
    }
    fit_kwargs = {name: values for name, values in row_values.items() if name in features}
    return X * rng.uniform(0.3, 3, n_columns), y, fit_kwargs


def draw_cox_problem(rng, seed, shapes):
    """Return `make_cox_problem` for one of `shapes` and a random subset of FEATURES."""
    n_rows, n_columns = shapes[rng.integers(len(shapes))]
    features = [name for name in FEATURES if rng.random() < 0.5]
    return make_cox_problem(seed, features, n_rows, n_columns)


def draw_column_params(rng, n_columns):
    """Return `penalty_factor` and `bounds`, each with probability 0.4."""
    params = {}
    if rng.random() < 0.4:
        params["penalty_factor"] = np.r_[0, rng.uniform(0.2, 3, n_columns - 1)]
    if rng.random() < 0.4:
        lower = rng.choice([-np.inf, -0.1, 0], n_columns)
        upper = rng.choice([np.inf, 0.2], n_columns)
        params["bounds"] = (lower, upper)
    return params


def draw_storage(rng):
    """Return a function that converts X to C order, Fortran order or CSC."""
    return [np.asarray, np.asfortranarray, sparse.csc_array][rng.integers(3)]


def draw_cox_outcome(rng, linear_predictor):
    """Return exponential event times under exponential censoring of mean 2."""
    event_time = rng.exponential(np.exp(-linear_predictor))
    return apply_right_censoring(event_time, rng.exponential(2, len(linear_predictor)))


def compute_lambdas(model, alpha):
    """Return (λ1, λ2) of a fitted Cox estimator at `alpha`, which may be an array."""
    if isinstance(model, fcr.CoxAdaptiveElasticNet):
        return alpha, model.ridge_
    return alpha * model.l1_ratio_, alpha * (1 - model.l1_ratio_) / 2


def compute_path_kkt_errors(model, X, y, **fit_kwargs):
    """Return the relative KKT error at each of `model.alphas_`."""
    l1, l2 = compute_lambdas(model, model.alphas_)
    settings = {"standardize": model.standardize, "bounds": model.bounds or UNBOUNDED}
    if model.penalty_factor is not None:
        settings["penalty_factor"] = np.array(model.penalty_factor)
    if isinstance(model, fcr.CoxAdaptiveElasticNet):
        settings["l1_weights"] = model.adaptive_weights_
    if model.relax_:
        # A relaxed fit is optimal for λ1 = 0, with the unselected coefficients fixed at 0.
        l1 = 0
        is_selected = model.coef_path_.toarray() != 0
        settings["bounds"] = [np.where(is_selected, bound, 0) for bound in settings["bounds"]]
    likelihood = baseline.PartialLikelihood(y, model.ties, **fit_kwargs)
    return baseline.compute_optimality_errors(X, likelihood, model.coef_path_, l1, l2, **settings)


def assert_within_tol(kkt_errors, model):
    """The factor 1.001 allows for rounding between two computations of one gradient."""
    assert np.max(kkt_errors) <= 1.001 * model.tol


def assert_certified(model, X, y, **fit_kwargs):
    """Assert that the fit reports convergence, and that its path meets the KKT conditions."""
    assert model.converged_
    assert model.kkt_error_ <= model.tol
    assert_within_tol(compute_path_kkt_errors(model, X, y, **fit_kwargs), model)
    (selected_index,) = np.flatnonzero(model.alphas_ == model.alpha_)
    assert np.array_equal(model.coef_, model.coef_path_.toarray()[selected_index])


def make_feature_groups(group_labels):
    """Convert one label a column to `feature_groups`. A negative label means no group."""
    return {
        f"g{label}": np.flatnonzero(group_labels == label).tolist()
        for label in np.unique(group_labels[group_labels >= 0])
    }
