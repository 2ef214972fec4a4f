"""The residual distribution is the nonparametric maximum likelihood estimate (NPMLE)."""

import numpy as np
import pytest

import fastcensreg as fcr
from bench.buckley_james import baseline
from tests.problems.buckley_james import CENSORING_KINDS, compute_residual_bounds, make_aft_problem
from tests.support import assert_close


def fit_null_model(y):
    X = np.arange(len(y))[:, None]
    return fcr.BuckleyJamesBAR(alpha=1e6, log_time=False).fit(X, y)


def extract_residual_distribution(model, X):
    """Return the atoms and masses of the residual distribution, from row 0's survival curve."""
    curve = model.predict_survival_function(X[:1], extrapolate="hazard")[0]
    atoms = np.log(curve.x / model.predict(X[:1]))
    masses = -np.diff(curve.y, prepend=1)
    return atoms, masses


def test_right_censoring_matches_closed_form_kaplan_meier():
    # The masses are 1/5, 4/15, 4/15 and 4/15 at 1, 3, 4 and 6: the maximum counts as an event.
    model = fit_null_model(fcr.right_censored([1, 2, 3, 4, 6], [1, 0, 1, 1, 0]))
    assert_close(model.imputed_response_, [1, 13 / 3, 3, 4, 6], atol=1e-9)
    # The intercept uses a parametric tail, whose mean is slightly above 6.
    assert 11 / 3 < model.intercept_ < 11 / 3 + 4 / 15 * 3
    assert model.tail_mass_ == pytest.approx(4 / 15)
    survival = model.predict_survival([[0]], [0, 1, 3.5, 6])
    assert_close(survival, [[1, 4 / 5, 8 / 15, 4 / 15]], atol=1e-9)
    assert_close(model.predict_median([[0]]), [4], atol=1e-9)


def test_row_censored_at_event_time_is_imputed_after_it():
    model = fit_null_model(fcr.right_censored([1, 1, 3], [1, 0, 1]))
    assert_close(model.imputed_response_, [1, 3, 3], atol=1e-9)


def test_interval_censoring_matches_closed_form_turnbull():
    # With mass p on (1, 2] and 1 - p on (3, 4], the likelihood p² (1 - p) is largest at p = 2/3.
    model = fit_null_model(fcr.interval_censored([0, 1, 1, 3], [2, 2, 4, 5]))
    assert_close(model.imputed_response_, [1.5, 1.5, 13 / 6, 3.5], atol=1e-5)
    assert_close(model.predict_survival([[0]], [1, 3, 4]), [[1, 1 / 3, 0]], atol=1e-5)


@pytest.mark.parametrize("kind", ["double", "partly_interval", "interval", "current_status"])
@pytest.mark.parametrize("seed", range(3))
def test_two_sided_censoring_meets_npmle_kkt_conditions(kind, seed):
    """The gradient in each Turnbull interval's mass is at most 1, and 1 where the mass is > 0."""
    X, y = make_aft_problem(kind, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.2, 2, len(y))
    model = fcr.BuckleyJamesBAR().fit(X, y, weights)
    support, incidence = baseline.find_turnbull_intervals(*compute_residual_bounds(model, X, y))
    atoms, masses = extract_residual_distribution(model, X)

    # Atoms outside the support's range are the parametric tails of its unbounded intervals.
    nearest_indices = np.abs(support - atoms[:, None]).argmin(axis=1)
    is_interior = (support[0] <= atoms) & (atoms <= support[-1])
    assert_close(support[nearest_indices[is_interior]], atoms[is_interior], atol=1e-8)

    interval_masses = np.bincount(nearest_indices, masses, len(support))
    gradient = weights / weights.sum() / (incidence @ interval_masses) @ incidence
    assert gradient.max() <= 1 + 1e-4
    assert_close(gradient[interval_masses > 1e-4], 1, atol=1e-4)


@pytest.mark.parametrize("kind", CENSORING_KINDS)
def test_imputed_responses_are_conditional_means(kind):
    X, y = make_aft_problem(kind, n_rows=120)
    model = fcr.BuckleyJamesBAR().fit(X, y)
    residuals = baseline.impute_residuals(*compute_residual_bounds(model, X, y), np.ones(len(y)))
    assert_close(model.imputed_response_ - np.log(model.predict(X)), residuals, atol=2e-3)
    atoms, masses = extract_residual_distribution(model, X)
    assert atoms @ masses == pytest.approx(0, abs=1e-9)
    if model.tail_mass_ == 0:
        assert residuals.mean() == pytest.approx(0, abs=1e-3)


def test_all_encodings_of_right_censoring_match_bitwise():
    X, y = make_aft_problem()
    time = y["time"]
    event = y["event"]
    expected = fcr.BuckleyJamesBAR().fit(X, y).coef_
    as_doubly_censored = fcr.doubly_censored(time, np.zeros(len(y), bool), ~event)
    as_interval_censored = fcr.interval_censored(time, np.where(event, time, np.nan))
    assert_close(fcr.BuckleyJamesBAR().fit(X, as_doubly_censored).coef_, expected, atol=0)
    assert_close(fcr.BuckleyJamesBAR().fit(X, as_interval_censored).coef_, expected, atol=0)


def test_lower_bound_of_zero_is_left_censoring():
    X, y = make_aft_problem("interval")
    zero_bounded = fcr.interval_censored(np.maximum(y["lower"], 0), y["upper"])
    assert (zero_bounded["lower"] == 0).any()
    expected = fcr.BuckleyJamesBAR().fit(X, y).coef_
    assert_close(fcr.BuckleyJamesBAR().fit(X, zero_bounded).coef_, expected, atol=0)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (fcr.right_censored(np.arange(1, 21), np.zeros(20)), "20 rows are right-censored"),
        (fcr.left_censored(np.arange(1, 21), np.zeros(20)), "20 rows are left-censored"),
        (fcr.right_censored(np.full(20, 3), np.ones(20)), "the constant 3 fits every row"),
        (fcr.interval_censored(np.linspace(1, 2, 20), np.full(20, 5)), "fits every row"),
    ],
    ids=["all_right_censored", "all_left_censored", "constant", "overlapping_intervals"],
)
def test_uninformative_response_raises(y, message):
    X, _ = make_aft_problem(n_rows=20)
    with pytest.raises(ValueError, match=f"no information.*{message}"):
        fcr.BuckleyJamesBAR().fit(X, y)
