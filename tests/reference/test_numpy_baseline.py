"""The NumPy Cox baseline is the oracle of other tests, so it is checked against R here."""

import numpy as np
import pytest

from bench.cox import baseline
from tests.reference.cases import TIE_METHODS, load_cox_cases, load_glmnet_cases, load_r_results

pytestmark = pytest.mark.parametrize("ties", TIE_METHODS)


@pytest.mark.parametrize("name", load_cox_cases())
def test_baseline_fit_matches_coxph(name, ties):
    case = load_cox_cases()[name]
    expected = load_r_results()[f"coxph {name} {ties}"]
    likelihood = baseline.PartialLikelihood(case.y, ties, **case.score_kwargs)
    (coef,) = baseline.solve_path(case.X, likelihood, 0, 0)
    assert coef == pytest.approx(expected["coef"], abs=1e-7)
    assert [likelihood.compute_log_likelihood(case.X @ coef)] == pytest.approx(
        expected["log_likelihood"], rel=1e-9
    )


@pytest.mark.parametrize("name", load_glmnet_cases())
def test_kkt_error_accepts_glmnet_path_and_rejects_perturbed_path(name, ties):
    case, params = load_glmnet_cases()[name]
    settings = dict(params)
    alphas = np.array(settings.pop("alpha"))
    l1_ratio = settings.pop("l1_ratio", 0.5)
    l1 = alphas * l1_ratio
    l2 = alphas * (1 - l1_ratio) / 2
    likelihood = baseline.PartialLikelihood(case.y, ties, **case.score_kwargs)

    def compute_kkt_errors(coefs):
        return baseline.compute_optimality_errors(case.X, likelihood, coefs, l1, l2, **settings)

    coefs = np.array(load_r_results()[f"glmnet {name} {ties}"]["coefs"])
    assert (compute_kkt_errors(coefs) < 1e-5).all()
    assert compute_kkt_errors(0.99 * coefs)[-1] > 1e-3
    assert not (compute_kkt_errors(coefs * np.nan) < 1).any()
