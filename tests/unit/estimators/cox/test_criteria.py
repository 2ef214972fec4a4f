"""Each selection criterion equals its definition, evaluated on fits of the NumPy baseline."""

import numpy as np
import pytest
from scipy.special import gammaln

import fastcensreg as fcr
from bench.cox import baseline
from tests.problems.cox import make_cox_problem
from tests.problems.folds import make_splits
from tests.support import select_rows

X, y, FIT_KWARGS = make_cox_problem(3, n_rows=160, n_columns=25)
FULL_LIKELIHOOD = baseline.PartialLikelihood(y, **FIT_KWARGS)
FOLD_COUNT = 4
FOLD_LABELS = np.arange(len(y)) % FOLD_COUNT
FOLD_WEIGHTS = np.bincount(FOLD_LABELS, FIT_KWARGS["sample_weight"])
SPLITS = make_splits(FOLD_LABELS)
ALPHAS = np.geomspace(0.4, 0.004, 12)


def compute_fold_losses(solve_path):
    """Return the held-out loss by fold and alpha. `solve_path` receives the training rows only."""
    losses = []
    for train, _ in SPLITS:
        likelihood = baseline.PartialLikelihood(y[train], **select_rows(FIT_KWARGS, train))
        coefs = solve_path(X[train], likelihood)
        train_values = [likelihood.compute_log_likelihood(X[train] @ coef) for coef in coefs]
        full_values = [FULL_LIKELIHOOD.compute_log_likelihood(X @ coef) for coef in coefs]
        losses.append(np.subtract(train_values, full_values))
    return np.array(losses) / FOLD_WEIGHTS[:, None]


def average_over_folds(values):
    return np.average(values, axis=0, weights=FOLD_WEIGHTS)


@pytest.mark.parametrize("standardize", [True, False])
def test_cv_and_one_standard_error_rule_match_definition(standardize):
    params = {"standardize": standardize, "tol": 1e-8}

    def solve_path(X, likelihood):
        return baseline.solve_path(X, likelihood, ALPHAS / 2, ALPHAS / 4, **params)

    fold_losses = compute_fold_losses(solve_path)
    losses = average_over_folds(fold_losses)
    std_errors = np.sqrt(average_over_folds((fold_losses - losses) ** 2) / (FOLD_COUNT - 1))
    best_index = losses.argmin()

    model = fcr.CoxElasticNet(alpha=ALPHAS, cv=SPLITS, **params).fit(X, y, **FIT_KWARGS)
    assert model.criterion_path_ == pytest.approx(losses, abs=1e-7)
    assert model.criterion_std_error_ == pytest.approx(std_errors, abs=1e-7)
    assert model.alpha_ == ALPHAS[best_index]
    assert 0 < best_index < len(ALPHAS) - 1

    model.set_params(criterion="cv_1se").fit(X, y, **FIT_KWARGS)
    differences = fold_losses - fold_losses[:, [best_index]]
    excess = average_over_folds(differences)
    paired_errors = np.sqrt(average_over_folds((differences - excess) ** 2) / (FOLD_COUNT - 1))
    assert model.criterion_std_error_ == pytest.approx(paired_errors, abs=1e-7)
    assert model.alpha_ == ALPHAS[excess <= paired_errors].max()


@pytest.mark.parametrize("grid", [ALPHAS / 10, None], ids=["explicit_grid", "automatic_grid"])
@pytest.mark.parametrize("gamma", [0.5, 2])
def test_adaptive_cv_refits_stage_one_in_each_fold(grid, gamma):
    model = fcr.CoxAdaptiveElasticNet(
        alpha=grid, gamma=gamma, n_alphas=12, cv=SPLITS, relax=False, tol=1e-8
    )
    model.fit(X, y, **FIT_KWARGS)

    def solve_both_stages(X, likelihood):
        (initial_coef,) = baseline.solve_path(
            X, likelihood, model.initial_alpha_, model.ridge_, tol=1e-9
        )
        scales = baseline.compute_column_scales(X, likelihood.weights)
        with np.errstate(divide="ignore"):
            l1_weights = np.abs(initial_coef * scales) ** -gamma
        alphas = model.alphas_
        if grid is None:
            # An automatic grid is rescaled to start at the fold's alpha_max.
            null_residuals = likelihood.compute_score(np.zeros(len(X)))
            gradient = null_residuals @ X / (likelihood.total_weight * scales)
            alphas = alphas / alphas[0] * (np.abs(gradient) / l1_weights).max()
        return baseline.solve_path(
            X, likelihood, alphas, model.ridge_, l1_weights=l1_weights, tol=1e-8
        )

    losses = average_over_folds(compute_fold_losses(solve_both_stages))
    assert model.criterion_path_ == pytest.approx(losses, abs=1e-6)
    assert model.alpha_ == model.alphas_[losses.argmin()]
    expected_path = solve_both_stages(X, FULL_LIKELIHOOD)
    assert model.coef_path_.toarray() == pytest.approx(expected_path, abs=1e-6)


@pytest.mark.parametrize("criterion", ["bic", "ebic"])
def test_information_criterion_matches_definition(criterion):
    likelihood = baseline.PartialLikelihood(y)
    coefs = baseline.solve_path(X, likelihood, ALPHAS / 2, ALPHAS / 4, tol=1e-8)
    model_sizes = np.count_nonzero(coefs, axis=1)
    deviances = np.array([-2 * likelihood.compute_log_likelihood(X @ coef) for coef in coefs])
    expected = deviances + model_sizes * np.log(y["event"].sum())
    if criterion == "ebic":
        expected += 2 * (model_sizes * np.log(X.shape[1]) - gammaln(model_sizes + 1))
    model = fcr.CoxElasticNet(alpha=ALPHAS, criterion=criterion, tol=1e-8).fit(X, y)
    assert model.criterion_path_ == pytest.approx(expected, abs=1e-5)
    assert model.alpha_ == ALPHAS[expected.argmin()]
