"""Fine-Gray on subjects with several (start, stop] rows."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.problems.competing_risks import make_unpenalized_cox
from tests.support import assert_close

SUBJECT_COUNT = 400


def make_subjects(has_ties=False, has_delayed_entry=False):
    """Column 0 is binary, and shortens follow-up."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(2, size=SUBJECT_COUNT), rng.normal(size=SUBJECT_COUNT)])
    event_time = rng.exponential(2, SUBJECT_COUNT)
    censoring_time = rng.uniform(0, 9 - 6 * X[:, 0])
    time = np.minimum(event_time, censoring_time)
    cause = rng.choice([1, 2], SUBJECT_COUNT) * (event_time <= censoring_time)
    start = time * rng.uniform(-1, 0.8, SUBJECT_COUNT).clip(0) * has_delayed_entry
    return X, fcr.competing_risks(np.ceil(4 * time) / 4 if has_ties else time, cause, start=start)


def split_rows(y, cut_times):
    """Return the outcome of the shuffled rows, and each row's subject."""
    edges = np.array([-np.inf, *cut_times, np.inf])
    start = np.maximum(y["start"][:, None], edges[:-1])
    stop = np.minimum(y["time"][:, None], edges[1:])
    subjects, periods = np.random.default_rng(1).permutation(np.argwhere(start < stop)).T
    is_last = stop[subjects, periods] == y["time"][subjects]
    cause = np.where(is_last & y["event"][subjects], y["cause"][subjects], 0)
    return fcr.competing_risks(
        stop[subjects, periods], cause, start=start[subjects, periods]
    ), subjects


@pytest.mark.parametrize("has_groups", [False, True])
@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize("has_delayed_entry", [False, True])
def test_split_rows_with_constant_covariates_match_unsplit_rows(
    has_groups, has_ties, has_delayed_entry
):
    X, y = make_subjects(has_ties, has_delayed_entry)
    split_y, subjects = split_rows(y, [0.5, 1, 2])
    groups = subjects if has_groups else None
    estimator = fcr.FineGray(make_unpenalized_cox(), 1)
    expected = estimator.fit(X, y).inference(X, y)
    model = estimator.fit(X[subjects], split_y, groups=groups)
    assert_close(model.coef_, expected["coef"], atol=1e-6)
    actual = model.inference(X[subjects], split_y, groups=groups)
    assert_close(actual["std_error"], expected["std_error"], atol=1e-6)


@pytest.mark.parametrize("grouping", ["none", "subjects", "clusters"])
@pytest.mark.parametrize("has_delayed_entry", [False, True])
def test_time_varying_covariates_raise(grouping, has_delayed_entry):
    X, y = make_subjects(has_delayed_entry=has_delayed_entry)
    split_y, subjects = split_rows(y, [1])
    treatment = X[subjects, 0]
    split_X = np.column_stack([treatment, treatment * (split_y["start"] >= 1)])
    groups = {"none": None, "subjects": subjects, "clusters": subjects % 10}[grouping]
    with pytest.raises(ValueError, match="constant for each subject"):
        fcr.FineGray(make_unpenalized_cox(), 1).fit(split_X, split_y, groups=groups)
    cause_specific = fcr.CauseSpecific(make_unpenalized_cox()).fit(split_X, split_y, groups=groups)
    with pytest.raises(ValueError, match="constant for each subject"):
        cause_specific.evaluate(split_X, split_y, groups=groups)


@pytest.mark.parametrize("step", [0.01, 0.1, 1])
@pytest.mark.parametrize("cluster_count", [None, 5])
def test_delayed_entry_on_a_time_grid_is_not_taken_for_split_rows(step, cluster_count):
    X, y = make_subjects()
    start = step * np.floor(np.random.default_rng(2).uniform(0, 5, len(y)) / step)
    time = start + step * np.ceil(y["time"] / step)
    y = fcr.competing_risks(time, np.where(y["event"], y["cause"], 0), start=start)
    groups = cluster_count and np.arange(len(y)) % cluster_count
    model = fcr.FineGray(make_unpenalized_cox(), 1, "marginal").fit(X, y, groups=groups)
    assert "auc" in model.evaluate(X, y, times=3, groups=groups, censoring="marginal").table.index


def test_report_does_not_advise_splitting_rows():
    X, y = make_subjects()
    # The column predicts an early event, and has no effect later.
    early_marker = X[:, 1:] + 2 * (y["time"] < 0.5)[:, None]
    page = str(fcr.FineGray(make_unpenalized_cox(), 1).fit(early_marker, y).report(early_marker, y))
    assert "FAILED" in page
    assert "CauseSpecific" in page
    assert "split" not in page
