"""The estimators in scikit-survival's metrics and scorers.

Each test imports scikit-survival itself, so that conftest.py can skip it if that fails.
"""

import inspect
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_selection import RFE
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fastcensreg as fcr
from tests.support import make_base_data, make_base_frame


def test_cox_score_matches_harrell_concordance(cox_type):
    from sksurv import metrics

    X, y = make_base_data()
    model = cox_type().fit(X, y)
    expected, *_ = metrics.concordance_index_censored(y["event"], y["time"], model.predict(X))
    assert model.score(X, y) == pytest.approx(expected)


def test_scorers_of_cox_estimator_match_metrics(cox_type):
    from sksurv import metrics

    X, y = make_base_data()
    times = np.quantile(y["time"], [0.2, 0.4, 0.6])
    model = cox_type().fit(X, y)
    risks = model.predict(X)

    concordance, *_ = metrics.concordance_index_ipcw(y, y, risks, tau=times[-1])
    scorer = metrics.as_concordance_index_ipcw_scorer(cox_type(), tau=times[-1])
    assert scorer.fit(X, y).score(X, y) == pytest.approx(concordance)

    _, mean_auc = metrics.cumulative_dynamic_auc(y, y, risks, times)
    scorer = metrics.as_cumulative_dynamic_auc_scorer(cox_type(), times)
    assert scorer.fit(X, y).score(X, y) == pytest.approx(mean_auc)

    brier_score = metrics.integrated_brier_score(y, y, model.predict_survival(X, times), times)
    scorer = metrics.as_integrated_brier_score_scorer(cox_type(), times)
    assert scorer.fit(X, y).score(X, y) == pytest.approx(-brier_score)


def make_risk_scorers(estimator, y):
    from sksurv import metrics

    times = np.quantile(y["time"], [0.3, 0.6])
    return [
        metrics.as_concordance_index_ipcw_scorer(estimator, tau=times[1]),
        metrics.as_cumulative_dynamic_auc_scorer(estimator, times),
    ]


def test_risk_scorers_reject_predicted_times_through_any_wrapper():
    from sksurv.meta import Stacking

    X, y = make_base_frame()
    model = fcr.BuckleyJamesBAR(alpha=0.01)
    search = GridSearchCV(model, {"alpha": [0.01]}, cv=2)
    stacking = Stacking(clone(model), [("cox", fcr.CoxElasticNet(alpha=0.01))])
    estimators = [model, make_pipeline(FunctionTransformer(), search), RFE(model), stacking]
    for scorer in [stacking, *(*make_risk_scorers(estimator, y) for estimator in estimators)]:
        assert (scorer.fit(X, y).predict(X) > 0).all()
        with pytest.raises(TypeError, match="make_scorer"):
            scorer.score(X, y)


def test_brier_scorer_accepts_buckley_james():
    from sksurv import metrics

    X, y = make_base_data()
    times = np.quantile(y["time"], [0.2, 0.6])
    scorer = metrics.as_integrated_brier_score_scorer(fcr.BuckleyJamesBAR(), times).fit(X, y)
    survival = scorer.estimator_.predict_survival(X, times)
    assert scorer.score(X, y) == pytest.approx(
        -metrics.integrated_brier_score(y, y, survival, times)
    )


def test_stacking_uses_predicted_time_as_feature_under_scorer():
    from sksurv import metrics
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.meta import Stacking

    X, y = make_base_data(400)
    stacking = Stacking(CoxPHSurvivalAnalysis(), [("bar", fcr.BuckleyJamesBAR())])
    scorer = make_risk_scorers(stacking, y)[0].fit(X, y)
    risks = stacking.estimators_[0].predict_risk(X)
    expected, *_ = metrics.concordance_index_ipcw(y, y, risks, scorer.tau)
    assert expected > 0.7
    assert scorer.score(X, y) == pytest.approx(expected)


def test_unpickled_scorer_rejects_predicted_times(monkeypatch):
    X, y = make_base_data()
    scorer = make_risk_scorers(fcr.BuckleyJamesBAR(), y)[0].fit(X, y)
    pickled = pickle.dumps(scorer)
    monkeypatch.setattr(type(scorer), "score", inspect.unwrap(type(scorer).score))  # a new process
    with pytest.raises(TypeError, match="make_scorer"):
        pickle.loads(pickled).score(X, y)
