"""`fit_many` batches its outcomes' passes over a wide X, and that changes no result."""

import itertools
from typing import NamedTuple

import numpy as np
import pytest

import fastcensreg as fcr

pytestmark = pytest.mark.slow

ESTIMATOR_TYPES = (fcr.CoxElasticNet, fcr.CoxAdaptiveElasticNet, fcr.BuckleyJamesBAR)


class Fits(NamedTuple):
    single: list
    batched: list
    threaded: list


@pytest.fixture(
    scope="module",
    params=list(itertools.product(ESTIMATOR_TYPES, "CF")),
    ids=lambda param: f"{param[0].__name__}-{param[1]}",
)
def fits(request):
    """Eight outcomes, fitted one at a time, by `fit_many`, and by `fit_many` on three threads."""
    estimator_type, memory_order = request.param
    X = np.asarray(fcr.datasets.make_cox(250, 20_000)[0], np.float32, memory_order)
    rng = np.random.default_rng(0)
    times = rng.exponential(size=(8, 250)) / np.exp(X[:, :8].T)
    outcomes = [fcr.right_censored(time, rng.random(250) < 0.8) for time in times]
    return Fits(
        single=[estimator_type().fit(X, y) for y in outcomes],
        batched=fcr.fit_many(estimator_type(), X, outcomes),
        threaded=fcr.fit_many(estimator_type(), X, outcomes, n_jobs=3),
    )


def test_fit_many_matches_single_fits_bitwise(fits):
    for single, batched, threaded in zip(*fits, strict=True):
        assert np.array_equal(batched.coef_, single.coef_)
        assert np.array_equal(threaded.coef_, single.coef_)


def test_fit_many_halves_design_pass_count(fits):
    single_pass_count = sum(model._solver_statistics_["design_pass_count"] for model in fits.single)
    assert fits.batched[-1]._solver_statistics_["design_pass_count"] < single_pass_count / 2
