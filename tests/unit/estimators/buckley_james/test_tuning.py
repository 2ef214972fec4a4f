"""The alpha grid, the automatic choice of criterion, and the selected model."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.problems.buckley_james import CENSORING_KINDS, make_aft_problem
from tests.public_data import load_survset_frame
from tests.support import assert_close, assert_same_model


@pytest.mark.parametrize("criterion", ["ebic", "bic", "cv", "cv_1se"])
@pytest.mark.parametrize("kind", ["right", "left", "double", "partly_interval", "interval"])
def test_criterion_selects_strong_effects(kind, criterion):
    X, y, true_coef = fcr.datasets.make_aft(600, 20, kind=kind)
    model = fcr.BuckleyJamesBAR(criterion=criterion).fit(X, y)
    assert model.coef_[true_coef != 0].all()
    assert np.square(model.coef_ - true_coef).sum() < 0.15


def test_automatic_grid_is_geometric_from_alpha_max():
    X, y = make_aft_problem()
    model = fcr.BuckleyJamesBAR().fit(X, y)
    assert model.coef_path_.toarray()[:2].any(axis=1).tolist() == [False, True]
    assert_close(model.alphas_[1:] / model.alphas_[:-1], 0.75, atol=1e-12)


@pytest.mark.parametrize("kind", CENSORING_KINDS)
def test_refit_at_tuned_alpha_reproduces_model(kind):
    X, y = make_aft_problem(kind)
    model = fcr.BuckleyJamesBAR().fit(X, y)
    assert_same_model(fcr.BuckleyJamesBAR(alpha=model.alpha_).fit(X, y), model, atol=1e-9)


def test_unpenalized_column_is_nonzero_at_every_alpha():
    X, y = make_aft_problem()
    model = fcr.BuckleyJamesBAR(penalty_factor={"x11": 0}).fit(X, y)
    assert model.coef_path_.toarray()[:, 11].all()
    assert fcr.BuckleyJamesBAR().fit(X, y).coef_[11] == 0


def test_auto_criterion_uses_ebic_for_strong_effects():
    X, y, _ = fcr.datasets.make_aft(300, 50)
    model = fcr.BuckleyJamesBAR().fit(X, y)
    assert (model.criterion_, model.ridge_) == ("ebic", 0)
    assert_same_model(model, fcr.BuckleyJamesBAR(criterion="ebic").fit(X, y))


def test_auto_criterion_uses_cv_for_weak_effects():
    X, y = load_survset_frame("DLBCL")
    model = fcr.BuckleyJamesBAR().fit(X, y)
    assert model.criterion_ == "cv"
    assert_same_model(model, fcr.BuckleyJamesBAR(criterion="cv", ridge=model.ridge_).fit(X, y))
    refit = fcr.BuckleyJamesBAR(alpha=model.alpha_, ridge=model.ridge_).fit(X, y)
    assert_same_model(model, refit, atol=1e-9)
