"""The per-row arguments (`sample_weight`, `groups`, `strata`, `offset`) of fitted models."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import make_base_frame


@pytest.mark.parametrize("argument_name", ["sample_weight", "groups", "strata", "offset"])
def test_inference_requires_argument_passed_to_fit(argument_name):
    X, y = make_base_frame()
    model = fcr.CoxElasticNet().fit(X, y, **{argument_name: np.arange(len(y)) % 7})
    with pytest.raises(ValueError, match=rf"fitted with {argument_name}, but .* is None"):
        model.inference(X, y)


@pytest.mark.parametrize("argument_name", ["strata", "offset"])
def test_scores_and_predictions_require_argument_passed_to_fit(cox_type, argument_name):
    X, y = make_base_frame(400)
    model = cox_type().fit(X, y, **{argument_name: np.arange(len(y)) % 3})
    calls = [
        lambda: model.score(X, y),
        lambda: model.log_likelihood(X, y),
        lambda: fcr.partial_likelihood_scorer(model, X, y),
        lambda: model.predict_survival(X, [1]),
        lambda: model.predict_median(X),
        lambda: model.predict_survival_function(X),
        lambda: model.plot_survival(X),
    ]
    if argument_name == "offset":
        calls.append(lambda: model.predict_risk(X))
    for call in calls:
        with pytest.raises(ValueError, match=rf"fitted with {argument_name}, but .* is None"):
            call()


def test_inference_rejects_single_group(estimator_type):
    X, y = make_base_frame()
    model = estimator_type(penalty_factor=[0] * X.shape[1]).fit(X, y)
    with pytest.raises(ValueError, match="at least 2 groups"):
        model.inference(X, y, groups=np.zeros(len(y)))


def test_inference_with_three_groups_applies_small_sample_correction(estimator_type):
    X, y = make_base_frame()
    model = estimator_type(penalty_factor=[0] * X.shape[1]).fit(X, y)
    table = model.inference(X, y, groups=np.arange(len(y)) % 3)
    # The 97.5% quantile of Student's t with G - 1 = 2 degrees of freedom, times sqrt(G / (G - 1)).
    critical_value = 4.302653 * np.sqrt(3 / 2)
    ratios = (table["upper"] - table["coef"]) / (critical_value * table["std_error"])
    if estimator_type is fcr.BuckleyJamesBAR:
        # Its std_error is the jackknife's, which includes the factor sqrt(G / (G - 1)).
        ratios *= np.sqrt(3 / 2)
    # The leverage correction may add more, and the degrees of freedom are between 1 and 2.
    assert ratios.between(1 - 1e-6, 4).all()
