"""Each selection criterion equals its definition."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import fastcensreg as fcr
from bench.buckley_james import baseline
from tests.problems.buckley_james import make_aft_problem
from tests.problems.folds import make_splits
from tests.support import assert_close

# A smaller test fold uses the location and scale of the training residuals.
MIN_FOLD_SIZE = 5


def minimize_gaussian_deviance(lower, upper):
    """Return the Gaussian deviance of censored residuals at the best location and scale."""
    is_exact = lower == upper

    def compute_deviance(parameters):
        location, log_scale = parameters
        z_lower = (lower - location) / np.exp(log_scale)
        z_upper = (upper - location) / np.exp(log_scale)
        log_densities = -(z_lower[is_exact] ** 2 + np.log(2 * np.pi)) / 2 - log_scale
        probabilities = special.ndtr(z_upper[~is_exact]) - special.ndtr(z_lower[~is_exact])
        return -2 * (log_densities.sum() + np.log(probabilities).sum())

    return optimize.minimize(compute_deviance, [0, 0.3], method="Nelder-Mead").fun


def compute_information_criterion(X, y, is_selected, criterion):
    """Evaluate the formula in docs/buckley-james.md on an unpenalized refit."""
    n, p = X.shape
    k = is_selected.sum()
    lower, upper = baseline.compute_log_bounds(y)
    m = n - max(np.isinf(lower).sum(), np.isinf(upper).sum())
    fitted = 0
    if k > 0:
        refit = fcr.BuckleyJamesBAR(alpha=0).fit(X[:, is_selected], y)
        fitted = X[:, is_selected] @ refit.coef_
    penalty = k * np.log(n)
    if criterion == "ebic":
        penalty += 2 * (k * np.log(p) - special.gammaln(k + 1))
    return minimize_gaussian_deviance(lower - fitted, upper - fitted) + penalty * m / (m - k - 2)


def compute_held_out_loss(X, y, alpha, train, test):
    """Return the Gaussian deviance per uncensored test row, up to a constant."""
    model = fcr.BuckleyJamesBAR(alpha=alpha).fit(X[train], y[train])
    residuals = np.log(y["time"] / model.predict(X))
    reference = residuals[test if len(test) >= MIN_FOLD_SIZE else train]
    squared_error = np.mean((residuals[test] - reference.mean()) ** 2)
    return np.log(reference.var()) + squared_error / reference.var()


@pytest.mark.parametrize("criterion", ["bic", "ebic"])
@pytest.mark.parametrize("kind", ["right", "left", "double", "partly_interval"])
def test_information_criterion_matches_definition(kind, criterion):
    X, y, _ = fcr.datasets.make_aft(300, 12, kind=kind)
    model = fcr.BuckleyJamesBAR(criterion=criterion).fit(X, y)
    supports, path_indices = np.unique(model.coef_path_.toarray() != 0, axis=0, return_index=True)
    actual = model.criterion_path_[path_indices]
    expected = np.array([compute_information_criterion(X, y, mask, criterion) for mask in supports])
    assert_close(actual - actual.min(), expected - expected.min(), atol=0.3, rtol=0.002)
    minimizing_alphas = model.alphas_[model.criterion_path_ == actual.min()]
    assert model.alpha_ == minimizing_alphas.min()


@pytest.mark.parametrize("fold_count", [4, 50])
def test_cv_criterion_is_held_out_deviance(fold_count):
    X, y = make_aft_problem(censoring=0)
    alphas = [1e3, 0.02, 0]
    splits = make_splits(np.arange(len(y)) % fold_count)
    losses = np.array(
        [[compute_held_out_loss(X, y, alpha, *split) for split in splits] for alpha in alphas]
    )
    model = fcr.BuckleyJamesBAR(alpha=alphas, criterion="cv", cv=splits).fit(X, y)
    assert_close(model.criterion_path_, losses.mean(axis=1), atol=2e-3)
    assert_close(model.criterion_std_error_, stats.sem(losses, axis=1), atol=0, rtol=2e-2)
    assert model.alpha_ == alphas[losses.mean(axis=1).argmin()]
