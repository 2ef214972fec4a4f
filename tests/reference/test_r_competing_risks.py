"""Competing-risks models match the recorded results of R's cmprsk and survival."""

import pytest

import fastcensreg as fcr
from tests.problems.competing_risks import make_unpenalized_cox
from tests.reference.cases import (
    load_censoring_group_case,
    load_competing_risks_cases,
    load_r_results,
)
from tests.support import assert_close

# The rows of `new_data` in scripts/competing_risks.R.
ROWS = [0, 99, 599]


@pytest.mark.parametrize("name", load_competing_risks_cases())
def test_fine_gray_matches_r(name):
    case = load_competing_risks_cases()[name]
    expected = load_r_results()[f"competing_risks {name}"]
    model = fcr.FineGray(make_unpenalized_cox(), cause=1, censoring="marginal")
    model.fit(case.X, case.y, **case.fit_kwargs)
    assert_close(model.coef_, expected["coef"], atol=1e-8)

    predict_kwargs = case.get_predict_kwargs(ROWS)
    incidence = model.predict_incidence(case.X[ROWS], case.horizon_times, **predict_kwargs)
    assert_close(incidence, expected["incidence"], atol=1e-7)

    # With strata, R's sandwich estimator treats the censoring distribution as known.
    rtol = 0.01 if name == "strata" else 1e-6
    std_errors = model.inference(case.X, case.y, **case.fit_kwargs)["std_error"]
    assert_close(std_errors, expected["std_error"], atol=0, rtol=rtol)


def test_fine_gray_censoring_groups_match_cengroup():
    case = load_censoring_group_case()
    expected = load_r_results()["censoring_groups"]
    model = fcr.FineGray(make_unpenalized_cox(), cause=1, censoring=[3, 4]).fit(case.X, case.y)
    assert_close(model.coef_, expected["coef"], atol=1e-8)
    std_errors = model.inference(case.X, case.y)["std_error"]
    assert_close(std_errors, expected["std_error"], atol=0, rtol=1e-6)
    assert_close(model.log_likelihood(case.X, case.y), expected["log_likelihood"], atol=1e-6)


@pytest.mark.parametrize("name", ["untied", "tied", "delayed_entry"])
def test_cause_specific_incidence_matches_r(name):
    case = load_competing_risks_cases()[name]
    expected = load_r_results()[f"competing_risks {name}"]
    model = fcr.CauseSpecific(make_unpenalized_cox()).fit(case.X, case.y)
    X = case.X[ROWS]
    times = case.horizon_times
    incidence = model.predict_incidence(X, times, cause=1)
    competing_incidence = model.predict_incidence(X, times, cause=2)
    assert_close(incidence, expected["cause_specific_incidence"], atol=1e-7)

    # Survival and conditional incidence follow from the two incidences.
    survival = 1 - incidence - competing_incidence
    assert_close(model.predict_survival(X, times), survival, atol=1e-7)
    conditional = model.predict_incidence(X, times[::-1], cause=1, given=times[0])[:, ::-1]
    assert_close(conditional, (incidence - incidence[:, :1]) / survival[:, :1], atol=1e-7)
