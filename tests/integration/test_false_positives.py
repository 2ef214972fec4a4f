"""Simulations in which the outcome is independent of X."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.public_data import load_survset_matrix, read_survset_table


def test_adaptive_cox_selects_almost_no_noise_columns():
    model_sizes = []
    for seed in range(20):
        X, y, _ = fcr.datasets.make_cox(100, 500, coef=[0], random_state=seed)
        model_sizes.append(np.count_nonzero(fcr.CoxAdaptiveElasticNet().fit(X, y).coef_))
    assert np.median(model_sizes) == 0
    assert np.mean(model_sizes) < 3


def test_bar_rarely_selects_a_noise_column():
    has_selection = []
    for seed in range(60):
        X, y, _ = fcr.datasets.make_aft(200, 50, coef=[], random_state=seed)
        has_selection.append(fcr.BuckleyJamesBAR().fit(X, y).coef_.any())
    assert sum(has_selection) <= 3


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_stable_set_respects_expected_false(estimator_type, correlation):
    false_counts = []
    for seed in range(10):
        X, y, _ = fcr.datasets.make_cox(
            150, 100, coef=[], correlation=correlation, random_state=seed
        )
        table = fcr.stable_set(estimator_type(), X, y, expected_false=0.5, n_resamples=40)
        false_counts.append(table["selected"].sum())
    assert np.mean(false_counts) <= 0.5


def test_cv_concordance_with_screening_is_one_half_for_permuted_outcome():
    """Screening on all rows, instead of within each fold, would inflate it."""
    X, y = load_survset_matrix("DLBCL")
    model = fcr.CoxAdaptiveElasticNet(initial_alpha=np.inf, criterion="concordance", gamma=0.25)
    concordances = []
    for seed in range(8):
        model.fit(X, np.random.default_rng(seed).permutation(y))
        concordances.append(1 - model.criterion_path_[-1])
    assert np.mean(concordances) == pytest.approx(0.5, abs=0.04)


@pytest.mark.filterwarnings("ignore:.*no calibration slope")
def test_validated_concordance_is_one_half_for_permuted_outcome():
    table = read_survset_table("NSBCD")
    X = table.filter(like="num_")
    y = fcr.right_censored(table["time"].to_numpy(), table["event"].to_numpy())

    def validate_concordance(y):
        return fcr.validate(fcr.CoxAdaptiveElasticNet(), X, y).table.loc["concordance", "estimate"]

    permuted_concordances = [
        validate_concordance(np.random.default_rng(seed).permutation(y)) for seed in range(12)
    ]
    assert validate_concordance(y) > 0.6
    assert abs(np.mean(permuted_concordances) - 0.5) < 0.04
