"""The simulated data sets follow their documented distributions."""

import numpy as np
import pytest

from fastcensreg.datasets import make_aft, make_cox
from tests.support import assert_close


def test_make_cox_follows_proportional_hazards_model():
    X, y, coef = make_cox(20_000, 6, n_informative=3, correlation=0.7, censoring=0)
    assert np.flatnonzero(coef).tolist() == [0, 2, 4]
    assert_close(np.cov(X.T)[0], 0.7 ** np.arange(6), 0.03)
    # The cumulative hazard at the event time has the distribution Exp(1).
    cumulative_hazard = y["time"] * np.exp(X @ coef)
    assert_close([cumulative_hazard.mean(), cumulative_hazard.std(), y["event"].mean()], 1, 0.03)


def test_make_cox_applies_coef_density_censoring_and_delayed_entry():
    X, y, coef = make_cox(1000, 50, coef=[1, -1], density=0.02, censoring=0.4, delayed_entry=True)
    assert X.nnz == 1000
    assert X.max() == 1
    assert coef.tolist() == [1, -1] + [0] * 48
    assert y["event"].sum() == 600
    assert (y["start"] > 0).all()


@pytest.mark.parametrize("errors", ["normal", "extreme_value", "logistic"])
def test_make_aft_errors_have_zero_mean_and_unit_variance(errors):
    X, y, coef = make_aft(20_000, errors=errors, censoring=0)
    residuals = np.log(y["time"]) - X @ coef
    assert_close([residuals.mean(), residuals.std()], [0, 1], 0.03)


@pytest.mark.parametrize(
    ("kind", "exact_fraction"),
    [
        ("left", 0.7),
        ("double", 0.7),
        ("partly_interval", 0.7),
        ("interval", 0),
        ("current_status", 0),
    ],
)
def test_make_aft_intervals_contain_true_times(kind, exact_fraction):
    _, uncensored, _ = make_aft(5000, censoring=0)
    _, y, _ = make_aft(5000, kind=kind)
    true_time = uncensored["time"]
    assert ((y["lower"] <= true_time) & (true_time <= y["upper"])).all()
    assert np.mean(y["lower"] == y["upper"]) == pytest.approx(exact_fraction, abs=0.02)
