"""Unselected levels of a categorical share one estimate, and no table shows it as a level's own."""

import numpy as np
import pandas as pd
import pytest

import fastcensreg as fcr
from tests.support import apply_right_censoring, assert_close


def fit_levels(effective_level, level_counts):
    """Return an EBIC fit of the column `g`, in which only one level has an effect, and its data."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"g": np.repeat(list(level_counts), list(level_counts.values()))})
    event_time = rng.exponential(np.where(X["g"] == effective_level, 0.3, 1))
    y = apply_right_censoring(event_time, rng.exponential(2, len(X)))
    return fcr.CoxAdaptiveElasticNet(criterion="ebic").fit(X, y), X, y


@pytest.fixture(scope="module")
def reference_fit():
    return fit_levels("a", {"a": 300, "b": 2, "c": 400, "d": 300})


def test_pool_has_one_row_with_estimate_of_merged_level(reference_fit):
    model, X, y = reference_fit
    report = model.report(X, y)
    for table in model.summary(), model.inference(X, y), report.table, report.covariance:
        assert table.index.tolist() == ["g=pooled(b, c, d)"]
    assert fcr.results_table([model])["variable"].tolist() == ["g=pooled(b, c, d)"]
    assert report.table["rows"].tolist() == [702]
    merged = X[["g"]] != "a"
    expected = fcr.CoxElasticNet(alpha=0).fit(merged, y).inference(merged, y)
    assert_close(report.table[["coef", "std_error"]], expected[["coef", "std_error"]])


def test_page_and_plots_show_no_estimate_for_pooled_level(reference_fit):
    model, X, y = reference_fit
    report = model.report(X, y)
    [line] = [line for line in str(report).split("\n") if line.startswith("g: b")]
    assert line.split()[2] == "2"
    assert line.split()[4] == "pooled:"
    [right_axis] = report.plot_forest().child_axes
    results = [label.get_text() for label in right_axis.get_yticklabels()]
    assert results[2:] == ["pooled: no estimate of its own"] * 3
    labels = [label.get_text() for label in model.plot_coefficients().get_yticklabels()]
    assert labels == ["g: pooled(b, c, d)"]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [("abz", "pooled(a, b)"), ("abcdefghijklmz", "pooled(a, b, c, 10 more)")],
)
def test_tables_state_that_reference_is_pooled(levels, expected):
    model, X, y = fit_levels("z", dict.fromkeys(levels, 150))
    report = model.report(X, y)
    assert model.summary()["contrast"].to_dict() == {"g=z": f"against {expected}"}
    assert report.table["reference"].to_dict() == {"g=z": expected}
    assert "pooled" in str(report)
