"""Intervals, bands and the proportional hazards test under clusters and sampling weights."""

import numpy as np
import pytest
from scipy.special import log_ndtr
from scipy.stats import t as student_t

import fastcensreg as fcr
from tests.support import apply_right_censoring, assert_close, make_base_data, select_rows


def make_clustered_data(rng, cluster_count, cluster_size):
    """Covariates and errors have an intraclass correlation of 0.4. The hazard is exp(x0 / 2)."""
    groups = np.repeat(np.arange(cluster_count), cluster_size)
    normals = np.sqrt(0.6) * rng.standard_normal((len(groups), 4))
    normals += np.sqrt(0.4) * rng.standard_normal((cluster_count, 4))[groups]
    X = normals[:, :3]
    event_time = -log_ndtr(normals[:, 3]) / np.exp(X[:, 0] / 2)
    return X, apply_right_censoring(event_time, rng.exponential(3, len(X))), groups


def build_report(X, y, weight_type=None, **arguments):
    model = fcr.CoxElasticNet(alpha=0, ties="breslow", weight_type=weight_type)
    return model.fit(X, y, **arguments).report(X, y, **arguments)


@pytest.mark.parametrize("cluster_count", [10, 50])
def test_coverage_and_size_with_clusters(cluster_count):
    rng = np.random.default_rng(cluster_count)
    true_coef = np.array([0.5, 0, 0])
    times = np.array([0.2, 1.5])
    results = []
    for _ in range(120):
        X, y, groups = make_clustered_data(rng, cluster_count, 20)
        report = build_report(X, y, groups=groups)
        _, lower, upper = report.predict_survival(np.eye(3), times)
        survival = np.exp(-np.outer(np.exp(true_coef), times))
        is_covered = (report.table["lower"] < true_coef) & (true_coef < report.table["upper"])
        is_in_band = (lower < survival) & (survival < upper)
        is_accepted = report.assumptions["p_value"] > 0.05
        results.append([is_covered.mean(), is_in_band.mean(), is_accepted.mean()])
    interval_coverage, band_coverage, acceptance_rate = np.mean(results, axis=0)
    assert 0.92 < interval_coverage < 0.98
    assert 0.92 < band_coverage < 0.98
    assert acceptance_rate > 0.92


@pytest.mark.parametrize("design", ["plain", "ties", "strata_and_entry", "weights", "fine_gray"])
def test_band_has_the_jackknife_variance(design):
    rng = np.random.default_rng(0)
    X, y, groups = make_clustered_data(rng, 60, 10)
    model = fcr.CoxElasticNet(alpha=0)
    arguments = {"groups": groups}
    query = {}
    if design == "ties":
        y = fcr.right_censored(np.ceil(y["time"] * 4) / 4, y["event"])
    elif design == "strata_and_entry":
        y = fcr.right_censored(
            y["time"], y["event"], start=np.where(y["time"] > 0.6, 0.6 * (groups % 2), 0)
        )
        arguments["strata"] = rng.integers(2, size=len(y))
        query["strata"] = np.array([0, 1, 1])
    elif design == "weights":
        arguments["sample_weight"] = rng.uniform(0.5, 2, len(y))
    elif design == "fine_gray":
        y = fcr.competing_risks(y["time"], y["event"] * rng.integers(1, 3, len(y)))
        model = fcr.FineGray(model, cause=1)

    times = [0.3, 0.8, 1.5]
    report = model.fit(X, y, **arguments).report(X, y, **arguments)
    estimate, lower, _ = report.predict_survival(np.eye(3), times, **query)
    std_errors = np.log(np.log(lower) / np.log(estimate)) / student_t.ppf(0.975, 59)
    log_hazards = []
    for group in range(60):
        rows = groups != group
        model.fit(X[rows], y[rows], **select_rows(arguments, rows))
        if design == "fine_gray":
            survival = 1 - model.predict_incidence(np.eye(3), times)
        else:
            survival = model.predict_survival(np.eye(3), times, **query)
        log_hazards.append(np.log(-np.log(survival)))
    assert_close(std_errors, np.sqrt(59 * np.var(log_hazards, axis=0)), atol=0, rtol=0.05)


def test_copies_of_each_row_in_a_cluster_change_nothing():
    X, y = make_base_data(150, 3)
    copies = np.repeat(np.arange(150), 5)
    expected = build_report(X, y, groups=np.arange(150))
    actual = build_report(X[copies], y[copies], groups=copies)
    assert_close(actual.assumptions, expected.assumptions)
    assert_close(actual.terms, expected.terms, rtol=1e-6)
    assert_close(actual.predict_survival(X[:2], [1]), expected.predict_survival(X[:2], [1]))


def test_case_cohort_sample_has_about_the_cohorts_hazards_test():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(20_000, 1))
    event_time = (rng.exponential(size=len(X)) / 0.02) ** (1.6 ** X[:, 0])
    y = apply_right_censoring(event_time, np.ones(len(X)))
    weights = np.where(y["event"], 1, 12.5 * (rng.random(len(X)) < 0.08))
    expected = build_report(X, y).assumptions["chi_square"]
    actual = build_report(X, y, "sampling", sample_weight=weights).assumptions["chi_square"]
    assert expected.min() > 10
    assert_close(actual, expected, atol=0, rtol=0.25)


def test_band_covers_with_30_events():
    rng = np.random.default_rng(0)
    coverages = []
    for _ in range(150):
        X = rng.standard_normal((300, 2))
        event_time = rng.exponential(size=300) / (0.07 * np.exp(X[:, 0]))
        report = build_report(X, apply_right_censoring(event_time, np.ones(300)))
        _, lower, upper = report.predict_survival([[-1, 0], [0, 0], [0, 2]], [0.3, 0.9])
        survival = np.exp(-0.07 * np.outer(np.exp([-1, 0, 0]), [0.3, 0.9]))
        coverages.append(np.mean((lower < survival) & (survival < upper)))
    assert 0.92 < np.mean(coverages) < 0.98
