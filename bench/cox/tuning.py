"""The time of the default tuned fit, against cv.glmnet."""

from collections.abc import Sequence

import numpy as np

import fastcensreg as fcr
from bench.cox.peers.adapters import GLMNET
from bench.cox.workloads import Workload, load_workload
from bench.formatting import (
    MISSING_PEER_CELLS,
    format_number,
    format_peer_cells,
    format_timeout_cells,
    print_table,
)
from bench.timing import time_call

MIN_TIMEOUT_SECONDS = 15.0
TIMEOUT_MULTIPLE = 25  # of fastcensreg's time


def run_benchmark(workload_names: Sequence[str]) -> None:
    print_table(
        "Default CoxAdaptiveElasticNet, both stages and CV, against one 5-fold cv.glmnet",
        ["Workload", "fastcensreg, CPU s", "Selected", "cv.glmnet, CPU s", "Speedup"],
        map(_measure_row, workload_names),
    )


def fit_tuned_model(workload: Workload, n_jobs: int = 1) -> fcr.CoxAdaptiveElasticNet:
    return fcr.CoxAdaptiveElasticNet(n_jobs=n_jobs, progress=False).fit(workload.X, workload.y)


def _measure_row(name: str) -> list[object]:
    workload = load_workload(name)
    seconds, model = time_call(lambda: fit_tuned_model(workload))
    row = [name, format_number(seconds), np.count_nonzero(model.coef_)]
    if not GLMNET.can_solve(workload):
        return [*row, *MISSING_PEER_CELLS]
    timeout = max(MIN_TIMEOUT_SECONDS, TIMEOUT_MULTIPLE * seconds)
    glmnet_seconds = GLMNET.time_cross_validation(workload, timeout)
    if glmnet_seconds is None:
        return [*row, *format_timeout_cells(timeout, seconds)]
    return [*row, *format_peer_cells(glmnet_seconds, seconds)]
