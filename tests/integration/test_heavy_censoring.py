"""BuckleyJamesBAR on public data sets in which the majority of rows are censored."""

import pytest

import fastcensreg as fcr
from tests.public_data import load_survset_frame


@pytest.mark.parametrize("name", ["flchain", "hdfail"])
def test_default_fit_converges_and_discriminates(name):
    X, y = load_survset_frame(name)
    has_positive_time = y["time"] > 0
    X = X[has_positive_time]
    y = y[has_positive_time]
    model = fcr.BuckleyJamesBAR().fit(X, y)
    assert model.converged_
    # n_iter_ is the total over the path.
    assert model.n_iter_ < 500
    assert model.score(X, y) > 0.8


@pytest.mark.parametrize("name", ["rott2", "Framingham", "nwtco", "whas500"])
def test_cv_does_not_underfit_relative_to_ebic(name):
    X, y = load_survset_frame(name)
    ebic_concordance = fcr.BuckleyJamesBAR(criterion="ebic").fit(X, y).score(X, y)
    cv_concordance = fcr.BuckleyJamesBAR(criterion="cv").fit(X, y).score(X, y)
    assert cv_concordance >= ebic_concordance - 0.005 > 0.65
