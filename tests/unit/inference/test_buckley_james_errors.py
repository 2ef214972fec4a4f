"""The influence-function standard errors of BuckleyJamesBAR."""

import numpy as np
import pandas as pd
import pytest

import fastcensreg as fcr
from bench.buckley_james import baseline
from tests.problems.buckley_james import CENSORING_KINDS, make_aft_problem
from tests.support import assert_close


def test_uncensored_std_errors_match_sandwich_estimator():
    X, y = make_aft_problem(n_rows=1000, n_columns=5, censoring=0, heteroscedasticity=0.4)
    table = fcr.BuckleyJamesBAR(alpha=0).fit(X, y).inference(X, y)
    design = np.c_[np.ones(len(X)), X]
    pseudoinverse = np.linalg.pinv(design)
    coef = pseudoinverse @ np.log(y["time"])
    residuals = np.log(y["time"]) - design @ coef
    sandwich_errors = np.sqrt(pseudoinverse**2 @ residuals**2)
    assert_close(table["coef"], coef[1:], atol=1e-8)
    assert_close(table["std_error"], sandwich_errors[1:], atol=0, rtol=0.01)


def test_duplicate_rows_reduce_std_errors_unless_grouped():
    X, y = make_aft_problem()
    model = fcr.BuckleyJamesBAR(weight_type="frequency").fit(X, y)
    rows = np.tile(np.arange(len(y)), 4)
    original = model.inference(X, y)["std_error"]
    grouped = model.inference(X[rows], y[rows], groups=rows)["std_error"]
    ungrouped = model.inference(X[rows], y[rows])["std_error"]
    weighted = model.inference(X, y, np.full(len(y), 4))["std_error"]
    assert_close(grouped, original, atol=0, rtol=0.1)
    assert_close(ungrouped, original / 2, atol=0, rtol=0.1)
    assert_close(weighted, ungrouped, atol=0, rtol=0.01)


@pytest.mark.parametrize("kind", CENSORING_KINDS)
def test_std_errors_match_jackknife(kind):
    X, y = make_aft_problem(kind, n_rows=1000, n_columns=3, censoring=0.5)
    model = fcr.BuckleyJamesBAR(alpha=0).fit(X, y)
    folds = np.arange(len(y)) % 100
    jackknife_errors = model.inference(X, y, groups=folds)["std_error"]
    # The jackknife's own standard error is 7%.
    assert_close(model.inference(X, y)["std_error"], jackknife_errors, atol=0, rtol=0.25)


@pytest.mark.parametrize("kind", CENSORING_KINDS)
def test_std_errors_and_bands_under_frequency_weights_equal_shuffled_repeated_rows(kind):
    X, y = make_aft_problem(kind, n_columns=3)
    rng = np.random.default_rng(0)
    counts = rng.integers(4, size=len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), counts))
    model = fcr.BuckleyJamesBAR(alpha=0, weight_type="frequency").fit(X, y, counts)
    actual = model.report(X, y, counts)
    expected = model.report(X[rows], y[rows], np.ones(len(rows)))
    assert_close(actual.table["std_error"], expected.table["std_error"], atol=0, rtol=0.01)
    assert_close(actual.assumptions, expected.assumptions, atol=0.01, rtol=0.01)
    assert_close(actual.predict_survival(X[:5], [1]), expected.predict_survival(X[:5], [1]), 0.005)


def test_band_of_null_model_has_greenwood_std_errors():
    X, y = make_aft_problem(n_rows=500, n_columns=1)
    with pytest.warns(UserWarning, match="No variable was selected"):
        report = fcr.BuckleyJamesBAR(alpha=1e6).fit(X, y).report(X, y)
    times = np.quantile(y["time"], [0.2, 0.5, 0.8])
    at_risk = (y["time"] >= y["time"][y["event"], None]).sum(axis=1)
    is_earlier = y["time"][y["event"]] <= times[:, None]
    expected = np.sqrt(is_earlier @ (1 / (at_risk * (at_risk - 1.0)).clip(1)))
    survival, lower, upper = report.predict_survival(X[:1], times)
    log_hazard_errors = np.log(np.log(lower) / np.log(upper)) / (2 * 1.96)
    assert_close(-(np.log(survival) * log_hazard_errors)[0], expected, atol=0, rtol=0.05)


@pytest.mark.filterwarnings("ignore:The estimates for")
@pytest.mark.parametrize(("kind", "sign"), [("right", 1), ("left", -1)])
def test_level_without_events_has_finite_interval_and_joint_test_has_power(kind, sign):
    X, y = make_aft_problem(kind, n_rows=300, n_columns=1)
    codes = np.searchsorted(np.quantile(X, [1 / 3, 2 / 3]), X[:, 0])
    is_censored = np.isinf(baseline.compute_log_bounds(y)).any(axis=0)
    codes[np.flatnonzero(is_censored)[:30]] = 3
    X = pd.DataFrame({"g": pd.Categorical.from_codes(codes, list("abcd"))})
    report = fcr.BuckleyJamesBAR(alpha=0).fit(X, y).report(X, y)
    limits = sign * report.table.loc["g=d", ["lower", "coef", "upper"]]
    assert ((limits > 0) & (limits < 15)).all()
    assert report.terms.at["g", "p_value"] < 1e-10


def test_band_has_positive_width_where_estimated_survival_is_0_or_1():
    X, y = make_aft_problem(n_columns=1, censoring=0)
    report = fcr.BuckleyJamesBAR(alpha=0).fit(X, y).report(X, y)
    survival, lower, upper = (values[0] for values in report.predict_survival(X[:1], [1e-9, 1e9]))
    assert survival.tolist() == [upper[0], lower[1]] == [1, 0]
    # The exact limit for no events among 200 is 0.018.
    assert 0.01 < 1 - lower[0] < 0.05
    assert 0.01 < upper[1] < 0.05


def test_level_of_one_row_has_the_std_error_of_one_observation():
    X, y = make_aft_problem(n_rows=400, n_columns=2, censoring=0)
    X = np.c_[X, np.arange(len(y)) == 0]
    std_error = fcr.BuckleyJamesBAR(alpha=0).fit(X, y).inference(X, y)["std_error"].iloc[-1]
    assert std_error == pytest.approx(1, abs=0.1)


def test_aliased_column_leaves_other_std_errors_unchanged():
    X, y = make_aft_problem(n_columns=3)
    expected = fcr.BuckleyJamesBAR(alpha=0).fit(X, y).inference(X, y)
    X = np.c_[X, X[:, 1] + X[:, 2]]
    with pytest.warns(UserWarning, match="aliased"):
        actual = fcr.BuckleyJamesBAR(alpha=0, ridge=1e-3).fit(X, y).inference(X, y)
    assert_close(actual["std_error"], [expected["std_error"].iloc[0], *[np.inf] * 3], 1e-3)
