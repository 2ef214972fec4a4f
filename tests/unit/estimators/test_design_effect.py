"""Information criteria under sampling weights and clusters."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import apply_right_censoring, assert_close

pytestmark = pytest.mark.filterwarnings("ignore:No variable was selected")


def simulate_outcome(rng, log_hazard, end_time):
    return apply_right_censoring(rng.exponential(np.exp(-log_hazard)), end_time)


def estimate_design_effect(estimator_type, X, y, weight_type=None, **fit_arguments):
    """At the null model the criterion is the deviance, so its ratio is the design effect."""
    model = estimator_type(alpha=[1e3, 1e2], criterion="bic", weight_type=weight_type)
    corrected = model.fit(X, y, **fit_arguments).criterion_path_[0]
    model.set_params(weight_type="frequency")
    weights = fit_arguments.get("sample_weight")
    return model.fit(X, y, sample_weight=weights).criterion_path_[0] / corrected


@pytest.mark.parametrize("criterion", ["bic", "ebic"])
def test_case_cohort_weights_select_only_the_true_effect(estimator_type, criterion):
    selections = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((6000, 10))
        y = simulate_outcome(rng, 0.8 * X[:, 0], 0.015)
        is_sampled = y["event"] | (rng.random(len(y)) < 0.08)
        weights = np.where(y["event"], 1, 12.5)[is_sampled]
        model = estimator_type(criterion=criterion)
        selections.append(model.fit(X[is_sampled], y[is_sampled], sample_weight=weights).coef_ != 0)
    assert np.all(selections, axis=0)[0]
    assert np.sum(selections, axis=1).mean() <= 2


@pytest.mark.parametrize("column_count", [10, 150])
def test_copies_in_a_group_have_their_count_as_design_effect(estimator_type, column_count):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, column_count))
    y = simulate_outcome(rng, 0.5 * X[:, 0], 2)
    rows = np.arange(300).repeat(5)
    effect = estimate_design_effect(estimator_type, X[rows], y[rows], groups=rows)
    assert effect == pytest.approx(5, rel=0.1)


def test_design_effect_of_random_weights_is_kish(estimator_type):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((3000, 10))
    y = simulate_outcome(rng, np.zeros(3000), 2)
    weights = rng.uniform(1, 20, 3000)
    effect = estimate_design_effect(estimator_type, X, y, "sampling", sample_weight=weights)
    assert effect == pytest.approx(weights @ weights / weights.sum(), rel=0.05)


def test_cluster_level_noise_is_not_selected(estimator_type):
    """Without `groups`, each of the 20 columns has a squared z statistic of about 7."""
    rng = np.random.default_rng(0)
    groups = np.arange(1000) // 20
    sizes = []
    for _ in range(5):
        X = rng.standard_normal((50, 20))[groups]
        y = simulate_outcome(rng, np.log(rng.gamma(2, 0.5, 50))[groups], 2)
        sizes.append(len(estimator_type(criterion="bic").fit(X, y, groups=groups).used_features_))
    assert np.mean(sizes) <= 2


def test_design_effect_of_wide_data_ignores_order_and_units(estimator_type):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((120, 100)) + rng.standard_normal((30, 100)).repeat(4, axis=0)
    groups = np.arange(120) // 4
    y = simulate_outcome(rng, rng.standard_normal(30)[groups], 2)
    rows = rng.permutation(120)
    transformed = X[rows, ::-1] * rng.uniform(-5, 5, 100) + 3
    assert_close(
        estimate_design_effect(estimator_type, transformed, y[rows], groups=groups[rows]),
        estimate_design_effect(estimator_type, X, y, groups=groups),
    )


def test_single_group_has_no_design_effect(estimator_type):
    X, y, _ = fcr.datasets.make_cox(100, 10)
    assert_close(estimate_design_effect(estimator_type, X, y, groups=np.zeros(100, int)), 1)
