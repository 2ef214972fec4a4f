"""Prediction beyond the end of follow-up, and the tails that censoring leaves unobserved."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import apply_right_censoring, assert_close, make_base_data

# In the base data, the event time of this row has the distribution Exp(1).
ZERO_ROW = np.zeros((1, 5))


@pytest.fixture
def model(estimator_type):
    """A model of data whose follow-up ends at 0.3."""
    X, y = make_base_data(3000)
    y = fcr.right_censored(np.minimum(y["time"], 0.3), y["event"] & (y["time"] <= 0.3))
    return estimator_type().fit(X, y)


def predict_final_survival(model):
    # The sum exceeds 0.3 by a rounding error, which must not count as extrapolation.
    return model.predict_survival(ZERO_ROW, [0.1 + 0.2])[0, 0]


def test_time_beyond_follow_up_is_rejected_by_default(model):
    times = [0.1, 1.5]
    message = r"time 1\.5 is after the end of follow-up, which is 0\.3\..*extrapolate="
    with pytest.raises(ValueError, match=message):
        model.predict_survival(ZERO_ROW, times)
    with pytest.raises(ValueError, match=message):
        model.predict_cumulative_hazard(ZERO_ROW, times)
    [survival_function] = model.predict_survival_function(ZERO_ROW)
    with pytest.raises(ValueError, match=message):
        survival_function(times)


def test_level_extrapolation_keeps_final_survival(model):
    survival = model.predict_survival(ZERO_ROW, [0.3, 3], extrapolate="level")
    assert_close(survival, [[predict_final_survival(model)] * 2], 1e-12)
    assert model.predict_median(ZERO_ROW, extrapolate="level")[0] == np.inf


def test_hazard_extrapolation_recovers_exponential_tail(model):
    [survival] = model.predict_survival(ZERO_ROW, [0.3, 1.5, np.inf], extrapolate="hazard")
    assert_close(survival, [predict_final_survival(model), np.exp(-1.5), 0], 0.06)
    [median] = model.predict_median(ZERO_ROW, extrapolate="hazard")
    assert median == pytest.approx(np.log(2), rel=0.15)


def test_follow_up_end_and_tail_hazard_are_per_stratum():
    X = np.eye(5)
    y = fcr.right_censored([1, 2, 4, 5, 9], [1, 1, 0, 1, 0])
    model = fcr.CoxElasticNet(alpha=100).fit(X, y, strata=list("aaabb"))
    assert model.predict_survival(X[:1], [8], "b") == pytest.approx(np.exp(-1 / 2))
    with pytest.raises(ValueError, match="end of follow-up, which is 4 in stratum 'a'"):
        model.predict_survival(X[:2], [8], ["b", "a"])
    # Stratum "a" has 2 events in an exposure of 1 + 2 + 4, so its tail hazard is 2 / 7.
    cumulative_hazard = model.predict_cumulative_hazard(X[:1], [8], "a", extrapolate="hazard")
    assert cumulative_hazard == pytest.approx(1 / 3 + 1 / 2 + 4 * 2 / 7)


def censor_right_tail(time):
    return apply_right_censoring(time, np.exp(1.5))


def censor_left_tail(time):
    detection_limit = np.quantile(time, 0.9)
    return fcr.left_censored(np.maximum(time, detection_limit), time > detection_limit)


@pytest.mark.parametrize("censor_tail", [censor_right_tail, censor_left_tail])
def test_buckley_james_intercept_is_unbiased_with_unobserved_tail(censor_tail):
    predictions = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((2000, 3))
        time = np.exp(3 + X[:, 0] / 2 + rng.standard_normal(2000))
        model = fcr.BuckleyJamesBAR().fit(X, censor_tail(time))
        predictions.append(model.predict(np.zeros((1, 3)))[0])
    assert np.mean(predictions) == pytest.approx(np.exp(3), rel=0.1)


def test_buckley_james_recovers_model_under_administrative_censoring():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((4000, 5))
    mean_time = 10 / np.exp(0.15 * (X[:, 0] - X[:, 1]))
    time = mean_time * rng.exponential(size=len(X))
    model = fcr.BuckleyJamesBAR().fit(X, apply_right_censoring(time, 10))
    assert_close(model.coef_, [-0.15, 0.15, 0, 0, 0], 0.05)
    assert model.tail_mass_ == pytest.approx(np.exp(-10 / mean_time.min()), abs=0.05)
    is_central = np.abs(X[:, :2]).max(axis=1) < 1
    true_medians = np.log(2) * mean_time[is_central]
    assert_close(model.predict_median(X[is_central]), true_medians, 0, rtol=0.12)
