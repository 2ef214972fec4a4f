"""The time of a Fine-Gray lasso path, against the Cox path on the same rows and comprisk's path."""

import sys
from importlib.util import find_spec

import numpy as np

import fastcensreg as fcr
from bench import external
from bench.cox.workloads import make_alpha_grid
from bench.formatting import (
    MISSING_PEER_CELLS,
    format_number,
    format_peer_cells,
    format_ratio,
    format_shape,
    format_timeout_cells,
    print_table,
)
from bench.timing import time_call

# (n, p, min_alpha_ratio)
DESIGNS = ((1_000, 10, 0.001), (300, 5_000, 0.2), (2_000, 500, 0.02), (50_000, 100, 0.005))
MIN_TIMEOUT_SECONDS = 10
TIMEOUT_MULTIPLE = 30  # of fastcensreg's time


def run_benchmark() -> None:
    print_table(
        "A Fine-Gray lasso path of 100 alphas: CPU seconds",
        ["n × p", "fastcensreg", "Relative to the Cox path", "comprisk", "Speedup"],
        (_measure_row(*design) for design in DESIGNS),
    )


def _make_lasso(alphas: np.ndarray | None = None) -> fcr.CoxElasticNet:
    return fcr.CoxElasticNet(
        alpha=alphas, l1_ratio=1, criterion="bic", ties="breslow", progress=False
    )


def _measure_row(n: int, p: int, min_alpha_ratio: float) -> list[str]:
    X, y, _ = fcr.datasets.make_competing(n, p, effect_size=(0.4, 0.8))
    cox_seconds = _time_cox_path(X, y, min_alpha_ratio)
    max_alpha = fcr.FineGray(_make_lasso(), 1).fit(X, y).alphas_[0]
    alphas = make_alpha_grid(max_alpha, min_alpha_ratio)
    model = fcr.FineGray(_make_lasso(alphas), 1)
    seconds = time_call(lambda: model.fit(X, y)).seconds
    row = [format_shape(n, p), format_number(seconds), format_ratio(seconds / cox_seconds)]
    if not find_spec("comprisk"):
        return [*row, *MISSING_PEER_CELLS]
    command = [sys.executable, "-m", "bench.cox.peers.comprisk"]
    inputs = {"X": X, "time": y["time"], "cause": y["cause"], "alphas": alphas}
    timeout = max(MIN_TIMEOUT_SECONDS, TIMEOUT_MULTIPLE * seconds)
    outputs = external.run_command(command, inputs, timeout)
    if outputs is None:
        return [*row, *format_timeout_cells(timeout, seconds)]
    return [*row, *format_peer_cells(outputs["seconds"].item(), seconds)]


def _time_cox_path(X: np.ndarray, competing_y: np.ndarray, min_alpha_ratio: float) -> float:
    """CPU seconds of the path for cause 1, with the competing events censored."""
    y = fcr.right_censored(competing_y["time"], competing_y["cause"] == 1)
    max_alpha = _make_lasso().fit(X, y).alphas_[0]
    model = _make_lasso(make_alpha_grid(max_alpha, min_alpha_ratio))
    return time_call(lambda: model.fit(X, y)).seconds
