"""Growth of time and peak memory with the number of rows or columns."""

from collections.abc import Iterator

import fastcensreg as fcr
from bench.cox.workloads import Workload, simulate_workload
from bench.formatting import format_number, format_ratio, format_shape, print_table
from bench.memory import measure_extra_memory
from bench.timing import time_call

# (shapes that grow tenfold, min_alpha_ratio)
SERIES = (
    ([(20_000, 100), (200_000, 100)], 1e-3),
    ([(100_000, 100), (1_000_000, 100)], 1e-3),
    ([(500, 2_000), (500, 20_000), (500, 200_000)], 0.05),
    ([(1_000, 50_000), (1_000, 500_000)], 0.05),
)


def run_benchmark() -> None:
    print_table(
        "Ten times the rows or columns",
        [
            "n × p",
            "X, MB",
            "Path, CPU s",
            "Error",
            "Extra memory",
            "Tuned, CPU s",
            "Extra memory",
            "Path, relative to the row above",
        ],
        (*_generate_rows(shapes, min_alpha_ratio) for shapes, min_alpha_ratio in SERIES),
    )


def _generate_rows(shapes: list[tuple[int, int]], min_alpha_ratio: float) -> Iterator[list[str]]:
    previous_seconds = None
    for n, p in shapes:
        seconds, cells = _measure_workload(simulate_workload(n, p, min_alpha_ratio))
        growth = "" if previous_seconds is None else format_ratio(seconds / previous_seconds)
        yield [format_shape(n, p), *cells, growth]
        previous_seconds = seconds


def _measure_workload(workload: Workload) -> tuple[float, list[str]]:
    """Return the CPU seconds of the path, and the cells for the path and the tuned fit."""
    X = workload.X
    y = workload.y
    path_model = workload.make_estimator()
    tuned_model = fcr.CoxAdaptiveElasticNet(progress=False)
    path_bytes, path_timing = measure_extra_memory(lambda: time_call(lambda: path_model.fit(X, y)))
    tuned_bytes, tuned_timing = measure_extra_memory(
        lambda: time_call(lambda: tuned_model.fit(X, y))
    )
    return path_timing.seconds, [
        format_number(X.nbytes / 1e6),
        format_number(path_timing.seconds),
        f"{workload.compute_max_error(path_model.coef_path_):.0e}",
        f"{path_bytes / X.nbytes:.2f}× X",
        format_number(tuned_timing.seconds),
        f"{tuned_bytes / X.nbytes:.2f}× X",
    ]
