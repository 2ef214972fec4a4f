"""Elastic-net Cox paths match the recorded results of R's glmnet."""

import numpy as np
import pytest
from scipy import sparse

import fastcensreg as fcr
from tests.reference.cases import TIE_METHODS, load_glmnet_cases, load_r_results

pytestmark = pytest.mark.parametrize("ties", TIE_METHODS)


@pytest.mark.parametrize("convert", [np.ascontiguousarray, np.asfortranarray, sparse.csc_array])
@pytest.mark.parametrize("name", load_glmnet_cases())
def test_path_matches_glmnet(name, convert, ties):
    case, params = load_glmnet_cases()[name]
    model = fcr.CoxElasticNet(ties=ties, criterion="bic", tol=1e-7, **params, **case.params)
    actual = model.fit(convert(case.X), case.y, **case.fit_kwargs).coef_path_.toarray()
    expected = np.array(load_r_results()[f"glmnet {name} {ties}"]["coefs"])
    assert actual == pytest.approx(expected, abs=1e-5, rel=0)
    assert np.array_equal(actual == 0, expected == 0)


def test_adaptive_fit_with_gamma_zero_matches_glmnet(ties):
    case, params = load_glmnet_cases()["all_features"]
    expected_path = np.array(load_r_results()[f"glmnet all_features {ties}"]["coefs"])
    for alpha, expected in zip(params["alpha"], expected_path, strict=True):
        model = fcr.CoxAdaptiveElasticNet(
            alpha=alpha / 2, ridge=alpha / 4, initial_alpha=1.0, gamma=0, ties=ties, tol=1e-7
        )
        model.fit(case.X, case.y, **case.fit_kwargs)
        assert model.coef_ == pytest.approx(expected, abs=1e-5, rel=0)
