"""The fitted attributes, which are views of one immutable state."""

import copy

import pytest
from sklearn.exceptions import NotFittedError

from tests.support import assert_close, make_base_data


def test_unfitted_estimator_has_no_fitted_attributes(estimator_type):
    estimator = estimator_type()
    names = [
        name for name in dir(estimator_type) if name.endswith("_") and not name.startswith("_")
    ]
    assert {"coef_", "alpha_", "strata_"} <= set(names)
    for name in names:
        with pytest.raises(NotFittedError):
            getattr(estimator, name)


def test_assigned_coef_changes_predictions_of_that_estimator_only(estimator_type):
    X, y = make_base_data()
    model = estimator_type().fit(X, y)
    risk_scores = model.predict_risk(X)
    original = copy.copy(model)
    model.coef_ = 2 * model.coef_
    assert_close(model.predict_risk(X), 2 * risk_scores, 0)
    assert_close(original.predict_risk(X), risk_scores, 0)


def test_refit_replaces_assigned_attribute(estimator_type):
    X, y = make_base_data()
    model = estimator_type().fit(X, y)
    alpha = model.alpha_
    model.alpha_ = 123.0
    assert model.alpha_ == 123
    assert model.fit(X, y).alpha_ == alpha
