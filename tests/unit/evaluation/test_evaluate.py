"""The measures that `evaluate` computes for a fitted model."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.problems.competing_risks import make_unpenalized_cox
from tests.support import assert_close, make_base_data

TIMES = [0.2, 0.9]


def evaluate_on_new_data(estimator_type):
    """Return a fitted model, new X and y, and the table of measures on them."""
    model = estimator_type().fit(*make_base_data(300))
    X, y = make_base_data(500, seed=1)
    return model, X, y, model.evaluate(X, y, TIMES).table


def test_concordance_matches_score(estimator_type):
    model, X, y, table = evaluate_on_new_data(estimator_type)
    assert_close(table.loc["concordance", "estimate"], model.score(X, y), atol=1e-12)


def test_calibration_slope_is_coefficient_of_linear_predictor(estimator_type):
    model, X, y, table = evaluate_on_new_data(estimator_type)
    risks = model.predict_risk(X)[:, None]
    if estimator_type is fcr.BuckleyJamesBAR:
        # Its linear predictor is a log time, and the risk is the negative of that.
        refit = fcr.BuckleyJamesBAR(alpha=0).fit(-risks, y)
    else:
        refit = fcr.CoxElasticNet(alpha=0).fit(risks, y)
    assert_close(table.loc["calibration_slope", "estimate"], refit.coef_[0], atol=5e-3)


def test_table_has_intervals_around_estimates_and_a_row_per_time(estimator_type):
    *_, table = evaluate_on_new_data(estimator_type)
    assert table["estimate"].between(table["lower"], table["upper"], inclusive="neither").all()
    assert table.loc["auc", "time"].tolist() == TIMES


def test_frequency_weights_match_repeated_rows():
    X, y = make_base_data()
    model = fcr.CoxElasticNet(weight_type="frequency", ties="breslow").fit(X, y)
    counts = np.resize([1, 0, 3, 2], len(y))
    rows = np.repeat(np.arange(len(y)), counts)
    weighted = model.evaluate(X, y, TIMES, sample_weight=counts).table
    repeated = model.evaluate(X[rows], y[rows], TIMES).table
    assert_close(weighted.fillna(0), repeated.fillna(0))


def test_censoring_weights_recover_uncensored_competing_risks_measures():
    rng = np.random.default_rng(0)
    X, y, _ = fcr.datasets.make_cox(40_000, 3, censoring=0)
    competing_time = rng.exponential(2 / np.exp(X[:, 1]))
    censoring_time = rng.exponential(1.5, len(y))
    time = np.minimum(y["time"], competing_time)
    cause = np.where(competing_time < y["time"], 2, 1)
    uncensored_y = fcr.competing_risks(time, cause)
    censored_y = fcr.competing_risks(
        np.minimum(time, censoring_time), np.where(time <= censoring_time, cause, 0)
    )

    model = fcr.FineGray(make_unpenalized_cox(), 1).fit(X, uncensored_y)
    actual = model.evaluate(X, censored_y, times=1).table["estimate"]
    expected = model.evaluate(X, uncensored_y, times=1).table["estimate"]
    unweighted_measures = ["concordance", "calibration_slope"]
    assert_close(actual.drop(unweighted_measures), expected.drop(unweighted_measures), atol=0.006)

    has_event = (time <= 1) & (cause == 1)
    brier_score = np.mean((has_event - model.predict_incidence(X, [1])[:, 0]) ** 2)
    assert_close(expected["brier"], brier_score)


@pytest.mark.parametrize("frequency", [1, 3])
def test_calibration_group_with_risk_of_zero_or_one_has_exact_binomial_limits(frequency):
    rng = np.random.default_rng(0)
    X = np.repeat([[-1.0], [0], [1]], 15, axis=0)
    y = fcr.right_censored(np.exp(-2 * X[:, 0] + rng.uniform(-1.5, 1.5, 45)), np.ones(45))
    model = fcr.CoxElasticNet(alpha=0.1, weight_type="frequency").fit(X, y)
    table = model.evaluate(X, y, times=1, sample_weight=np.full(45, frequency)).calibration(1)
    limit = 0.025 ** (1 / (15 * frequency))
    expected = [[0, 0, 1 - limit], [1, limit, 1]]
    assert_close(table[["observed", "lower", "upper"]].iloc[[0, -1]], expected, 1e-9)
