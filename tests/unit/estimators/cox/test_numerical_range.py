"""Fits stay accurate when the relative risks span more than the range of float64."""

import numpy as np
import pytest
from scipy import special

import fastcensreg as fcr
from tests.problems.cox import make_cox_problem

pytestmark = pytest.mark.usefixtures("each_solver")


def compute_likelihood_and_gradient(X, y, eta, ties):
    """Return the log partial likelihood and its gradient, with a log-sum-exp for each event."""
    event = y["event"]
    event_times = np.sort(y["time"][event])[:, None]
    is_at_risk = (y["start"] < event_times) & (event_times <= y["time"])
    log_risks = np.where(is_at_risk, eta, -np.inf)
    if ties == "efron":
        # The r-th of d tied events removes the fraction r / d of the tied rows' risk.
        is_tied = event & (y["time"] == event_times)
        rank = np.tril(event_times == event_times.T, -1).sum(axis=1, keepdims=True)
        log_risks += np.log(1 - is_tied * rank / is_tied.sum(axis=1, keepdims=True))
    value = eta[event].sum() - special.logsumexp(log_risks, axis=1).sum()
    gradient = X[event].sum(axis=0) - special.softmax(log_risks, axis=1).sum(axis=0) @ X
    return value, gradient


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("offset_range", [60, -60, 500, -500, 3000, -3000])
def test_offset_that_drifts_over_time_causes_no_cancellation(offset_range, ties):
    """With short (start, stop] rows, a difference of running sums would lose every digit."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((600, 3))
    start = rng.integers(100, size=600)
    duration = np.minimum(np.ceil(rng.exponential(2 * np.exp(-X[:, 0]))), 4)
    y = fcr.right_censored(start + duration, duration < 4, start=start)
    offset = offset_range * (start // 10) / 10

    model = fcr.CoxElasticNet(alpha=0, ties=ties).fit(X, y, offset=offset)

    value, gradient = compute_likelihood_and_gradient(X, y, X @ model.coef_ + offset, ties)
    assert gradient / len(y) == pytest.approx(0, abs=1e-9)
    assert model.log_likelihood(X, y, offset=offset) == pytest.approx(value, rel=1e-11)


@pytest.mark.parametrize("shift", [60, 3000])
def test_large_offset_per_stratum_leaves_coefficients_unchanged(shift):
    X, y, fit_kwargs = make_cox_problem(0)
    expected = fcr.CoxElasticNet(alpha=0).fit(X, y, **fit_kwargs).coef_
    fit_kwargs["offset"] += shift * np.array([0, 1, -1])[fit_kwargs["strata"]]
    actual = fcr.CoxElasticNet(alpha=0).fit(X, y, **fit_kwargs).coef_
    assert actual == pytest.approx(expected, abs=1e-8)
