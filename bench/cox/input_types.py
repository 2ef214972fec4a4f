"""The time of a path for each type of input, relative to Fortran-order float64 with no ties."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

import fastcensreg as fcr
from bench.cox import baseline
from bench.cox.workloads import load_workload
from bench.formatting import format_number, format_ratio, print_table
from bench.timing import time_call

INPUT_TYPE_WORKLOADS = ("small", "DBCD", "wide", "mid", "tall")


def run_benchmark(workload_names: Sequence[str]) -> None:
    print_table(
        "Cost of a path by input type",
        [
            "Workload",
            "Fortran order, CPU s",
            "C order",
            "pandas",
            "float32",
            "Efron, 20 distinct times",
            "10 strata",
            "Strata of 10 rows",
            "Weights",
        ],
        (_measure_row(name) for name in workload_names if name in INPUT_TYPE_WORKLOADS),
    )


def _measure_row(name: str) -> list[str]:
    workload = load_workload(name)

    def time_path(
        X: np.ndarray | pd.DataFrame = workload.X,
        y: np.ndarray = workload.y,
        ties: str = "breslow",
        **fit_params: np.ndarray,
    ) -> float:
        # Ties, strata and weights change lambda_max, so rescale the grid to start there.
        likelihood = baseline.PartialLikelihood(y, ties, **fit_params)
        lambda_max = baseline.compute_lambda_max(workload.X, likelihood)
        alphas = workload.alphas * lambda_max / workload.l1[0]
        model = workload.make_estimator(ties=ties, alpha=alphas)
        return time_call(lambda: model.fit(X, y, **fit_params), budget_seconds=0.7).seconds

    rng = np.random.default_rng(0)
    n = len(workload.y)
    reference_seconds = time_path()
    variant_seconds = [
        time_path(X=np.ascontiguousarray(workload.X)),
        time_path(X=pd.DataFrame(workload.X).add_prefix("x")),
        time_path(X=workload.X.astype(np.float32)),
        time_path(y=_discretize_times(workload.y), ties="efron"),
        time_path(strata=rng.integers(10, size=n)),
        time_path(strata=rng.permutation(n) // 10),
        time_path(sample_weight=rng.uniform(0.5, 1.5, n)),
    ]
    ratios = [format_ratio(seconds / reference_seconds) for seconds in variant_seconds]
    return [name, format_number(reference_seconds), *ratios]


def _discretize_times(y: np.ndarray) -> np.ndarray:
    """Round each time up to the next of 20 quantiles."""
    quantiles = np.quantile(y["time"], np.linspace(0.05, 1, 20))
    return fcr.right_censored(quantiles[np.searchsorted(quantiles, y["time"])], y["event"])
