"""Equivalent data give the same outputs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fastcensreg as fcr
from tests.integration.invariances.outputs import (
    assert_same_outputs,
    collect_outputs,
    compute_expected_outputs,
    get_event_model,
    read_coefficient_table,
)
from tests.integration.invariances.problems import NUMERIC_COLUMNS, draw_options, make_problem
from tests.support import apply_right_censoring

SEEDS = range(10)
COX_SEEDS = [seed for seed in SEEDS if draw_options(seed).estimator != "BuckleyJamesBAR"]


def make_case(seed, **overrides):
    """A problem, and a generator for its transformation."""
    return make_problem(draw_options(seed, **overrides)), np.random.default_rng(seed)


def assert_invariant(transformed, is_compared=lambda key: True):
    expected = compute_expected_outputs(transformed.options)
    actual = collect_outputs(transformed, transformed.fit_model())
    assert_same_outputs(transformed, actual, expected, is_compared)


def change_time_axis(problem, scale, origin):
    def convert_times(table):
        names = table.columns.intersection(["start", "time"])
        return table.assign(**(origin + scale * table[names]))

    return problem.transform_values(convert_times, time_scale=scale, time_origin=origin)


def is_defined_for_split_rows(key):
    """`evaluate` has no censoring weights, and takes no times, if subjects have several rows."""
    return "uno_concordance" not in key


def split_rows(problem, rng, fraction):
    """Censor a fraction of the rows at a random time, and continue each in a new row."""

    def split_table(table):
        is_split = rng.random(len(table)) < fraction
        start = table.get("start", 0.0)
        cut_time = start + rng.uniform(0.05, 0.95, len(table)) * (table["time"] - start)
        table = table.assign(start=start)
        early = table.assign(time=cut_time, cause=0)[is_split]
        late = table.assign(start=cut_time)[is_split]
        return pd.concat([table[~is_split], early, late])

    return problem.transform_rows(split_table)


@pytest.mark.parametrize("seed", SEEDS)
def test_row_order(seed):
    problem, rng = make_case(seed)
    assert_invariant(problem.transform_rows(lambda table: table.sample(frac=1, random_state=rng)))


@pytest.mark.parametrize("seed", SEEDS)
def test_column_order(seed):
    problem, rng = make_case(seed)
    assert_invariant(replace(problem, columns=rng.permutation(problem.columns).tolist()))


@pytest.mark.parametrize("seed", SEEDS)
def test_level_order(seed):
    """Contrasts have another reference level, so they are compared through the predictions."""
    problem, _ = make_case(seed)
    transformed = problem.transform_values(
        lambda table: table.assign(stage=table["stage"].cat.reorder_categories(["III", "I", "II"]))
    )
    assert_invariant(transformed, lambda key: not any("stage=" in part for part in key))


@pytest.mark.parametrize("seed", SEEDS)
def test_column_units(seed):
    """The units of a spline's nonlinear basis are not specified."""
    problem, rng = make_case(seed)
    scales = pd.Series(10 ** rng.uniform(-4, 4, len(NUMERIC_COLUMNS)), NUMERIC_COLUMNS)
    origins = rng.uniform(-20, 20, len(NUMERIC_COLUMNS))
    transformed = problem.transform_values(
        lambda table: table.assign(**((table[NUMERIC_COLUMNS] + origins) * scales)),
        column_scales=scales.to_dict(),
    )
    assert_invariant(transformed, lambda key: not any("bend" in part for part in key))


@pytest.mark.parametrize("seed", SEEDS)
def test_time_unit(seed):
    problem, rng = make_case(seed)
    assert_invariant(change_time_axis(problem, rng.choice([1 / 365.25, 12, 86_400]), origin=0))


@pytest.mark.parametrize("seed", COX_SEEDS)
def test_time_origin(seed):
    problem, rng = make_case(seed)
    assert_invariant(change_time_axis(problem, scale=1, origin=rng.choice([40, 2020])))


