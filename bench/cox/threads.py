"""The speedup from a second thread, and the memory bandwidth that limits it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import fastcensreg as fcr
from bench.cox.tuning import fit_tuned_model
from bench.cox.workloads import Workload, load_workload
from bench.formatting import format_number, format_ratio, print_table
from bench.timing import time_call
from fastcensreg._native import Job, core

THREAD_WORKLOADS = ("DBCD", "wide", "mid", "tall", "sparse")
BANDWIDTH_SHAPE = (2**17, 2**10)  # 1 GiB of float64, which far exceeds any cache


def run_benchmark(workload_names: Sequence[str]) -> None:
    print_table(
        "Wall-clock seconds of the default tuned fit and of one path, on one and two threads",
        [
            "Workload",
            "Tuned, 1 thread",
            "2 threads",
            "Speedup",
            "Path, 1 thread",
            "2 threads",
            "Speedup",
        ],
        (_measure_row(name) for name in workload_names if name in THREAD_WORKLOADS),
    )
    print(
        f"\nBLAS reads memory at {_measure_blas_bandwidth(1):.0f} GB/s on one thread and "
        f"{_measure_blas_bandwidth(2):.0f} on two. fastcensreg's passes over X read it at "
        f"{_measure_design_bandwidth(1):.0f} and {_measure_design_bandwidth(2):.0f}."
    )


def _fit_path(workload: Workload, n_jobs: int) -> fcr.CoxElasticNet:
    return workload.make_estimator(n_jobs=n_jobs).fit(workload.X, workload.y)


def _measure_row(name: str) -> list[str]:
    workload = load_workload(name)

    def measure_cells(fit_model: Callable[[Workload, int], object]) -> list[str]:
        serial = time_call(lambda: fit_model(workload, 1), wall_clock=True).seconds
        parallel = time_call(lambda: fit_model(workload, 2), wall_clock=True).seconds
        return [format_number(serial), format_number(parallel), format_ratio(serial / parallel)]

    return [name, *measure_cells(fit_tuned_model), *measure_cells(_fit_path)]


def _measure_design_bandwidth(thread_count: int) -> float:
    """GB/s of constructing a design, which is exactly one pass over X by the solver's kernels."""
    X = np.ones(BANDWIDTH_SHAPE, order="F")
    job = Job(thread_count)
    seconds = time_call(lambda: core.make_dense_design(X, X[:, 0], job), wall_clock=True).seconds
    return X.nbytes / 1e9 / seconds


def _measure_blas_bandwidth(thread_count: int) -> float:
    """GB/s of BLAS dot products, with one chunk of the array per thread."""
    values = np.ones(BANDWIDTH_SHAPE).ravel()
    chunks = np.split(values, thread_count)
    with ThreadPoolExecutor(thread_count) as pool:
        seconds = time_call(lambda: list(pool.map(np.dot, chunks, chunks)), wall_clock=True).seconds
    return values.nbytes / 1e9 / seconds
