"""`make_scorer` against the table of `evaluate`, and in scikit-learn's searches."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Lasso
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fastcensreg as fcr
from tests.support import assert_close, make_base_data, select_rows

TIMES = [0.2, 0.6]
MEASURES = [
    "concordance",
    "uno_concordance",
    "calibration_slope",
    "auc",
    "brier",
    "observed_expected",
]
SCORERS = {measure: fcr.make_scorer(measure, TIMES) for measure in MEASURES}
COX = fcr.CoxElasticNet(alpha=0.02)


def compute_expected_scores(table):
    assert set(table.index) == set(MEASURES)
    estimates = {measure: table.loc[[measure], "estimate"] for measure in MEASURES}
    estimates["calibration_slope"] = -abs(estimates["calibration_slope"] - 1)
    estimates["brier"] = -estimates["brier"]
    estimates["observed_expected"] = -abs(np.log(estimates["observed_expected"]))
    return [values.mean() for values in estimates.values()]


@pytest.mark.parametrize(
    "estimator",
    [COX, fcr.BuckleyJamesBAR(alpha=0.02), fcr.FineGray(COX, cause=1), fcr.CauseSpecific(COX)],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scores_match_evaluation_table(estimator):
    X, y = make_base_data(400)
    if hasattr(estimator, "estimator"):
        y = fcr.competing_risks(y["time"], y["event"] * np.resize([1, 1, 2], len(y)))
    pipeline = make_pipeline(FunctionTransformer(np.negative), clone(estimator))
    pipeline.fit(X[:200], y[:200])
    expected = compute_expected_scores(pipeline[-1].evaluate(-X[200:], y[200:], TIMES).table)
    scorers = pickle.loads(pickle.dumps(SCORERS))
    frozen = FrozenEstimator(pipeline)
    assert_close([scorer(frozen, X[200:], y[200:]) for scorer in scorers.values()], expected)


def test_metadata_is_routed_without_request():
    X, y = make_base_data(300)
    rows = np.arange(len(y))
    metadata = {
        "sample_weight": np.random.default_rng(0).uniform(0.2, 2, len(y)),
        "groups": rows // 3,
        "strata": rows % 2,
        "offset": X[:, 2] / 4,
    }
    pipeline = make_pipeline(FunctionTransformer(), COX)
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_validate(pipeline, X, y, cv=2, scoring=SCORERS, params=metadata)
    for fold, (train, test) in enumerate(KFold(2).split(X)):
        model = clone(COX).fit(X[train], y[train], **select_rows(metadata, train))
        table = model.evaluate(X[test], y[test], TIMES, **select_rows(metadata, test)).table
        actual = [scores[f"test_{measure}"][fold] for measure in MEASURES]
        assert_close(actual, compute_expected_scores(table))


def test_search_prefers_weak_penalty_to_strong_shrinkage():
    X, y = make_base_data(400)
    scorers = {measure: SCORERS[measure] for measure in ["brier", "calibration_slope"]}
    estimator = fcr.CoxElasticNet(l1_ratio=0)
    search = GridSearchCV(estimator, {"alpha": [5, 0.01]}, scoring=scorers, refit="brier", cv=2)
    search.fit(X, y, sample_weight=np.ones(len(y)))
    for measure, scorer in scorers.items():
        assert search.cv_results_[f"rank_test_{measure}"].tolist() == [2, 1]
        assert scorer(search, X, y) == scorer(search.best_estimator_, X, y)


def test_time_after_training_follow_up_is_scored():
    X, y = make_base_data(400)
    is_early = y["time"] < 0.5
    model = clone(COX).fit(X[is_early], y[is_early])
    expected = model.evaluate(X, y, 0.6, extrapolate="level").table.loc["brier", "estimate"]
    assert fcr.make_scorer("brier", 0.6)(model, X, y) == -expected


def test_invalid_arguments_are_named():
    with pytest.raises(ValueError, match=r"measure.*uno_concordance"):
        fcr.make_scorer("accuracy")
    with pytest.raises(ValueError, match="'brier' needs times"):
        fcr.make_scorer("brier")
    X, y = make_base_data()
    with pytest.raises(TypeError, match="fastcensreg's estimators, not Lasso"):
        SCORERS["auc"](Lasso(), X, y)


def test_measure_that_is_undefined_for_interval_censoring_is_rejected():
    X, y, _ = fcr.datasets.make_aft(200, 4, coef=[1, -1], kind="interval")
    model = fcr.BuckleyJamesBAR(alpha=0.02).fit(X, y)
    assert fcr.make_scorer("concordance")(model, X, y) > 0.7
    with pytest.raises(ValueError, match="'uno_concordance' is undefined"):
        fcr.make_scorer("uno_concordance")(model, X, y)
