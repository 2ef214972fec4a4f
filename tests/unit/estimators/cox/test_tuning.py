"""The choice of alpha, l1_ratio, gamma and the adaptive fit's initial estimate."""

import numpy as np
import pytest

import fastcensreg as fcr
from bench.cox import baseline
from tests.problems.cox import assert_certified, make_cox_problem
from tests.public_data import load_survset_matrix
from tests.support import assert_same_model


def get_min_criterion(model):
    return model.criterion_path_.min()


def test_bic_excludes_saturated_models():
    X, y = load_survset_matrix("vdv")
    model = fcr.CoxElasticNet(l1_ratio=1, criterion="bic").fit(X, y)
    assert np.count_nonzero(model.coef_) <= y["event"].sum() / 2


@pytest.mark.parametrize("criterion", ["cv", "bic"])
@pytest.mark.parametrize("seed", range(4))
def test_early_stopping_selects_same_alpha_as_full_grid(seed, criterion):
    X, y, _ = fcr.datasets.make_cox(150, 200, effect_size=(0.5, 0.8), random_state=seed)
    model = fcr.CoxElasticNet(criterion=criterion, alpha_min_ratio=0.02, tol=1e-6).fit(X, y)
    early_stopping_alpha = model.alpha_
    full_grid = model.alphas_[0] * np.geomspace(1, 0.02, model.n_alphas)
    assert len(model.alphas_) < len(full_grid)
    model.set_params(alpha=full_grid).fit(X, y)
    assert model.alpha_ == pytest.approx(early_stopping_alpha)


def test_l1_ratio_sequence_selects_minimum_criterion():
    X, y, _ = fcr.datasets.make_cox(300, 200, effect_size=(0.6, 0.8))
    candidates = [fcr.CoxElasticNet(l1_ratio=l1_ratio).fit(X, y) for l1_ratio in (0.1, 0.5, 1)]
    expected = min(candidates, key=get_min_criterion)
    model = fcr.CoxElasticNet(l1_ratio=[0.5, 1, 0.1]).fit(X, y)
    assert model.l1_ratio_ == expected.l1_ratio
    assert_same_model(model, expected)


def test_auto_l1_ratio_is_large_for_sparse_effects():
    X, y, _ = fcr.datasets.make_cox(300, 200, effect_size=(0.6, 0.8))
    assert fcr.CoxElasticNet(l1_ratio="auto").fit(X, y).l1_ratio_ >= 0.5


def test_auto_l1_ratio_is_ridge_for_dense_effects():
    X, y, _ = fcr.datasets.make_cox(200, 200, n_informative=200, effect_size=(0.08, 0.08))
    model = fcr.CoxElasticNet(l1_ratio="auto").fit(X, y)
    assert model.l1_ratio_ == 0
    assert_same_model(model, fcr.CoxElasticNet(l1_ratio=0).fit(X, y))


def test_default_gamma_selects_minimum_criterion():
    selected_gammas = set()
    for effect_count, effect in [(3, 1.0), (30, 0.2)]:
        X, y, _ = fcr.datasets.make_cox(
            300, 60, n_informative=effect_count, effect_size=(effect, effect)
        )
        candidates = [
            fcr.CoxAdaptiveElasticNet(gamma=gamma, relax=False).fit(X, y) for gamma in (0.25, 2)
        ]
        expected = min(candidates, key=get_min_criterion)
        model = fcr.CoxAdaptiveElasticNet(relax=False).fit(X, y)
        assert model.gamma_ == expected.gamma
        assert np.array_equal(model.coef_, expected.coef_)
        selected_gammas.add(model.gamma_)
    assert selected_gammas == {0.25, 2}


def test_infinite_initial_alpha_screens_by_marginal_score():
    X, y = load_survset_matrix("DBCD")
    model = fcr.CoxAdaptiveElasticNet(initial_alpha=np.inf, gamma=0.25).fit(X, y)
    null_residuals = baseline.PartialLikelihood(y).compute_score(np.zeros(len(y)))
    marginal_scores = np.abs(null_residuals @ X / X.std(axis=0))
    assert set(np.flatnonzero(model.initial_coef_)) == set(np.argsort(-marginal_scores)[:12])
    assert_certified(model, X, y)


@pytest.mark.parametrize(
    "param_names",
    [["alpha"], ["alpha", "initial_alpha", "ridge", "gamma"]],
    ids=["alpha", "all_tuned_params"],
)
def test_refit_at_tuned_params_reproduces_model(param_names):
    X, y, fit_kwargs = make_cox_problem(3, n_rows=160, n_columns=25)
    model = fcr.CoxAdaptiveElasticNet(tol=1e-7).fit(X, y, **fit_kwargs)
    tuned_params = {name: getattr(model, f"{name}_") for name in param_names}
    refit = fcr.CoxAdaptiveElasticNet(tol=1e-7, **tuned_params).fit(X, y, **fit_kwargs)
    assert refit.coef_ == pytest.approx(model.coef_, abs=1e-6)


def test_duplicate_rows_are_assigned_to_one_fold():
    """Duplicates in different folds leak the outcome, so cross-validation overfits."""
    X, y, _ = fcr.datasets.make_cox(60, 100, coef=[1.5])
    rows = np.tile(np.arange(60), 4)

    def count_selected(groups):
        model = fcr.CoxElasticNet(n_alphas=20).fit(X[rows], y[rows], groups=groups)
        return np.count_nonzero(model.coef_)

    count_with_leakage = count_selected(groups=np.arange(240))
    assert 0 < count_selected(groups=rows) < count_with_leakage / 3
    assert 0 < count_selected(groups=None) < count_with_leakage / 3
