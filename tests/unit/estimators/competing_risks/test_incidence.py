"""Fine-Gray and cause-specific fits equal the Cox models that define them."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.problems.competing_risks import get_cause_kwargs, make_unpenalized_cox
from tests.support import assert_close, make_base_data


def expand_fine_gray_rows(y):
    """Return the source row indices, (start, stop] outcome and weights of the equivalent Cox fit.

    A row with a competing event gets a short extra interval at each later event of cause 1,
    weighted by the conditional probability of being uncensored. The times must be untied.
    """
    time = y["time"]
    n_rows = len(y)
    order = np.argsort(time)
    censoring_hazard = np.where(y["event"][order], 0, 1 / np.arange(n_rows, 0, -1))
    censoring_survival = np.empty(n_rows)
    censoring_survival[order] = np.cumprod(np.append(1, 1 - censoring_hazard))[:-1]

    is_cause_one = y["cause"] == 1
    is_pair = (y["cause"] == 2)[:, None] & is_cause_one & (time[:, None] < time)
    competing_rows, event_rows = np.nonzero(is_pair)
    expanded_y = fcr.right_censored(
        np.r_[time, time[event_rows]],
        np.r_[is_cause_one, np.zeros(len(event_rows), bool)],
        start=np.r_[np.zeros(n_rows), time[event_rows] * (1 - 1e-7)],
    )
    extra_weights = censoring_survival[event_rows] / censoring_survival[competing_rows]
    rows = np.r_[np.arange(n_rows), competing_rows]
    return rows, expanded_y, np.r_[np.ones(n_rows), extra_weights]


def test_fine_gray_path_matches_cox_path_on_expanded_rows():
    X, y, _ = fcr.datasets.make_competing(120, 40)
    rows, expanded_y, weights = expand_fine_gray_rows(y)
    alphas = np.geomspace(0.2, 0.01, 20)
    params = {"standardize": False, "criterion": "bic", "tol": 1e-7}
    expected = fcr.CoxElasticNet(alpha=alphas * len(y) / weights.sum(), **params)
    expected.fit(X[rows], expanded_y, weights)
    model = fcr.FineGray(fcr.CoxElasticNet(alpha=alphas, **params), 1).fit(X, y)
    assert_close(model.coef_path_.toarray(), expected.coef_path_.toarray())


def test_fine_gray_frequency_weights_match_repeated_rows():
    X, y, _ = fcr.datasets.make_competing(200, 3)
    counts = np.resize([1, 0, 3, 2], 200)
    rows = np.repeat(np.arange(200), counts)
    model = fcr.FineGray(make_unpenalized_cox(weight_type="frequency"), 1)
    weighted = model.fit(X, y, counts).inference(X, y, counts)
    repeated = model.fit(X[rows], y[rows]).inference(X[rows], y[rows])
    assert_close(weighted, repeated)


def test_blocked_incidence_integration_matches_stepwise_sum():
    X, y, _ = fcr.datasets.make_competing(30_000, 3, coef=[1.5, -1])
    model = fcr.CauseSpecific(make_unpenalized_cox()).fit(X, y)
    event_times = np.sort(y["time"][y["event"]])
    hazard, competing_hazard = (
        np.diff(cox.predict_cumulative_hazard(X[:30], event_times), prepend=0)
        for cox in model.estimators_.values()
    )
    survival = np.exp(-(hazard + competing_hazard).cumsum(axis=1))
    # The times are untied, so each decrease in survival belongs to one cause.
    increments = np.where(hazard > 0, -np.diff(survival, prepend=1), 0)
    actual = model.predict_incidence(X[:30], event_times[::5000], cause=1)
    assert_close(actual, increments.cumsum(axis=1)[:, ::5000], atol=1e-7)


@pytest.mark.parametrize(
    "wrap",
    [lambda cox: fcr.FineGray(cox, 1), fcr.CauseSpecific],
    ids=["FineGray", "CauseSpecific"],
)
def test_single_cause_incidence_matches_cox_model(cox_type, wrap):
    X, y = make_base_data()
    times = [0.3, 1]
    model = wrap(cox_type()).fit(X, fcr.competing_risks(y["time"], y["event"].astype(int)))
    actual = model.predict_incidence(X, times, **get_cause_kwargs(model, 1))
    assert_close(actual, 1 - cox_type().fit(X, y).predict_survival(X, times), atol=1e-7)
