"""Consistency of risks, survival curves, quantiles and restricted means."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import assert_close, make_base_data

# Per-row conditioning times and horizons, on both sides of the end of follow-up at 1.5.
CONDITIONING_TIMES = np.array([0, 0.3, 1, 2, 5])
HORIZONS = np.array([1, 4, 1.2, 3, 4])

parametrize_extrapolate = pytest.mark.parametrize("extrapolate", ["hazard", "level"])


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((fcr.CoxElasticNet, {}), id="CoxElasticNet"),
        pytest.param((fcr.CoxAdaptiveElasticNet, {}), id="CoxAdaptiveElasticNet"),
        pytest.param((fcr.BuckleyJamesBAR, {"log_time": True}), id="BuckleyJamesBAR-log_time"),
        pytest.param((fcr.BuckleyJamesBAR, {"log_time": False}), id="BuckleyJamesBAR-linear_time"),
    ],
)
def model_and_rows(request):
    """A model of data whose follow-up ends at 1.5, and five rows to predict."""
    estimator_type, parameters = request.param
    X, y = make_base_data(3000)
    y = fcr.right_censored(y["time"].clip(max=1.5), y["event"] & (y["time"] < 1.5))
    return estimator_type(**parameters).fit(X, y), X[:5]


def make_midpoint_grid():
    """Return the midpoints of 20,000 equal steps from each conditioning time to its horizon."""
    fractions = (np.arange(20_000) + 0.5) / 20_000
    return CONDITIONING_TIMES[:, None] + np.outer(HORIZONS - CONDITIONING_TIMES, fractions)


@parametrize_extrapolate
def test_conditional_survival_is_ratio_of_survival_probabilities(model_and_rows, extrapolate):
    model, X = model_and_rows
    times = make_midpoint_grid()
    survival = model.predict_survival(X, times, given=CONDITIONING_TIMES, extrapolate=extrapolate)
    for row in range(3):
        row_times = [CONDITIONING_TIMES[row], *times[row]]
        [unconditional] = model.predict_survival(X[[row]], row_times, extrapolate=extrapolate)
        assert_close(survival[row], unconditional[1:] / unconditional[0], 1e-12)


@parametrize_extrapolate
def test_restricted_mean_is_integral_of_survival_curve(model_and_rows, extrapolate):
    model, X = model_and_rows
    options = {"given": CONDITIONING_TIMES, "extrapolate": extrapolate}
    survival = model.predict_survival(X, make_midpoint_grid(), **options)
    expected = CONDITIONING_TIMES + (HORIZONS - CONDITIONING_TIMES) * survival.mean(axis=1)
    assert_close(model.predict_restricted_mean(X, HORIZONS, **options), expected, 1e-4)


@parametrize_extrapolate
def test_quantile_is_time_at_which_survival_curve_crosses_level(model_and_rows, extrapolate):
    model, X = model_and_rows
    options = {"given": CONDITIONING_TIMES, "extrapolate": extrapolate}
    quantiles = model.predict_quantile(X, [0.1, 0.4], **options)
    has_crossing = np.isfinite(quantiles) & (quantiles > CONDITIONING_TIMES[:, None])
    survival_before = model.predict_survival(X, quantiles * (1 - 1e-9), **options)
    survival_after = model.predict_survival(X, quantiles * (1 + 1e-9), **options)
    assert has_crossing.sum() >= 4
    assert ((survival_before > [0.9, 0.6]) & (survival_after <= [0.9, 0.6]))[has_crossing].all()


def test_risk_uses_coefficients_at_selected_alpha(estimator_type):
    X, y = make_base_data(80, 60)
    model = estimator_type().fit(X, y)
    [selected_index] = np.flatnonzero(model.alphas_ == model.alpha_)
    coef_path = model.coef_path_.toarray()
    expected_coef = coef_path[selected_index]
    assert np.abs(expected_coef - coef_path[-1]).max() > 1e-3
    assert_close(model.coef_, expected_coef, 1e-12)
    # The Buckley-James risk is the negated linear predictor.
    assert_close(np.abs(model.predict_risk(X)), np.abs(X @ expected_coef))


def test_cumulative_hazard_with_delayed_entry_matches_breslow_formula(cox_type):
    X, y = make_base_data()
    start = y["time"] * np.random.default_rng(1).uniform(0, 0.9, len(y))
    model = cox_type().fit(X, fcr.right_censored(y["time"], y["event"], start))

    event_times = y["time"][y["event"]]
    is_at_risk = (start < event_times[:, None]) & (event_times[:, None] <= y["time"])
    hazard_ratios = np.exp(X @ model.coef_)
    increments = 1 / (is_at_risk @ hazard_ratios)
    times = [0.1, 0.5, 1, 2]
    expected = np.outer(hazard_ratios, [increments[event_times <= time].sum() for time in times])
    assert_close(model.predict_cumulative_hazard(X, times), expected, 0, rtol=1e-9)


def test_invalid_times_and_quantile_level_are_rejected(estimator_type):
    X, y = make_base_data(5000)
    model = estimator_type().fit(X, y)
    X_new = np.tile(X, (20, 1))
    times = np.random.default_rng(0).uniform(0, 1, (len(X_new), 1)) + np.array([0.3, 1.2])
    times[7, 1] = 1e4
    with pytest.raises(ValueError, match="time 10000 in row 7"):
        model.predict_survival(X_new, times)
    with pytest.raises(ValueError, match=r"times has shape \(3, 2\)"):
        model.predict_survival(X_new, times[:3])
    with pytest.raises(ValueError, match="q must lie between 0 and 1"):
        model.predict_quantile(X_new, 25)
