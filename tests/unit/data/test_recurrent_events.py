"""Detection of (start, stop] data with several rows per subject."""

import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import fastcensreg as fcr
from tests.support import make_base_data

SUBJECT_COUNT = 150


def simulate_subject(rng, step, is_recurrent):
    """Yield (start, stop, event) for one subject with a gamma frailty."""
    rate = rng.gamma(1)
    follow_up_end = rng.integers(30, 60) / 10
    start = 0
    while start < follow_up_end:
        duration = step * np.ceil(rng.exponential(1 / rate) / step)
        stop = min(start + duration, follow_up_end)
        event = stop < follow_up_end and (is_recurrent or rng.random() < 0.3)
        if stop > start + 1e-9:
            yield start, stop, event
        if event and not is_recurrent:
            return
        start = stop


def make_counting_process_data(step, is_recurrent):
    """Return noise covariates, an outcome with times rounded to `step`, and each row's subject."""
    rng = np.random.default_rng(0)
    records = [
        (subject, *interval)
        for subject in range(SUBJECT_COUNT)
        for interval in simulate_subject(rng, step, is_recurrent)
    ]
    table = pd.DataFrame(records, columns=["subject", "start", "stop", "event"])
    subjects = table["subject"].to_numpy()
    X = rng.standard_normal((SUBJECT_COUNT, 30))[subjects]
    stop, event, start = table[["stop", "event", "start"]].to_numpy(float).T
    return X, fcr.right_censored(stop, event, start), subjects


@pytest.mark.parametrize("step", [1e-7, 0.01, 0.1])
@pytest.mark.parametrize("row_order", ["by_subject", "shuffled"])
def test_recurrent_events_require_groups(cox_type, step, row_order):
    X, y, subjects = make_counting_process_data(step, is_recurrent=True)
    if row_order == "shuffled":
        order = np.random.default_rng(0).permutation(len(y))
        X, y, subjects = X[order], y[order], subjects[order]
    functions = [
        cox_type().fit,
        cox_type(cv=KFold(3)).fit,
        fcr.CoxElasticNet(alpha=0.01).fit(X, y).inference,
        functools.partial(fcr.stability_selection, cox_type()),
    ]
    for function in functions:
        with pytest.raises(ValueError, match=r"events look recurrent.*groups="):
            function(X, y)
    assert np.count_nonzero(cox_type().fit(X, y, groups=subjects).coef_) < 10


@pytest.mark.parametrize("step", [1e-7, 0.01, 0.1, 1])
def test_one_event_per_subject_does_not_require_groups(step):
    X, y, _ = make_counting_process_data(step, is_recurrent=False)
    assert fcr.CoxElasticNet().fit(X, y).converged_


@pytest.mark.parametrize("step", [1e-7, 0.01, 0.1, 1])
def test_delayed_entry_does_not_require_groups(step):
    covariates, y = make_base_data(400)
    start = step * np.floor(np.random.default_rng(0).uniform(0, 5, len(y)) / step)
    stop = start + step * np.ceil(y["time"] / step)
    X = np.column_stack([covariates, start // 1])
    y_delayed = fcr.right_censored(stop, y["event"], start)
    for order in [np.arange(len(y)), np.argsort(start), np.argsort(stop)]:
        assert fcr.CoxElasticNet().fit(X[order], y_delayed[order]).coef_[0] > 0


@pytest.mark.parametrize("step", [1e-7, 0.01, 0.1, 1])
def test_evaluation_requires_one_row_per_subject(step):
    X, y, subjects = make_counting_process_data(step, is_recurrent=False)
    order = np.random.default_rng(0).permutation(len(y))
    X, y, subjects = X[order], y[order], subjects[order]
    model = fcr.CoxElasticNet(alpha=0.01).fit(X, y)
    for arguments in [{}, {"groups": subjects}]:
        for function in [model.evaluate, functools.partial(fcr.validate, model)]:
            with pytest.raises(ValueError, match="subjects have several rows"):
                function(X, y, times=[2], **arguments)
    # Distinct groups declare that each row is a different subject.
    assert "auc" in str(model.evaluate(X, y, times=[2], groups=np.arange(len(y))))
