"""Fits where the data has no events or no signal, or the penalty excludes every variable."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import assert_close, make_base_data


@pytest.mark.parametrize("alpha", [None, 0.1])
def test_outcome_without_events_is_rejected(estimator_type, alpha):
    X, y = make_base_data(60)
    y["event"] = False
    with pytest.raises(ValueError, match=r"(no|0) events"):
        estimator_type(alpha=alpha).fit(X, y)


@pytest.mark.parametrize("estimator_type", [fcr.CoxAdaptiveElasticNet, fcr.BuckleyJamesBAR])
def test_pure_noise_selects_almost_no_variables(estimator_type):
    model_sizes = []
    for seed in range(8):
        X, y, _ = fcr.datasets.make_cox(100, 500, coef=[], random_state=seed)
        model_sizes.append(np.count_nonzero(estimator_type().fit(X, y).coef_))
    assert np.median(model_sizes) <= 1
    assert np.mean(model_sizes) <= 3


def test_null_model_warns_and_has_empty_tables(estimator_type):
    X, y = make_base_data()
    with pytest.warns(UserWarning, match="No variable was selected"):
        model = estimator_type(alpha=100).fit(X, y)
    assert model.summary().empty
    assert model.inference(X, y).empty


def test_null_model_predicts_kaplan_meier_curve_for_every_row(estimator_type):
    X, y = make_base_data()
    model = estimator_type(alpha=100).fit(X, y)
    times = [0.1, 0.5, 1, 2]
    at_risk_counts = (y["time"] >= y["time"][:, None]).sum(axis=1)
    hazard_increments = y["event"] / at_risk_counts
    kaplan_meier = [np.prod(1 - hazard_increments[y["time"] <= time]) for time in times]
    assert_close(model.predict_survival(X[:2], times), [kaplan_meier] * 2, 0.01)
    assert model.score(X, y) == 0.5
