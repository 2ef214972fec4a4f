"""Batch fitting: throughput, resampling cost, memory growth and the latency of Ctrl-C."""

import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sklearn.base import BaseEstimator

import fastcensreg as fcr
from bench.cox.peers.adapters import GLMNET
from bench.cox.workloads import Workload
from bench.formatting import (
    format_class_name,
    format_number,
    format_ratio,
    format_shape,
    print_table,
)
from bench.memory import read_resident_bytes
from bench.timing import time_call

ESTIMATOR_TYPES = (fcr.CoxElasticNet, fcr.CoxAdaptiveElasticNet, fcr.BuckleyJamesBAR)
GLMNET_OUTCOME_COUNT = 10
SUBSAMPLE_COUNT = 32
SUBSAMPLE_SHAPES = ((500, 200), (300, 7_000), (5_000, 1_000), (1_000, 25_000))
MEMORY_FIT_COUNTS = (2_000, 10_000, 20_000)
INTERRUPT_SHAPES = ((500_000, 100), (1_000, 200_000), (5_000, 5_000))


def run_benchmark() -> None:
    _print_throughput()
    print_table(
        "Cost of one half-sample, relative to a single default fit",
        [
            "n × p",
            "`stability_selection`, Cox",
            "`stable_set`, Cox",
            "`stability_selection`, BAR",
            "`stable_set`, BAR",
        ],
        (_measure_subsample_row(n, p) for n, p in SUBSAMPLE_SHAPES),
    )
    print_table(
        "Resident memory over 20,000 fits, MB",
        ["Estimator", *(f"After {count:,}" for count in MEMORY_FIT_COUNTS)],
        map(_measure_memory_row, ESTIMATOR_TYPES),
    )
    print_table(
        "Ctrl-C at 12 points of a default fit: maximum latency in seconds",
        ["n × p", *map(format_class_name, ESTIMATOR_TYPES)],
        (_measure_interrupt_row(n, p) for n, p in INTERRUPT_SHAPES),
    )


def _simulate_outcome(X: np.ndarray, seed: int) -> np.ndarray:
    """An outcome with effects on five random columns, and about 35% censoring."""
    rng = np.random.default_rng(seed)
    support = rng.choice(X.shape[1], 5, replace=False)
    eta = X[:, support] @ rng.uniform(0.2, 0.6, 5)
    event_time = rng.exponential(np.exp(-eta))
    censoring_time = rng.exponential(2, len(X))
    return fcr.right_censored(np.minimum(event_time, censoring_time), event_time <= censoring_time)


def _print_throughput() -> None:
    X, _, _ = fcr.datasets.make_cox(500, 200)
    outcomes = [_simulate_outcome(X, seed) for seed in range(1000)]
    glmnet_rate = _measure_glmnet_rate(X, outcomes[:GLMNET_OUTCOME_COUNT])
    print_table(
        "1,000 outcomes on one 500 × 200 matrix, each tuned",
        [
            "Estimator",
            "Fits per second",
            "Speedup over cv.glmnet",
            "`n_jobs=2`",
            "Two threads calling `fit`",
        ],
        (_measure_throughput_row(each, X, outcomes, glmnet_rate) for each in ESTIMATOR_TYPES),
    )
    if glmnet_rate is not None:
        print(f"\ncv.glmnet runs {format_number(glmnet_rate)} fits per second.")


def _measure_glmnet_rate(X: np.ndarray, outcomes: list[np.ndarray]) -> float | None:
    """5-fold cv.glmnet fits per second, or None if glmnet is not installed.

    The grid ends at 0.01 of its maximum, where glmnet's default grid continues to 0.0001.
    """
    workloads = [Workload(X, y, min_alpha_ratio=0.01) for y in outcomes]
    if not GLMNET.can_solve(workloads[0]):
        return None
    return 1 / np.mean([GLMNET.time_cross_validation(workload) for workload in workloads])


def _measure_throughput_row(
    estimator_type: type, X: np.ndarray, outcomes: list[np.ndarray], glmnet_rate: float | None
) -> list[str]:
    def measure_rate(fit_all: Callable[[], object]) -> float:
        return len(outcomes) / time_call(fit_all, budget_seconds=5, wall_clock=True).seconds

    def fit_outcome(y: np.ndarray) -> BaseEstimator:
        return estimator_type().fit(X, y)

    estimator = estimator_type(progress=False)
    serial_rate = measure_rate(lambda: fcr.fit_many(estimator, X, outcomes, n_jobs=1))
    parallel_rate = measure_rate(lambda: fcr.fit_many(estimator, X, outcomes, n_jobs=2))
    with ThreadPoolExecutor(2) as pool:
        thread_pool_rate = measure_rate(lambda: list(pool.map(fit_outcome, outcomes)))
    return [
        format_class_name(estimator_type),
        format_number(serial_rate),
        "" if glmnet_rate is None else format_ratio(serial_rate / glmnet_rate),
        format_ratio(parallel_rate / serial_rate),
        format_ratio(thread_pool_rate / serial_rate),
    ]


def _measure_subsample_row(n: int, p: int) -> list[str]:
    X, y, _ = fcr.datasets.make_cox(n, p)

    def measure_relative_cost(resample: Callable[..., object], estimator: BaseEstimator) -> float:
        resampling = time_call(lambda: resample(estimator, X, y, n_resamples=SUBSAMPLE_COUNT))
        single_fit = time_call(lambda: estimator.fit(X, y))
        return resampling.seconds / SUBSAMPLE_COUNT / single_fit.seconds

    row = [format_shape(n, p)]
    for estimator_type in (fcr.CoxAdaptiveElasticNet, fcr.BuckleyJamesBAR):
        for resample in (fcr.stability_selection, fcr.stable_set):
            row.append(f"{measure_relative_cost(resample, estimator_type(progress=False)):.2f}")
    return row


def _measure_memory_row(estimator_type: type) -> list[str]:
    X, _, _ = fcr.datasets.make_cox(100, 10)
    outcomes = [_simulate_outcome(X, seed) for seed in range(200)]
    row = [format_class_name(estimator_type)]
    fit_count = 0
    for target_count in MEMORY_FIT_COUNTS:
        while fit_count < target_count:
            fcr.fit_many(estimator_type(progress=False), X, outcomes, n_jobs=2)
            fit_count += len(outcomes)
        row.append(f"{read_resident_bytes() / 1e6:.1f}")
    return row


def _measure_interrupt_row(n: int, p: int) -> list[str]:
    X, y, _ = fcr.datasets.make_cox(n, p, n_informative=20)
    # A shell starts a background job with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    row = [format_shape(n, p)]
    for estimator_type in ESTIMATOR_TYPES:
        latencies = _measure_interrupt_latencies(estimator_type(progress=False), X, y)
        row.append(f"{max(latencies):.2f}")
    return row


def _measure_interrupt_latencies(
    estimator: BaseEstimator, X: np.ndarray, y: np.ndarray
) -> list[float]:
    """Seconds from SIGINT to KeyboardInterrupt, for each fit that was still running at SIGINT."""
    fit_seconds = time_call(lambda: estimator.fit(X, y), budget_seconds=0, wall_clock=True).seconds
    latencies = []
    for delay in np.geomspace(0.01, min(0.8 * fit_seconds, 3), 12):
        timer = threading.Timer(delay, signal.raise_signal, [signal.SIGINT])
        start_time = time.perf_counter()
        try:
            timer.start()
            estimator.fit(X, y)
            timer.cancel()
        except KeyboardInterrupt:
            latencies.append(time.perf_counter() - start_time - delay)
    return latencies
