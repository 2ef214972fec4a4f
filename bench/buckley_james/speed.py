"""The time of a default BuckleyJamesBAR fit, including its path and tuning."""

from pathlib import Path

import numpy as np
import pandas as pd

import fastcensreg as fcr
from bench import external
from bench.buckley_james import baseline
from bench.formatting import (
    MISSING_PEER_CELLS,
    format_number,
    format_peer_cells,
    format_ratio,
    format_shape,
    print_table,
)
from bench.survset import load_survset_frame
from bench.timing import Timing, time_call

# rms::bj requires p < n, so the peer on wide data is a glmnet Cox path.
R_PACKAGE_BY_SHAPE = {(1_000, 10): "rms", (20_000, 50): "rms", (300, 1_000): "glmnet"}
PEER_LABELS = {"rms": "`rms::bj`, unpenalised", "glmnet": "glmnet, Cox path"}
CENSORING_KINDS = ("left", "double", "partly_interval", "interval", "current_status")
REAL_DATASETS = ("flchain", "hdfail")


def run_benchmark() -> None:
    print_table(
        "Default BuckleyJamesBAR: CPU seconds",
        [
            "n × p",
            "fastcensreg",
            "Peer",
            "Peer time",
            "Speedup",
            "NumPy",
            "Speedup",
            "Same support",
        ],
        (_measure_peer_row(n, p) for n, p in R_PACKAGE_BY_SHAPE),
    )
    print_table(
        "Cost of each type of censoring, relative to right censoring",
        ["n × p", *(kind.replace("_", " ").capitalize() for kind in CENSORING_KINDS)],
        (_measure_censoring_row(n, p) for n, p in R_PACKAGE_BY_SHAPE),
    )
    print_table(
        "Heavily censored real data, relative to simulated data of the same shape",
        [
            "Data",
            "n × p",
            "Censored",
            "CPU s",
            "Relative to 30% censoring",
            "Relative to equal censoring",
            "Converged",
        ],
        map(_measure_real_data_row, REAL_DATASETS),
    )


def _time_fit(X: np.ndarray | pd.DataFrame, y: np.ndarray) -> Timing[fcr.BuckleyJamesBAR]:
    return time_call(lambda: fcr.BuckleyJamesBAR(progress=False).fit(X, y))


def _time_simulated_fit(n: int, p: int, **design: object) -> float:
    X, y, _ = fcr.datasets.make_aft(n, p, **design)
    return _time_fit(X, y).seconds


def _measure_peer_row(n: int, p: int) -> list[str]:
    X, y, _ = fcr.datasets.make_aft(n, p)
    seconds, model = _time_fit(X, y)
    package = R_PACKAGE_BY_SHAPE[n, p]
    peer_cells = MISSING_PEER_CELLS
    if external.has_r_package(package):
        script = Path(__file__).with_name(f"{package}.R")
        outputs = external.run_r(script, {"X": X} | external.split_fields(y))
        peer_cells = format_peer_cells(outputs["seconds"].item(), seconds)
    numpy_seconds, numpy_coef = time_call(lambda: baseline.fit_bar(X, y))
    has_same_support = np.array_equal(numpy_coef != 0, model.coef_ != 0)
    return [
        format_shape(n, p),
        format_number(seconds),
        PEER_LABELS[package],
        *peer_cells,
        *format_peer_cells(numpy_seconds, seconds),
        "yes" if has_same_support else "no",
    ]


def _measure_censoring_row(n: int, p: int) -> list[str]:
    reference_seconds = _time_simulated_fit(n, p, kind="right")
    row = [format_shape(n, p)]
    for kind in CENSORING_KINDS:
        row.append(format_ratio(_time_simulated_fit(n, p, kind=kind) / reference_seconds))
    return row


def _measure_real_data_row(name: str) -> list[str]:
    X, y = load_survset_frame(name)
    has_positive_time = y["time"] > 0
    X = X[has_positive_time]
    y = y[has_positive_time]
    seconds, model = _time_fit(X, y)
    n = len(y)
    p = len(model.coef_)
    censored_fraction = 1 - y["event"].mean()
    return [
        name,
        format_shape(n, p),
        f"{censored_fraction:.0%}",
        format_number(seconds),
        format_ratio(seconds / _time_simulated_fit(n, p, censoring=0.3)),
        format_ratio(seconds / _time_simulated_fit(n, p, censoring=censored_fraction)),
        "yes" if model.converged_ else "no",
    ]
