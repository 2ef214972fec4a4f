"""`relax` refits the selected columns without the L1 penalty."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.problems.cox import assert_certified, make_cox_problem
from tests.support import assert_close


def make_sparse_signal_data():
    return fcr.datasets.make_cox(300, 200, effect_size=(0.6, 0.8))


def test_relaxed_lasso_matches_unpenalized_fit_of_selected_columns():
    X, y, fit_kwargs = make_cox_problem(1, n_rows=200, n_columns=12)
    lasso = fcr.CoxElasticNet(alpha=0.06, l1_ratio=1).fit(X, y, **fit_kwargs)
    relaxed = fcr.CoxElasticNet(alpha=0.06, l1_ratio=1, relax=True).fit(X, y, **fit_kwargs)
    is_selected = lasso.coef_ != 0
    assert 0 < is_selected.sum() < 12
    assert (relaxed.relax_, lasso.relax_) == (True, False)
    assert np.array_equal(relaxed.coef_ != 0, is_selected)
    unpenalized = fcr.CoxElasticNet(alpha=0).fit(X[:, is_selected], y, **fit_kwargs)
    assert_close(relaxed.coef_[is_selected], unpenalized.coef_)


@pytest.mark.parametrize("criterion", ["cv", "bic"])
def test_auto_relaxes_when_criterion_improves(criterion):
    X, y, true_coef = make_sparse_signal_data()
    automatic = fcr.CoxElasticNet(l1_ratio=1, relax="auto", criterion=criterion).fit(X, y)
    unrelaxed = fcr.CoxElasticNet(l1_ratio=1, relax=False, criterion=criterion).fit(X, y)
    assert automatic.relax_
    assert_certified(automatic, X, y)
    assert automatic.criterion_path_.min() < unrelaxed.criterion_path_.min()
    automatic_error = np.square(automatic.coef_ - true_coef).sum()
    unrelaxed_error = np.square(unrelaxed.coef_ - true_coef).sum()
    assert automatic_error < unrelaxed_error / 2


def test_fixed_alpha_is_not_relaxed_by_default():
    X, y, _ = make_sparse_signal_data()
    assert not fcr.CoxAdaptiveElasticNet(alpha=0.01).fit(X, y).relax_


def test_relaxing_a_saturated_model_raises():
    X, y, _ = fcr.datasets.make_cox(40, 200)
    with pytest.raises(
        ValueError, match="can't refit the selected variables without the L1 penalty"
    ):
        fcr.CoxElasticNet(alpha=0.01, l1_ratio=1, relax=True).fit(X, y)
