"""Simulations in which default tuning must recover the true effects from a difficult design."""

import numpy as np
import pandas as pd
import pytest

import fastcensreg as fcr
from tests.problems.cox import draw_cox_outcome


def test_bar_selects_all_effects_among_3000_columns():
    has_all_effects = []
    for seed in range(20):
        X, y, true_coef = fcr.datasets.make_aft(200, 3000, random_state=seed)
        has_all_effects.append(fcr.BuckleyJamesBAR().fit(X, y).coef_[true_coef != 0].all())
    assert sum(has_all_effects) >= 15


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "effect_count", "effect_size", "criterion"),
    [(1000, 200, 100, 1.0, "ebic"), (1000, 200, 100, 1.0, "auto"), (500, 60, 40, 0.4, "auto")],
)
def test_bar_selects_many_equal_effects(n_rows, n_columns, effect_count, effect_size, criterion):
    coef = effect_size * np.random.default_rng(0).choice([-1, 1], effect_count)
    X, y, true_coef = fcr.datasets.make_aft(
        n_rows, n_columns, coef=coef, censoring=0.7, correlation=0
    )
    model = fcr.BuckleyJamesBAR(criterion=criterion).fit(X, y)
    assert np.count_nonzero(model.coef_[true_coef != 0]) >= 0.95 * effect_count


@pytest.mark.parametrize("seed", range(8))
def test_cox_selects_both_terms_of_quadratic_effect(cox_type, seed):
    """Age and its square help only jointly, so the criterion has an earlier local minimum."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((500, 20))
    age = rng.uniform(40, 80, 500)
    X[:, 0] = age
    X[:, 1] = age**2
    y = draw_cox_outcome(rng, (age - 60) ** 2 / 150 + 0.7 * X[:, 2] - 1)
    model = cox_type().fit(X, y)
    oracle = fcr.CoxElasticNet(alpha=0).fit(X[:, :3], y)
    assert model.coef_[0] < 0 < model.coef_[1]
    assert model.score(X, y) > oracle.score(X[:, :3], y) - 0.01


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The coefficients of")
def test_rare_levels_of_unpenalized_factor_do_not_cause_null_models(cox_type):
    common_sites = np.resize(["a", "b", "c"], 150)
    sites_with_rare_levels = np.r_[["d", "d", "e", "e"], common_sites[4:]]

    def is_null_model(seed, sites):
        X, y, _ = fcr.datasets.make_cox(150, 200, effect_size=(0.5, 0.7), random_state=seed)
        frame = pd.DataFrame(X).add_prefix("g").assign(site=sites)
        return not cox_type(penalty_factor={"site": 0}).fit(frame, y).coef_[:200].any()

    null_count = sum(is_null_model(seed, sites_with_rare_levels) for seed in range(40))
    control_null_count = sum(is_null_model(seed, common_sites) for seed in range(40))
    assert null_count <= control_null_count + 1


@pytest.mark.slow
def test_standardization_does_not_overfit_rare_levels():
    rng = np.random.default_rng(0)
    zipf_weights = 1 / np.arange(1, 1001)
    levels = rng.choice(1000, 30_000, p=zipf_weights / zipf_weights.sum())
    frame = pd.DataFrame(rng.standard_normal((30_000, 5))).add_prefix("x")
    frame["shop"] = pd.Categorical(levels)
    true_predictor = frame["x0"].to_numpy() / 2 + rng.normal(0, 0.3, 1000)[levels]
    y = draw_cox_outcome(rng, true_predictor)

    def compute_error_variance(standardize):
        model = fcr.CoxElasticNet(standardize=standardize).fit(frame, y)
        return np.var(model.predict(frame) - true_predictor)

    standardized = compute_error_variance(standardize=True)
    unstandardized = compute_error_variance(standardize=False)
    assert standardized < 1.1 * unstandardized
