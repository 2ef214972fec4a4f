"""Fits where X is rank deficient, has one column, or has non-identifiable coefficients."""

import numpy as np
import pytest
from SurvSet.data import SurvLoader

import fastcensreg as fcr
from bench.cox import baseline
from tests.support import assert_close, make_base_data, make_base_frame


def test_lasso_with_more_columns_than_rows_satisfies_kkt_conditions_at_small_alpha():
    X, y = make_base_data(60, 200)
    model = fcr.CoxElasticNet(l1_ratio=1, alpha=0.01).fit(X, y)
    assert model.converged_
    likelihood = baseline.PartialLikelihood(y)
    assert baseline.compute_optimality_errors(X, likelihood, model.coef_, 0.01, 0) <= 1e-4


def test_fit_with_more_columns_than_rows_converges_at_small_alpha(estimator_type):
    X, y = make_base_data(60, 200)
    model = estimator_type(alpha=0.01).fit(X, y)
    assert model.converged_
    assert np.isfinite(model.coef_).all()


def test_fit_accepts_single_column(estimator_type):
    X, y = make_base_data()
    assert estimator_type().fit(X[:, :1], y).score(X[:, :1], y) > 0.65


def test_cross_validation_converges_with_constant_and_nearly_constant_columns(estimator_type):
    X, y = make_base_data()
    X[:, 3] = 0.1
    X[:, 4] = np.arange(len(y)) == 7  # constant in the training rows of one fold
    model = estimator_type(criterion="cv", cv=3).fit(X, y)
    assert model.converged_
    assert model.coef_[3] == 0
    assert model.coef_[:2].all()
    assert np.isfinite(model.criterion_path_).all()


def test_unpenalized_duplicate_column_warns_and_does_not_change_risks(estimator_type):
    X, y = make_base_data()
    frame = make_base_frame()[0].assign(duplicate=X[:, 0])
    parameters = {"alpha": 0}
    if estimator_type is fcr.CoxAdaptiveElasticNet:
        parameters |= {"ridge": 0, "gamma": 0}
    with pytest.warns(UserWarning, match="'duplicate'"):
        model = estimator_type(**parameters).fit(frame, y)
    expected = estimator_type(**parameters).fit(X, y)
    assert_close(model.predict_risk(frame), expected.predict_risk(X), 1e-2)


@pytest.fixture(scope="module")
def gse1992():
    return SurvLoader().load_dataset("gse1992")["df"]


@pytest.mark.filterwarnings("default::sklearn.exceptions.ConvergenceWarning")
def test_unpenalized_level_without_events(estimator_type, gse1992):
    X = gse1992.filter(regex="^(num|fac)_").dropna(axis=1)
    y = fcr.right_censored(gse1992.time, gse1992.event)
    factor_names = X.filter(regex="^fac_").columns
    contrasts_without_events = [
        f"{name}={level}"
        for name in factor_names
        for level, event_count in gse1992.groupby(name, observed=True).event.sum()[1:].items()
        if event_count == 0
    ]
    # An empty pattern would match any warning.
    assert contrasts_without_events
    model = estimator_type(penalty_factor=dict.fromkeys(factor_names, 0))
    if estimator_type is fcr.BuckleyJamesBAR:
        with pytest.warns(Warning, match="|".join(contrasts_without_events)):
            model.fit(X, y)
    else:
        assert model.fit(X, y).summary().loc[contrasts_without_events, "coef"].abs().max() < 5
    assert np.isfinite(model.predict_survival(X, [10, 50])).all()
    assert model.score(X, y) > 0.65
