"""The `splines` parameter: natural cubic spline terms."""

import numpy as np
import pytest
from sklearn.preprocessing import SplineTransformer

import fastcensreg as fcr
from fastcensreg._data.covariates import PreprocessingOptions, read_covariates
from fastcensreg._native import Job
from tests.support import assert_close, make_base_data, make_clinic_data, parametrize_cases


@pytest.fixture(scope="module")
def spline_fit():
    """An unpenalized fit with a spline in x0, whose true effect is x0 + sin(2 x0)."""
    X, y = make_base_data(800, 2)
    y["time"] /= np.exp(np.sin(2 * X[:, 0]))
    return fcr.CoxElasticNet(alpha=0, splines={"x0": 5}).fit(X, y), X, y


def test_spline_is_in_span_of_cubic_b_splines_on_quantile_knots(spline_fit):
    model, X, _ = spline_fit
    basis = SplineTransformer(6, knots="quantile").fit_transform(X[:, :1])
    effect = model.predict(X * [1, 0])
    projection = basis @ np.linalg.lstsq(basis, effect)[0]
    assert_close(projection, effect, 1e-9)


def test_spline_recovers_nonlinear_effect(spline_fit):
    model, X, _ = spline_fit
    true_effect = X[:, 0] + np.sin(2 * X[:, 0])
    assert np.corrcoef(model.predict(X * [1, 0]), true_effect)[0, 1] > 0.95


def test_spline_is_linear_beyond_boundary_knots(spline_fit):
    model, _, _ = spline_fit
    second_difference = np.diff(model.predict([[6, 0], [7, 0], [8, 0]]), 2)
    assert_close(second_difference, 0, 1e-9)


def test_spline_is_reported_as_one_term(spline_fit):
    model, X, y = spline_fit
    assert model.report(X, y).terms.loc["x0", "df"] == 5
    assert model.summary().index.tolist() == ["x0", "x1"]


def test_auto_selects_spline_for_quadratic_effect_but_not_linear_effects(estimator_type):
    is_false_spline = []
    for seed in range(10):
        X, y = make_base_data(1000, 20, seed)
        y["time"] /= np.exp(0.4 * X[:, 2] ** 2)
        table = estimator_type(splines="auto").fit(X, y).summary()
        assert table.loc["x2", "contrast"].startswith("spline")
        is_false_spline.extend(table.loc[["x0", "x1"], "contrast"] != "")
    # CoxElasticNet is tuned for prediction, and doesn't control false selections.
    if estimator_type is not fcr.CoxElasticNet:
        assert np.mean(is_false_spline) <= 0.1


@parametrize_cases(
    "column, message",
    {
        "categorical": ("stage", "only numeric"),
        "binary": ("smoker", "too few distinct"),
        "unknown_name": ("x", "names 'x'"),
    },
)
def test_spline_on_invalid_column_is_rejected(estimator_type, column, message):
    frame, _, y = make_clinic_data()
    with pytest.raises(ValueError, match=message):
        estimator_type(splines={column: 3}).fit(frame, y)


def get_spline_term(x, weights=None, degrees=4):
    options = PreprocessingOptions(splines={"x0": degrees})
    [term] = read_covariates(x[:, None], weights, options, Job()).terms.splines
    return term


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_knots_and_quartiles_are_quantiles_of_repeated_rows(decimals):
    rng = np.random.default_rng(0)
    x = rng.normal(60, 10, 150).round(decimals)
    counts = rng.integers(0, 3, 150) + 4 * (x > 65)
    repeated = x.repeat(counts)
    for term in [
        get_spline_term(repeated),
        get_spline_term(np.tile(repeated, 2)),
        get_spline_term(x, counts),
        get_spline_term(x, 0.37 * counts),
        get_spline_term(np.tile(x, 2), np.r_[0.3 * counts, 0.7 * counts]),
    ]:
        assert_close(term.knots, np.quantile(repeated, np.linspace(0, 1, 5)), 1e-12)
        assert_close(term.quartiles, np.quantile(repeated, [0.25, 0.75]), 1e-12)


def test_knots_under_continuous_weights_invert_weighted_distribution():
    rng = np.random.default_rng(0)
    x = rng.standard_normal(300)
    weights = np.exp(x)
    expected = np.quantile(x, np.linspace(0, 1, 5), weights=weights, method="inverted_cdf")
    assert_close(get_spline_term(x, weights).knots, expected, 1e-12)


@parametrize_cases(
    "point_mass, levels",
    {
        "minimum": (0, [0.25, 0.5, 0.75, 1]),
        "interior": (1.5, [0, 1 / 3, 2 / 3, 1]),
        "maximum": (2, [0, 0.25, 0.5, 0.75]),
    },
)
def test_point_mass_has_one_knot_and_others_are_quantiles_of_other_values(point_mass, levels):
    other_values = np.random.default_rng(0).uniform(1, 2, 100)
    knots = get_spline_term(np.r_[other_values, np.full(400, point_mass)]).knots
    assert_close(knots, np.union1d(point_mass, np.quantile(other_values, levels)), 1e-12)


def test_auto_recovers_saturating_effect_of_dose_that_is_mostly_zero():
    rng = np.random.default_rng(0)
    dose = np.where(rng.random(6000) < 0.8, 0, rng.exponential(10, 6000))
    time = rng.exponential(size=6000) / np.exp(1.2 * (1 - np.exp(-dose / 3)))
    y = fcr.right_censored(time, np.ones(6000))
    model = fcr.CoxAdaptiveElasticNet(splines="auto").fit(np.c_[dose, rng.random(6000)], y)
    doses = np.array([0, 3, 10, 25])
    effects = model.predict(np.c_[doses, np.zeros(4)])
    assert_close(effects - effects[0], 1.2 * (1 - np.exp(-doses / 3)), 0.2)


def test_spline_of_genotypes_imputes_missing_calls_with_mean():
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, 0.6, (400, 2)).astype(float)
    y = fcr.right_censored(rng.exponential(np.exp(calls[:, 0] == 1.0, dtype=float)), np.ones(400))
    calls[::5, 0] = np.nan
    X = fcr.genotypes(calls)
    model = fcr.CoxElasticNet(alpha=0, splines={"x0": 2}).fit(X, y)
    expected = fcr.CoxElasticNet(alpha=0, splines={"x0": 2}, missing="impute").fit(calls, y)
    assert_close(model.predict_survival(X, [1]), expected.predict_survival(calls, [1]))


def test_spline_is_linear_until_it_overflows(spline_fit):
    model, _, _ = spline_fit
    effects = model.predict([[6, 0], [7, 0], [1e200, 0]])
    assert effects[2] == pytest.approx(1e200 * (effects[1] - effects[0]))
    _, X, y = spline_fit
    steep_model = fcr.CoxElasticNet(alpha=0, splines={"x0": 5}).fit(X * [0.01, 1], y)
    with pytest.raises(ValueError, match="overflows in row 1 "):
        steep_model.predict([[0, 0], [1e307, 0]])
