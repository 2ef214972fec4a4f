"""Intervals and p-values are conditional on selection, unless the rows are held out."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fastcensreg as fcr
from fastcensreg._inference.selection_adjustment import Selection, SelectionAdjustment
from fastcensreg._inference.truncated_normal import (
    compute_conditional_lower_limits,
    compute_conditional_p_values,
)
from fastcensreg._inference.wald import Estimates
from tests.support import assert_close

X, y, _ = fcr.datasets.make_cox(600, 100, coef=[1, 0.3, 0.3, 0.25], correlation=0)


def is_wald(table):
    """Return, for each row of an inference table, whether it is the unadjusted Wald result."""
    half_width = stats.norm.ppf(0.975) * table["std_error"]
    p_value = 2 * stats.norm.sf(np.abs(table["coef"] / table["std_error"]))
    has_wald_interval = np.isclose(table["upper"] - table["lower"], 2 * half_width)
    return has_wald_interval & np.isclose(table["p_value"], p_value, atol=0)


def adjust_unit_estimates(z, blocks, distribution=stats.norm, penalized_coef=None):
    """Return the results for independent estimates of variance 1, if |z| > 3 ensures selection."""
    z = np.array(z, float)
    half_width = distribution.ppf(0.975)
    p_values = 2 * distribution.sf(np.abs(z))
    estimates = Estimates(z, np.ones(len(z)), z - half_width, z + half_width, p_values)
    selection = Selection(np.array(blocks), z if penalized_coef is None else penalized_coef, 3)
    adjustment = SelectionAdjustment(z, np.eye(len(z)), selection)
    adjustment.adjust_estimates(estimates, np.eye(len(z)), 0.95)
    return estimates


@pytest.mark.parametrize("mean", [0, 1.5, 3, 6])
def test_lower_limit_has_nominal_error_rate_conditional_on_selection(mean):
    z = np.random.default_rng(0).normal(mean, 1, 800_000)
    z = z[np.abs(z) > 2.5][:10_000]
    limits = compute_conditional_lower_limits(z[z > 0], 2.5, 0.95)
    assert np.sum(limits > mean) / len(z) == pytest.approx(0.025, abs=0.005)


def test_p_value_is_uniform_conditional_on_selection():
    z = stats.truncnorm(3, np.inf).rvs(2000, random_state=0)
    assert stats.kstest(compute_conditional_p_values(z, 3), "uniform").pvalue > 0.01


def test_threshold_is_lasso_shrinkage_if_that_exceeds_mean_z():
    z = np.array([3.5, 0.5])
    estimates = adjust_unit_estimates(z, [0, 1], penalized_coef=z - [2.5, 0.4])
    assert_close(estimates.p_value, [stats.norm.sf(3.5) / stats.norm.sf(2.5), 1])


def test_group_member_threshold_conditions_on_other_members():
    """A member's z² had to exceed the group's threshold, less the other member's z²."""
    z = np.array([3.0, 2.5])
    thresholds = np.sqrt(stats.chi2.isf(2 * stats.norm.sf(3), 2) - z[::-1] ** 2)
    expected = stats.norm.sf(z) / stats.norm.sf(thresholds)
    assert_close(adjust_unit_estimates(z, [0, 0]).p_value, expected)


def test_group_member_is_not_adjusted_if_other_member_suffices():
    estimates = adjust_unit_estimates([20, 1], [0, 0])
    assert estimates.p_value[1] == pytest.approx(2 * stats.norm.sf(1))
    assert estimates.lower[1] == pytest.approx(1 - stats.norm.ppf(0.975))


def test_small_sample_intervals_remain_consistent_with_p_values():
    z = np.linspace(-12, 12, 200)
    estimates = adjust_unit_estimates(z, np.arange(200), stats.t(9))
    assert np.array_equal(estimates.lower * estimates.upper > 0, estimates.p_value < 0.05)
    assert (estimates.upper - estimates.lower >= 2 * stats.t(9).ppf(0.975) - 1e-9).all()


@pytest.mark.parametrize("z", [7.5, 100])
def test_strong_effect_keeps_wald_interval(z):
    assert adjust_unit_estimates([z], [0]).lower[0] == pytest.approx(z - 1.96, abs=0.01)


def test_joint_test_of_one_column_matches_its_row(estimator_type):
    report = estimator_type().fit(X, y).report(X, y)
    assert_close(report.terms["p_value"], report.table["p_value"], atol=0, rtol=1e-6)


@pytest.mark.parametrize("level", [0.8, 0.95, 0.999])
def test_intervals_are_consistent_with_p_values_and_ratios(estimator_type, level):
    table = estimator_type().fit(X, y).inference(X, y, level=level)
    excludes_zero = (table["lower"] > 0) | (table["upper"] < 0)
    assert np.array_equal(excludes_zero, table["p_value"] < 1 - level)
    ratios = table.iloc[:, -3:]
    assert list(ratios)[1:] == ["ratio_lower", "ratio_upper"]
    assert_close(ratios, np.exp(table[["coef", "lower", "upper"]]))


@pytest.fixture
def model(estimator_type):
    """A fit on the first 400 rows, with x1 unpenalized."""
    return estimator_type(penalty_factor={"x1": 0}).fit(X[:400], y[:400])


def test_only_penalized_columns_are_adjusted(model):
    table = model.inference(X[:400], y[:400])
    assert table.index[is_wald(table)].tolist() == ["x1"]


def test_held_out_rows_are_not_adjusted(model):
    assert is_wald(model.inference(X[400:], y[400:], held_out=True)).all()
    assert is_wald(model.report(X[400:], y[400:], held_out=True).table).all()


def test_rows_are_adjusted_unless_declared_held_out(model):
    assert not is_wald(model.inference(X[400:], y[400:]))[0]


def test_adjustment_is_independent_of_time_unit(model):
    y_in_months = fcr.right_censored(12 * y["time"][:400], y["event"][:400])
    assert_close(model.inference(X[:400], y_in_months), model.inference(X[:400], y[:400]), 1e-3)


def test_competing_risks_models_take_held_out():
    X, y, _ = fcr.datasets.make_competing(400, 20)
    estimator = fcr.CoxElasticNet()
    for model in fcr.FineGray(estimator, cause=1), fcr.CauseSpecific(estimator):
        assert not is_wald(model.fit(X, y).inference(X, y)).all()
        assert is_wald(model.inference(X, y, held_out=True)).all()


def test_held_out_must_be_boolean(model):
    with pytest.raises(ValueError, match="held_out"):
        model.inference(X, y, held_out="no")


def test_loaded_model_applies_same_adjustment(model, tmp_path):
    model.save(tmp_path / "model")
    actual = fcr.load(tmp_path / "model").inference(X[:400], y[:400])
    pd.testing.assert_frame_equal(actual, model.inference(X[:400], y[:400]))


def test_unpenalized_fit_is_not_adjusted(estimator_type):
    estimator = estimator_type(alpha=0)
    if estimator_type is fcr.CoxAdaptiveElasticNet:
        estimator.set_params(initial_alpha=0, ridge=0)
    assert is_wald(estimator.fit(X[:, :6], y).inference(X[:, :6], y)).all()
