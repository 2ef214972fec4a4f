"""The group penalty of the Cox estimators: KKT conditions, alpha grid and adaptive weights."""

import numpy as np
import pytest

import fastcensreg as fcr
from bench.cox import baseline
from tests.problems.cox import (
    UNBOUNDED,
    assert_within_tol,
    compute_lambdas,
    draw_column_params,
    draw_cox_problem,
    draw_storage,
    make_cox_problem,
    make_feature_groups,
)
from tests.support import assert_close, assert_same_model


def assign_blocks(group_labels, factors):
    """Return each column's block index. An ungrouped or unpenalized column is a singleton."""
    is_singleton = (group_labels < 0) | (factors == 0)
    labels = np.where(is_singleton, -1 - np.arange(len(factors)), group_labels)
    return np.unique(labels, return_inverse=True)[1]


def compute_block_norms(values, blocks):
    """Return, for each column, the Euclidean norm of `values` over the column's block."""
    return np.sqrt(np.bincount(blocks, values**2))[blocks]


def divide_or_zero(numerator, denominator):
    return np.divide(numerator, denominator, out=np.zeros(len(denominator)), where=denominator != 0)


def compute_group_kkt_error(model, X, likelihood, group_labels, coef, alpha):
    """Return the distance from the negative gradient to the penalty's subdifferential, over λ1.

    A block's penalty is λ1 ‖w ∘ β‖, where w is √(block size) × penalty factor × adaptive weight.
    """
    l1, l2 = compute_lambdas(model, alpha)
    ones = np.ones(len(coef))
    scales = baseline.compute_column_scales(X, likelihood.weights) if model.standardize else ones
    factors = ones if model.penalty_factor is None else model.penalty_factor
    lower, upper = model.bounds or UNBOUNDED
    blocks = assign_blocks(group_labels, factors)

    adaptive_weights = np.where(factors > 0, getattr(model, "adaptive_weights_", ones), 0)
    is_excluded = np.bincount(blocks, ~np.isinf(adaptive_weights))[blocks] == 0
    assert not coef[is_excluded].any()
    adaptive_weights[is_excluded] = 0
    weights = np.sqrt(np.bincount(blocks))[blocks] * factors * adaptive_weights

    beta = coef * scales
    norms = compute_block_norms(weights * beta, blocks)
    violation = likelihood.compute_score(X @ coef) @ X / (likelihood.total_weight * scales)
    violation -= 2 * l2 * factors * beta
    violation -= l1 * divide_or_zero(weights**2 * beta, norms)
    violation = np.where(coef == upper, np.minimum(violation, 0), violation)
    violation = np.where(coef == lower, np.maximum(violation, 0), violation)

    # The subdifferential of a zero block is the ball ‖g / w‖ ≤ λ1.
    dual_norms = compute_block_norms(divide_or_zero(violation, weights), blocks)
    shrinkage = np.maximum(1 - divide_or_zero(l1, dual_norms), 0)
    violation = np.where(norms == 0, shrinkage * violation, violation)
    violation[is_excluded] = 0
    return np.abs(violation).max() / max(l1, 1e-6)


def draw_estimator(rng, seed, group_labels):
    """Return an elastic net for an even `seed`, and an adaptive one for an odd `seed`."""
    params = {
        "feature_groups": make_feature_groups(group_labels),
        "standardize": bool(rng.random() < 0.7),
        "tol": rng.choice([1e-4, 1e-6]),
        "n_alphas": 20,
        **draw_column_params(rng, len(group_labels)),
    }
    if seed % 2 == 1:
        return fcr.CoxAdaptiveElasticNet(gamma=rng.choice([None, 1]), relax=False, **params)
    return fcr.CoxElasticNet(l1_ratio=rng.choice([0.1, 0.5, 1]), **params)


@pytest.mark.parametrize("seed", range(40))
def test_random_grouped_configuration_meets_kkt_conditions(seed):
    rng = np.random.default_rng(seed)
    shapes = [(150, 8), (200, 30), (80, 70), (60, 200)]
    X, y, fit_kwargs = draw_cox_problem(rng, seed, shapes)
    n_columns = X.shape[1]
    group_labels = rng.integers(-1, max(n_columns // 4, 3), n_columns)
    model = draw_estimator(rng, seed, group_labels)
    convert = draw_storage(rng)
    model.fit(convert(X), y, **fit_kwargs)

    assert model.converged_
    likelihood = baseline.PartialLikelihood(y, **fit_kwargs)
    for alpha, coef in zip(model.alphas_, model.coef_path_.toarray(), strict=True):
        kkt_error = compute_group_kkt_error(model, X, likelihood, group_labels, coef, alpha)
        assert_within_tol(kkt_error, model)


def test_automatic_grid_starts_at_group_alpha_max():
    X, y, fit_kwargs = make_cox_problem(0, n_columns=12)
    feature_groups = make_feature_groups(np.arange(12) // 4)
    model = fcr.CoxElasticNet(feature_groups=feature_groups, criterion="bic")
    coef_path = model.fit(X, y, **fit_kwargs).coef_path_.toarray()
    assert np.count_nonzero(coef_path[:2], axis=1).tolist() == [0, 4]


def test_group_members_have_one_adaptive_weight():
    X, y, _ = make_cox_problem(1, features=(), n_columns=9)
    members = [0, 1, 5]
    model = fcr.CoxAdaptiveElasticNet(feature_groups={"a": members}, gamma=1.5).fit(X, y)
    initial_beta = (model.initial_coef_ * X.std(axis=0))[members]
    assert_close(model.adaptive_weights_[members], np.mean(initial_beta**2) ** -0.75, rtol=1e-9)


def test_singleton_groups_match_ungrouped_fit(cox_type):
    X, y, fit_kwargs = make_cox_problem(2)
    singletons = {column: [column] for column in range(8)}
    grouped = cox_type(feature_groups=singletons).fit(X, y, **fit_kwargs)
    assert_same_model(grouped, cox_type().fit(X, y, **fit_kwargs))
