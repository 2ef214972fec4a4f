"""Cause labels, and the errors for invalid outcomes, estimators and arguments."""

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import fastcensreg as fcr
from tests.problems.competing_risks import (
    get_cause_kwargs,
    make_competing_clinic_data,
    make_unpenalized_cox,
)

FRAME, COMPETING_Y = make_competing_clinic_data(200)
SINGLE_EVENT_Y = fcr.right_censored(COMPETING_Y["time"], COMPETING_Y["event"])


@pytest.mark.parametrize(
    ("cause", "censored"),
    [
        pytest.param([2, 0, 1], 0, id="integers"),
        pytest.param(["b", None, "a"], None, id="none_is_censored"),
        pytest.param(["b", 0, "a"], 0, id="mixed_types"),
        pytest.param(["b", "lost", "a"], ["lost"], id="list_of_censoring_labels"),
    ],
)
def test_cause_labels_may_have_any_type(cause, censored):
    y = fcr.competing_risks([1, 2, 3], cause, censored)
    assert y["event"].tolist() == [True, False, True]
    assert y["cause"][0] == cause[0]


def test_text_causes_without_censoring_label_raise():
    with pytest.raises(ValueError, match="censored is 0, but cause contains 'alive', 'death'"):
        fcr.competing_risks([1, 2], ["alive", "death"])


def test_missing_cause_raises():
    with pytest.raises(ValueError, match=r"cause is missing.*row 1"):
        fcr.competing_risks([1, 2], [1, np.nan])


def test_causes_that_differ_only_in_case_raise():
    with pytest.raises(ValueError, match="both 'Death' and 'death'"):
        fcr.competing_risks([1, 2, 3], ["alive", "death", "Death"], "alive")


def test_single_event_estimator_rejects_competing_outcome(estimator_type):
    message = r"FineGray.*CauseSpecific"
    with pytest.raises(ValueError, match=message):
        estimator_type().fit(FRAME, COMPETING_Y)
    model = estimator_type().fit(FRAME, SINGLE_EVENT_Y)
    with pytest.raises(ValueError, match=message):
        model.score(FRAME, COMPETING_Y)


def test_fine_gray_rejects_single_event_outcome():
    with pytest.raises(ValueError, match="build it with competing_risks"):
        fcr.FineGray(fcr.CoxElasticNet(), "death").fit(FRAME, SINGLE_EVENT_Y)


def test_fine_gray_rejects_unknown_cause():
    message = "cause is 'none', but the causes in y are 'death', 'relapse'"
    with pytest.raises(ValueError, match=message):
        fcr.FineGray(fcr.CoxElasticNet(), "none").fit(FRAME, COMPETING_Y)


def test_fine_gray_prediction_before_fit_raises():
    with pytest.raises(NotFittedError):
        fcr.FineGray(fcr.CoxElasticNet(), "death").predict_incidence(FRAME, [1])


def test_cause_specific_rejects_non_cox_estimator():
    with pytest.raises(TypeError, match="must be a CoxAdaptiveElasticNet"):
        fcr.CauseSpecific(fcr.BuckleyJamesBAR()).fit(FRAME, COMPETING_Y)


def test_cause_specific_incidence_requires_cause():
    model = fcr.CauseSpecific(fcr.CoxElasticNet()).fit(FRAME, COMPETING_Y)
    with pytest.raises(ValueError, match="cause is None"):
        model.predict_incidence(FRAME, [1])


@pytest.mark.parametrize(
    "estimator",
    [fcr.FineGray(make_unpenalized_cox(), "death"), fcr.CauseSpecific(make_unpenalized_cox())],
    ids=["FineGray", "CauseSpecific"],
)
def test_incidence_after_last_time_raises_and_suggests_extrapolate(estimator):
    frame, y = make_competing_clinic_data()
    model = estimator.fit(frame, y)
    with pytest.raises(ValueError, match="earlier times, or extrapolate='level'"):
        model.predict_incidence(frame[:2], [1e9], **get_cause_kwargs(model, "death"))
