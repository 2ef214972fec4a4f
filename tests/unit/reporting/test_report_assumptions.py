"""A report's text flags a violation of the model's assumptions."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import chdtrc

import fastcensreg as fcr
from fastcensreg._reporting.page_text import describe_violation


def make_heteroscedastic_data(seed, n_rows=1000):
    """Return two groups with equal medians and error scales 1 and 2, and 70% censoring."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"group": rng.integers(2, size=n_rows), "age": rng.standard_normal(n_rows)})
    log_time = 0.5 * X["age"] + rng.standard_normal(n_rows) * 2 ** X["group"]
    log_censoring_time = rng.normal(np.quantile(log_time, 0.28), 0.5, n_rows)
    time = np.exp(np.minimum(log_time, log_censoring_time))
    return X, fcr.right_censored(time, log_time <= log_censoring_time)


@pytest.mark.parametrize("has_crossing_hazards", [False, True], ids=["proportional", "crossing"])
def test_proportional_hazards_check_fails_only_for_crossing_hazards(has_crossing_hazards):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"arm": rng.integers(2, size=600), "age": rng.standard_normal(600)})
    time = rng.exponential(size=600) / np.exp(0.5 * X["age"])
    if has_crossing_hazards:
        time = time ** (2.0 ** X["arm"])
    y = fcr.right_censored(time, np.ones(600))
    text = str(fcr.CoxElasticNet(alpha=0).fit(X, y).report(X, y))
    assert ("FAILED: the test of proportional hazards for arm" in text) == has_crossing_hazards


@pytest.mark.parametrize("seed", range(5))
def test_homoscedasticity_check_fails_for_unequal_scales(seed):
    X, y = make_heteroscedastic_data(seed)
    report = fcr.BuckleyJamesBAR().fit(X, y).report(X, y)
    # The true time ratio is 1: the violation biases the estimate.
    assert report.table.loc["group", "time_ratio"] < 0.7
    assert "FAILED: the test of equal spread for group" in str(report)


@pytest.mark.parametrize("term_count", [1, 2, 8])
def test_check_fails_in_at_most_5_percent_of_null_runs(term_count):
    chi_squares = np.random.default_rng(0).chisquare(1, (3000, term_count))
    overall_p_values = chdtrc(term_count, chi_squares.sum(axis=1))
    failures = [
        bool(describe_violation("equal spread", pd.DataFrame({"p_value": p_values}), False))
        for p_values in np.column_stack([chdtrc(1, chi_squares), overall_p_values])
    ]
    assert 0.025 < np.mean(failures) < 0.057
