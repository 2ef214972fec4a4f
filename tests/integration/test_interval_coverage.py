"""Simulations of the coverage of confidence intervals and the accuracy of standard errors."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fastcensreg as fcr
from tests.support import apply_right_censoring, assert_close, make_base_data


def is_covered(table, true_value):
    return (table["lower"] <= true_value) & (true_value <= table["upper"])


def simulate_selected_estimates(estimator_type, seed):
    """Return the inference table for five effects of 0.3 in 300 × 200, with `true_coef` added."""
    is_aft = estimator_type is fcr.BuckleyJamesBAR
    make_data = fcr.datasets.make_aft if is_aft else fcr.datasets.make_cox
    X, y, true_coef = make_data(300, 200, coef=[0.3] * 5, correlation=0, random_state=seed)
    model = estimator_type().fit(X, y)
    return model.inference(X, y).assign(true_coef=true_coef[model.coef_ != 0])


@pytest.mark.slow
def test_adjusted_intervals_cover_selected_coefficients_and_wald_intervals_do_not(estimator_type):
    table = pd.concat([simulate_selected_estimates(estimator_type, seed) for seed in range(40)])
    wald_half_width = stats.norm.ppf(0.975) * table["std_error"]
    is_covered_by_wald = np.abs(table["coef"] - table["true_coef"]) <= wald_half_width
    assert is_covered(table, table["true_coef"]).mean() >= 0.9
    assert is_covered_by_wald.mean() < 0.9


def test_selected_null_variables_have_nominal_size(estimator_type):
    """Three effects of z ≈ 4 among 16 columns, where null variables often enter too."""
    is_aft = estimator_type is fcr.BuckleyJamesBAR
    make_data = fcr.datasets.make_aft if is_aft else fcr.datasets.make_cox
    p_values = []
    for seed in range(100):
        X, y, _ = make_data(200, 16, coef=[0.35] * 3, correlation=0, random_state=seed)
        model = estimator_type().fit(X, y)
        if model.coef_[3:].any():
            p_values += list(model.inference(X, y)["p_value"][np.flatnonzero(model.coef_) >= 3])
    assert len(p_values) >= 20
    assert np.mean(np.less(p_values, 0.05)) <= 0.08


def make_categorical_data(seed):
    """Return 20 noise columns and `g`, whose levels have log hazard ratios 0, 0.3 and 1.5."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(3, size=300)
    X = pd.DataFrame(rng.normal(size=(300, 20))).add_prefix("x")
    X["g"] = np.array(list("abc"))[codes]
    event_time = rng.exponential(np.exp(-np.array([0, 0.3, 1.5])[codes]))
    return X, apply_right_censoring(event_time, rng.exponential(1, 300))


@pytest.mark.slow
def test_interval_covers_weak_level_selected_with_strong_level(estimator_type):
    # For exponential times, the log time ratio is the negative log hazard ratio.
    true_coef = -0.3 if estimator_type is fcr.BuckleyJamesBAR else 0.3
    covered = []
    for seed in range(60):
        X, y = make_categorical_data(seed)
        table = estimator_type(feature_groups="terms").fit(X, y).inference(X, y)
        covered.append(is_covered(table.loc["g=b"], true_coef))
    assert np.mean(covered) >= 0.88


@pytest.mark.parametrize("kind", ["right", "double", "interval"])
def test_buckley_james_std_errors_match_sampling_std_dev(kind):
    coefs = []
    std_errors = []
    for seed in range(200):
        X, y, _ = fcr.datasets.make_aft(200, 2, kind=kind, censoring=0.5, random_state=seed)
        model = fcr.BuckleyJamesBAR(alpha=0).fit(X, y)
        coefs.append(model.coef_)
        if seed < 8:
            std_errors.append(model.inference(X, y)["std_error"])
    assert_close(np.mean(std_errors, axis=0), np.std(coefs, axis=0), atol=0, rtol=0.2)


@pytest.fixture(scope="module")
def population_measures():
    """A fitted model, and its measures at time 0.9 on 100,000 new rows."""
    model = fcr.CoxElasticNet(alpha=0).fit(*make_base_data(20_000))
    return model, model.evaluate(*make_base_data(100_000, seed=1), times=0.9).table["estimate"]


def test_evaluation_intervals_cover_population_measures(population_measures):
    model, expected = population_measures
    X, y = make_base_data(60_000, seed=2)
    tables = [model.evaluate(X[index::150], y[index::150], 0.9).table for index in range(150)]
    covered = [(table["lower"] < expected) & (expected < table["upper"]) for table in tables]
    assert (np.mean(covered, axis=0) >= 0.9).all()


def test_evaluation_under_delayed_entry_recovers_population_measures(population_measures):
    model, expected = population_measures
    X, y = make_base_data(60_000, seed=2)
    start = np.random.default_rng(3).uniform(-0.3, 0.8, len(y)).clip(0)
    has_entered = start < y["time"]
    truncated_y = fcr.right_censored(
        y["time"][has_entered], y["event"][has_entered], start[has_entered]
    )
    actual = model.evaluate(X[has_entered], truncated_y, 0.9).table["estimate"]
    # Harrell's concordance is unweighted, so it depends on the distribution of `start`.
    assert_close(actual.drop("concordance"), expected.drop("concordance"), atol=0.02)
