"""`stable_set` selects true effects, from models of a fixed size."""

import pytest

import fastcensreg as fcr

X, y, TRUE_COEF = fcr.datasets.make_cox(600, 100, coef=[1, 0.3, 0.3, 0.25], correlation=0)


def test_stable_set_selects_true_effects_for_any_n_jobs(estimator_type):
    table = fcr.stable_set(estimator_type(), X, y)
    assert list(table) == ["frequency", "selected"]
    assert table["selected"][TRUE_COEF != 0].sum() >= 3
    assert table["selected"][TRUE_COEF == 0].sum() <= 1
    assert table["selected"].equals(table["frequency"] >= table.attrs["threshold"])
    assert table.equals(fcr.stable_set(estimator_type(), X, y, n_jobs=2))


def test_unpenalized_column_is_always_selected_and_displaces_no_effect():
    table = fcr.stable_set(fcr.CoxElasticNet(penalty_factor={"x50": 0}), X, y)
    assert table.loc["x50", "frequency"] == 1
    assert table["selected"][TRUE_COEF != 0].sum() >= 3


def test_frequencies_sum_to_size_limit_if_more_effects_enter_at_once(estimator_type):
    X, y, _ = fcr.datasets.make_cox(2000, 20, coef=[0.5] * 5, correlation=0)
    frequencies = fcr.stable_set(estimator_type(), X, y, n_resamples=20)["frequency"]
    assert frequencies[:5].sum() == pytest.approx(4)
    assert not frequencies[5:].any()


def test_group_larger_than_size_limit_counts_as_one(estimator_type):
    """The 21 candidates give a size limit of 4."""
    X, y, _ = fcr.datasets.make_cox(1000, 30, coef=[0.5] * 11, correlation=0)
    estimator = estimator_type(feature_groups={"pathway": range(10)})
    table = fcr.stable_set(estimator, X, y, n_resamples=20)
    assert table["selected"][:11].all()
    assert table["frequency"][9:].sum() == pytest.approx(4)


def test_expected_false_of_zero_raises():
    with pytest.raises(ValueError, match="expected_false"):
        fcr.stable_set(fcr.CoxElasticNet(), X, y, expected_false=0)
