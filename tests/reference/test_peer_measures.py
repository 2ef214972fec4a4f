"""Performance measures and nonparametric estimates match scikit-survival's and lifelines'."""

import numpy as np
import pytest
lazy from lifelines import KaplanMeierFitter
lazy from sksurv.metrics import (
    brier_score,
    concordance_index_censored,
    concordance_index_ipcw,
    cumulative_dynamic_auc,
)
lazy from sksurv.nonparametric import cumulative_incidence_competing_risks, kaplan_meier_estimator

import fastcensreg as fcr
from tests.problems.buckley_james import compute_residual_bounds, make_aft_problem
from tests.problems.competing_risks import (
    get_cause_kwargs,
    make_clinic_estimator,
    make_incomplete_clinic_data,
)
from tests.problems.cox import make_cox_problem
from tests.problems.folds import make_splits
from tests.support import assert_close, make_base_data


def compute_peer_concordance(y, risks):
    return concordance_index_censored(y["event"], y["time"], risks)[0]


def test_score_matches_scikit_survival():
    X, y, _ = make_cox_problem(0, features=["ties"])
    model = fcr.CoxElasticNet(alpha=0.01).fit(X, y)
    expected = compute_peer_concordance(y, model.predict(X))
    assert model.score(X, y) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("model_type", "atol"),
    # BAR solves its folds only to a fraction of a standard error.
    [(fcr.CoxElasticNet, 1e-9), (fcr.BuckleyJamesBAR, 5e-3)],
)
def test_concordance_criterion_matches_scikit_survival(model_type, atol):
    X, y, _ = fcr.datasets.make_cox(200, 10)
    # None gives the null model, so the highest concordance is selected.
    alphas = [0.01, 0.003, 0.001]
    splits = make_splits(np.arange(200) % 4)

    def compute_held_out_concordance(alpha, train, test):
        model = model_type(alpha=alpha, tol=1e-8).fit(X[train], y[train])
        return compute_peer_concordance(y[test], model.predict_risk(X[test]))

    expected = [
        np.mean([compute_held_out_concordance(alpha, *split) for split in splits])
        for alpha in alphas
    ]
    model = model_type(alpha=alphas, criterion="concordance", cv=splits, tol=1e-8).fit(X, y)
    assert_close(1 - model.criterion_path_, expected, atol=atol)
    assert model.alpha_ == alphas[model.criterion_path_.argmin()]


def test_time_dependent_measures_match_scikit_survival(estimator_type):
    times = [0.2, 0.9]
    model = estimator_type().fit(*make_base_data(300))
    X, y = make_base_data(500, seed=1)
    actual = model.evaluate(X, y, times).table["estimate"]
    survival = model.predict_survival(X, times)

    uno_concordance = concordance_index_ipcw(y, y, model.predict_risk(X), times[-1])[0]
    assert_close(actual["uno_concordance"], uno_concordance, atol=1e-9)
    assert_close(actual["auc"], cumulative_dynamic_auc(y, y, 1 - survival, times)[0], atol=1e-9)
    assert_close(actual["brier"], brier_score(y, y, survival, times)[1], atol=1e-9)

    step_times, kaplan_meier = kaplan_meier_estimator(y["event"], y["time"])
    observed_risk = 1 - kaplan_meier[step_times.searchsorted(times) - 1]
    predicted_risk = (1 - survival).mean(axis=0)
    assert_close(actual["observed_expected"], observed_risk / predicted_risk, atol=1e-9)


@pytest.mark.parametrize("model_type", [fcr.FineGray, fcr.CauseSpecific])
def test_mean_incidence_is_close_to_aalen_johansen(model_type, cox_type):
    times = [0.5, 2]
    frame, y = make_incomplete_clinic_data()
    model = make_clinic_estimator(model_type, cox_type).fit(frame, y)
    incidence = model.predict_incidence(
        frame[model.used_features_], times, **get_cause_kwargs(model, "relapse")
    )
    cause_codes = np.select([~y["event"], y["cause"] == "relapse"], [0, 2], default=1)
    step_times, curves = cumulative_incidence_competing_risks(cause_codes, y["time"])
    assert_close(incidence.mean(axis=0), curves[2, step_times.searchsorted(times) - 1], atol=0.03)


@pytest.mark.parametrize(("kind", "sign"), [("right", 1), ("left", -1)], ids=["right", "left"])
def test_one_sided_residual_distribution_matches_lifelines_kaplan_meier(kind, sign):
    X, y = make_aft_problem(kind)
    counts = np.random.default_rng(0).integers(1, 4, len(y))
    model = fcr.BuckleyJamesBAR(weight_type="frequency").fit(X, y, counts)

    # Negation turns left censoring into right censoring, and lifelines needs positive durations.
    shift = 20
    lower, upper = compute_residual_bounds(model, X, y)
    durations = shift + (lower if kind == "right" else -upper)
    peer = KaplanMeierFitter().fit(durations, lower == upper, weights=counts)

    # Compare between the steps, except at near ties, which a fixed point can produce.
    ordered = np.sort(durations)
    midpoints = ((ordered[:-1] + ordered[1:]) / 2)[np.diff(ordered) > 1e-6]
    times = model.predict(X[:1]) * np.exp(sign * (midpoints - shift))
    survival = model.predict_survival(X[:1], times, extrapolate="hazard")[0]
    actual = survival if kind == "right" else 1 - survival
    assert_close(actual, peer.predict(midpoints), atol=1e-9)
