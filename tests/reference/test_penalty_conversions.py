"""The table in docs/cox.md that converts other libraries' penalties. See also test_r_glmnet.py."""

import numpy as np
import pandas as pd
import pytest
lazy from lifelines import CoxPHFitter
lazy from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis

import fastcensreg as fcr
from tests.problems.cox import make_cox_problem

X, y, _ = make_cox_problem(0, features=["ties"])
N_ROWS = len(y)


def fit_coefficients(**params):
    return fcr.CoxElasticNet(tol=1e-8, **params).fit(X, y).coef_


def fit_at_lambdas(l1, l2, **params):
    alpha = l1 + 2 * l2
    return fit_coefficients(alpha=alpha, l1_ratio=l1 / alpha, **params)


@pytest.mark.parametrize("normalize", [False, True])
def test_elastic_net_matches_scikit_survival(normalize):
    peer = CoxnetSurvivalAnalysis(alphas=[0.005], l1_ratio=0.7, normalize=normalize, tol=1e-16)
    # `normalize` scales the columns to unit norm instead of unit variance.
    scale = np.sqrt(N_ROWS) if normalize else 1
    l1 = 0.005 * 0.7 * scale
    l2 = 0.005 * 0.3 * scale**2 / 2
    actual = fit_at_lambdas(l1, l2, ties="breslow", standardize=normalize)
    assert actual == pytest.approx(peer.fit(X, y).coef_[:, 0], abs=1e-6)


def test_ridge_matches_scikit_survival():
    expected = CoxPHSurvivalAnalysis(alpha=20.0, tol=1e-14).fit(X, y).coef_
    actual = fit_coefficients(alpha=20 / N_ROWS, l1_ratio=0, ties="breslow", standardize=False)
    assert actual == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("l1_ratio", [0.0, 0.6])
def test_elastic_net_matches_lifelines(l1_ratio):
    frame = pd.DataFrame(X).add_prefix("x").assign(time=y["time"], event=y["event"])
    peer = CoxPHFitter(penalizer=0.1, l1_ratio=l1_ratio)
    peer.fit(frame, "time", "event", fit_options={"precision": 1e-12, "r_precision": 1e-15})
    # lifelines standardizes with the divisor n - 1.
    scale = np.sqrt(N_ROWS / (N_ROWS - 1))
    actual = fit_at_lambdas(0.1 * l1_ratio * scale, 0.1 * (1 - l1_ratio) * scale**2 / 2)
    assert actual == pytest.approx(peer.params_.to_numpy(), abs=1e-5)