@pytest.mark.parametrize("seed", SEEDS[:5])
def test_inference_in_another_time_unit_than_the_fit(seed):
    problem, _ = make_case(seed, criterion="cv")
    model = get_event_model(problem, problem.fit_model())
    tables = []
    for variant in change_time_axis(problem, scale=12, origin=0), problem:
        X, y, row_arguments = variant.build_arguments(variant.training)
        table = model.inference(X, y, **row_arguments)
        tables.append(read_coefficient_table(variant, "inference", table))
    assert_same_outputs(problem, *tables)


@pytest.mark.parametrize("seed", SEEDS)
def test_frequency_weights_equal_repeated_rows(seed):
    problem, _ = make_case(seed, weight_type="frequency", ties="breslow", has_explicit_folds=True)

    def repeat_rows(table):
        return table.loc[table.index.repeat(table["sample_weight"])].drop(columns="sample_weight")

    assert_invariant(problem.transform_rows(repeat_rows))


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_of_zero_weight_equal_no_rows(seed):
    problem, rng = make_case(seed)

    def prepend_rows(table):
        """Their extreme values would change any mean, knot or range of follow-up."""
        table = table.assign(sample_weight=table.get("sample_weight", 1))
        extra = table.sample(30, random_state=rng).assign(sample_weight=0)
        extra[NUMERIC_COLUMNS] = rng.normal(5, 10, (len(extra), len(NUMERIC_COLUMNS)))
        extra["time"] *= rng.uniform(1, 20, len(extra))
        return pd.concat([extra, table])

    assert_invariant(problem.transform_rows(prepend_rows))


@pytest.mark.parametrize("seed", COX_SEEDS)
def test_splitting_every_row(seed):
    problem, rng = make_case(seed, has_groups=True, has_horizon=False, has_explicit_folds=True)
    assert_invariant(split_rows(problem, rng, 1), is_defined_for_split_rows)


@pytest.mark.parametrize("has_tied_times", [False, True], ids=["distinct", "tied"])
@pytest.mark.parametrize("seed", COX_SEEDS[:4])
def test_splitting_some_rows(seed, has_tied_times):
    """Scales, knots and imputed means are defined over rows, so this fit uses none of them."""
    problem, rng = make_case(
        seed,
        has_groups=True,
        has_horizon=False,
        has_tied_times=has_tied_times,
        is_penalized=False,
        has_splines=False,
        missing="error",
    )
    assert_invariant(split_rows(problem, rng, 0.4), is_defined_for_split_rows)


@pytest.mark.parametrize(
    ("estimator", "seed_count"),
    [
        (fcr.CoxAdaptiveElasticNet(), 8),
        (fcr.CoxElasticNet(), 8),
        (fcr.BuckleyJamesBAR(rounding="up"), 30),
    ],
    ids=["CoxAdaptiveElasticNet", "CoxElasticNet", "BuckleyJamesBAR"],
)
# One BAR fit has no fixed point in either order. Its selected set must still be the same.
@pytest.mark.filterwarnings("ignore:The Buckley-James iteration found no fixed point")
def test_default_selection_ignores_row_order(estimator, seed_count):
    """Binary columns and rounded times give ties, and weak effects give close decisions."""
    differing_seeds = []
    for seed in range(seed_count):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((200, 50))
        X[:, :10] = X[:, :10] > 0
        event_time = np.exp(X[:, 7:13] @ [0.6, 0.5, 0.4, 0.3, 0.2, 0.2] + rng.standard_normal(200))
        y = apply_right_censoring(np.ceil(event_time), rng.integers(1, 12, 200))
        order = rng.permutation(200)
        expected = estimator.fit(X, y).used_features_
        if estimator.fit(X[order], y[order]).used_features_ != expected:
            differing_seeds.append(seed)
    assert differing_seeds == []
