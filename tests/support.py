"""Data generators, assertions and utilities that several test modules use."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pandas as pd
import pytest

import fastcensreg as fcr
from fastcensreg._data.covariates import PreprocessingOptions, read_covariates
from fastcensreg._native import Job

# .ci/sanitize preloads libasan or libtsan.
HAS_SANITIZER = "san" in os.environ.get("LD_PRELOAD", "")


def apply_right_censoring(event_time, censoring_time):
    observed_time = np.minimum(event_time, censoring_time)
    return fcr.right_censored(observed_time, event_time <= censoring_time)


def make_base_data(n_rows=200, n_columns=5, seed=0):
    """Return standard normal X, and T = Exp(1) / exp(x0 - x1) censored at Exp(mean 2) times."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns))
    event_time = rng.exponential(size=n_rows) / np.exp(X[:, 0] - X[:, 1])
    return X, apply_right_censoring(event_time, rng.exponential(2, n_rows))


def make_base_frame(n_rows=200):
    """Return `make_base_data` with X as a pandas frame, whose columns are x0 to x4."""
    X, y = make_base_data(n_rows)
    return pd.DataFrame(X).add_prefix("x"), y


def make_clinic_data(n_rows=240, seed=0):
    """Return a frame with every common dtype, its treatment coding, and a dependent outcome."""
    rng = np.random.default_rng(seed)
    stages = ["low", "mid", "high"]
    frame = pd.DataFrame(
        {
            "age": rng.normal(60, 10, n_rows),
            "stage": pd.Categorical(rng.choice(stages, n_rows), stages),
            "visits": pd.array(rng.poisson(3, n_rows), dtype="Int64"),
            "arm": rng.choice(["placebo", "drug"], n_rows),
            "smoker": rng.random(n_rows) < 0.4,
            "noise": rng.standard_normal(n_rows),
        }
    )
    encoded = pd.DataFrame(
        {
            "age": frame["age"],
            "stage=mid": frame["stage"] == "mid",
            "stage=high": frame["stage"] == "high",
            "visits": frame["visits"],
            "arm=placebo": frame["arm"] == "placebo",
            "smoker": frame["smoker"],
            "noise": frame["noise"],
        }
    ).astype(float)
    log_hazard = encoded @ [0.06, 0.8, 1.6, 0, 1, 0, 0] - 5
    event_time = rng.exponential(size=n_rows) / np.exp(log_hazard)
    return frame, encoded, apply_right_censoring(event_time, rng.exponential(3, n_rows))


def make_outcome_per_column(X, outcome_count):
    """Return outcomes of which the k-th depends only on column k, modulo the column count."""
    rng = np.random.default_rng(1)
    columns = np.arange(outcome_count) % X.shape[1]
    times = rng.exponential(size=(outcome_count, len(X))) / np.exp(X[:, columns].T)
    return [fcr.right_censored(time, rng.random(len(X)) < 0.8) for time in times]


def select_rows(row_arguments, rows):
    """Index each value of a dict of per-row arguments, such as `strata` and `offset`."""
    return {name: values[rows] for name, values in row_arguments.items()}


def read_test_covariates(X, **options):
    """Return the terms and the model matrix that a fit to X would use."""
    return read_covariates(X, None, PreprocessingOptions(**options), Job())


def assert_close(actual, expected, atol=1e-6, rtol=0.0):
    """Assert equality within the tolerances. NaN equals nothing."""
    np.testing.assert_allclose(actual, expected, rtol, atol, equal_nan=False)


def assert_same_model(actual, expected, atol=0.0):
    """Assert that two models have the same nonempty support, and coefficients within `atol`."""
    assert expected.coef_.any()
    np.testing.assert_array_equal(actual.coef_ != 0, expected.coef_ != 0)
    assert_close(actual.coef_, expected.coef_, atol)


def parametrize_cases(argument_names, cases):
    """Parametrize a test with the values of the dict `cases`, using its keys as test IDs."""
    return pytest.mark.parametrize(argument_names, list(cases.values()), ids=list(cases))


def run_python(program):
    """Run `program` in a new interpreter, assert exit status 0, and return (stdout, stderr)."""
    command = [sys.executable, "-c", textwrap.dedent(program)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert process.returncode == 0, process.stderr
    return process.stdout, process.stderr
