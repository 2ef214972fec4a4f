"""Simulations of a BuckleyJamesBAR report's diagnostics when the model is correct."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy import stats

import fastcensreg as fcr

pytestmark = pytest.mark.slow

# Both have mean 0 and variance 1, as in `make_aft`.
ERROR_DISTRIBUTIONS = {
    "normal": stats.norm,
    "extreme_value": stats.gumbel_l(np.euler_gamma * 0.7797, 0.7797),
}


class Simulation(NamedTuple):
    reports: list
    true_survival: float  # at x = (0.5, 0) and time 1


def simulate_reports(kind, errors):
    reports = []
    for seed in range(40):
        X, y, true_coef = fcr.datasets.make_aft(
            300, 2, kind=kind, errors=errors, censoring=0.5, random_state=seed
        )
        reports.append(fcr.BuckleyJamesBAR(alpha=0).fit(X, y).report(X, y))
    return Simulation(reports, ERROR_DISTRIBUTIONS[errors].sf(-0.5 * true_coef[0]))


def assert_valid_diagnostics(reports):
    """Assert finite residuals, and a homoscedasticity test neither liberal nor conservative."""
    for report in reports:
        assert np.isfinite(report.residuals("deviance")).all()
    p_values = np.array([report.assumptions.loc["overall", "p_value"] for report in reports])
    assert np.mean(p_values < 0.05) <= 0.15
    assert np.mean(p_values) < 0.7


@pytest.mark.parametrize("kind", ["double", "interval"])
@pytest.mark.parametrize("errors", ERROR_DISTRIBUTIONS)
def test_homoscedasticity_test_has_nominal_size_under_two_sided_censoring(kind, errors):
    assert_valid_diagnostics(simulate_reports(kind, errors).reports)


@pytest.fixture(scope="module", params=ERROR_DISTRIBUTIONS)
def right_censored(request):
    return simulate_reports("right", request.param)


def test_homoscedasticity_test_has_nominal_size_under_right_censoring(right_censored):
    assert_valid_diagnostics(right_censored.reports)


@pytest.mark.filterwarnings("ignore:The estimates for")
def test_tests_of_rare_null_exposures_have_nominal_size():
    """Each column has 20 carriers, with one expected event among them."""
    coef_p_values = []
    spread_p_values = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X = rng.permuted(np.tile(np.arange(1000) < 20, (6, 1)), axis=1).T.astype(float)
        time = rng.exponential(20, 1000)
        y = fcr.right_censored(np.minimum(time, 1), time < 1)
        report = fcr.BuckleyJamesBAR(alpha=0).fit(X, y).report(X, y)
        coef_p_values.extend(report.table["p_value"])
        spread_p_values.extend(report.assumptions["p_value"].drop("overall"))
    assert np.mean(np.array(coef_p_values) > 0.05) >= 0.92
    assert np.mean(np.array(spread_p_values) > 0.05) >= 0.92


def test_survival_band_covers_true_survival(right_censored):
    covered = []
    for report in right_censored.reports:
        _, lower, upper = report.predict_survival([[0.5, 0]], [1.0])
        covered.append(lower < right_censored.true_survival < upper)
    assert np.mean(covered) >= 0.85


def test_martingale_residuals_have_mean_zero(right_censored):
    for report in right_censored.reports:
        assert abs(report.residuals("martingale").mean()) < 0.03
