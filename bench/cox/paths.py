"""Time and optimality error of one elastic-net path, against the peers and the NumPy baseline."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

lazy from matplotlib.figure import Figure

from bench.cox import baseline
from bench.cox.peers.adapters import DEFAULT_PEER_TOL, PEERS, Peer
from bench.cox.workloads import ALPHA_COUNT, Workload, load_workload
from bench.formatting import (
    format_lower_bound,
    format_number,
    format_ratio,
    format_shape,
    print_table,
)
from bench.timing import time_call

LIBRARY_NAME = "fastcensreg"
SOLVER_NAMES = (LIBRARY_NAME, *(peer.name for peer in PEERS))
TOL = 1e-4  # fastcensreg's default, and the target for the peers' optimality error
FIRST_TIGHTENED_TOL = 1e-10
MAX_RUN_COUNT = 4  # per peer and workload
MIN_TIMEOUT_SECONDS = 4.0
TIMEOUT_MULTIPLE = 12  # of fastcensreg's time
NUMPY_WORKLOADS = ("small", "DBCD", "DLBCL", "wide")


@dataclass
class Run:
    """One solver's path at one tolerance."""

    seconds: float
    error: float
    solved_count: int

    @property
    def is_complete(self) -> bool:
        return self.solved_count == ALPHA_COUNT

    @property
    def is_accurate(self) -> bool:
        return self.error <= TOL

    def __str__(self) -> str:
        suffix = "" if self.is_complete else f", {self.solved_count} alphas"
        return f"{format_number(self.seconds)} ({self.error:.0e}{suffix})"


@dataclass
class Comparison:
    """Each solver's runs on one workload, from its default tolerance to its tightest."""

    workload: Workload
    runs: dict[str, list[Run]]
    timed_out_peers: set[str] = field(default_factory=set)

    @property
    def library_run(self) -> Run:
        return self.runs[LIBRARY_NAME][0]

    @property
    def timeout(self) -> float:
        return max(MIN_TIMEOUT_SECONDS, TIMEOUT_MULTIPLE * self.library_run.seconds)

    @property
    def complete_peers(self) -> list[Peer]:
        """The peers that solved the whole grid at their default tolerance."""
        return [
            peer for peer in PEERS if peer.name in self.runs and self.runs[peer.name][0].is_complete
        ]

    def compute_default_speedup(self) -> float:
        peer_seconds = min(self.runs[peer.name][0].seconds for peer in self.complete_peers)
        return peer_seconds / self.library_run.seconds

    def get_time_to_accuracy(self, peer: Peer) -> tuple[float, bool]:
        """The seconds that `peer` needs to reach TOL, and whether they are only a lower bound."""
        last_run = self.runs[peer.name][-1]
        if peer.name in self.timed_out_peers:
            return max(self.timeout, last_run.seconds), True
        return last_run.seconds, not (last_run.is_accurate and last_run.is_complete)


def compare_peers(workload_names: Sequence[str], tighten: bool, plot_file: Path | None) -> None:
    comparisons: dict[str, Comparison] = {}

    def generate_default_rows() -> Iterator[list[object]]:
        for name in workload_names:
            comparisons[name] = _run_at_defaults(load_workload(name))
            yield [name, *_format_default_cells(comparisons[name])]

    print_table(
        "Cox path, every solver at its default tolerance: CPU seconds (optimality error)",
        ["Workload", "n × p", *SOLVER_NAMES, "Speedup"],
        generate_default_rows(),
    )
    comparable = {name: each for name, each in comparisons.items() if each.complete_peers}
    if comparable:
        speedup = geometric_mean(each.compute_default_speedup() for each in comparable.values())
        print(f"\nGeometric mean speedup over the fastest peer: {format_ratio(speedup)}.")
    if tighten:
        print_table(
            f"Cox path, peers tightened to an error of {TOL:.0e}: CPU seconds (optimality error)",
            ["Workload", *SOLVER_NAMES, "Speedup"],
            ([name, *_measure_tightened_cells(each)] for name, each in comparable.items()),
        )
    if plot_file:
        for comparison in comparisons.values():
            comparison.runs[LIBRARY_NAME].append(_run_library(comparison.workload, 1e-6))
        _plot_errors(comparisons, plot_file)


def compare_numpy_baseline(workload_names: Sequence[str]) -> None:
    print_table(
        "Cox path against the NumPy baseline: CPU seconds (optimality error)",
        ["Workload", LIBRARY_NAME, "NumPy", "Speedup"],
        (_measure_numpy_row(name) for name in workload_names if name in NUMPY_WORKLOADS),
    )


def compare_acceleration(workload_names: Sequence[str]) -> None:
    print_table(
        "Cox path with and without Newton steps: CPU seconds (optimality error)",
        [
            "Workload",
            "Default",
            "Outer iterations; sweeps; Newton steps",
            "Coordinate descent only",
            "Outer iterations; sweeps; Newton steps",
        ],
        map(_measure_acceleration_row, workload_names),
    )


def _run_library(workload: Workload, tol: float) -> Run:
    seconds, model = time_call(lambda: workload.make_estimator(tol=tol).fit(workload.X, workload.y))
    return Run(seconds, workload.compute_max_error(model.coef_path_), len(model.alphas_))


def _run_peer(
    peer: Peer, workload: Workload, tol: float, timeout: float | None = None
) -> Run | None:
    """Return None on a timeout."""
    solution = peer.solve_path(workload, tol, timeout)
    if solution is None:
        return None
    return Run(solution.seconds, workload.compute_max_error(solution.coefs), len(solution.coefs))


def _run_at_defaults(workload: Workload) -> Comparison:
    runs = {LIBRARY_NAME: [_run_library(workload, TOL)]}
    for peer in PEERS:
        if peer.can_solve(workload):
            runs[peer.name] = [_run_peer(peer, workload, DEFAULT_PEER_TOL)]
    return Comparison(workload, runs)


def _format_default_cells(comparison: Comparison) -> list[object]:
    runs = comparison.runs
    return [
        format_shape(*comparison.workload.X.shape),
        *(runs[name][0] if name in runs else "" for name in SOLVER_NAMES),
        format_ratio(comparison.compute_default_speedup()) if comparison.complete_peers else "",
    ]


def _tighten_peer(peer: Peer, comparison: Comparison) -> None:
    """Append runs at decreasing tolerances until `peer` is accurate, incomplete or too slow."""
    runs = comparison.runs[peer.name]
    tol = FIRST_TIGHTENED_TOL
    # The margin lets a peer that finishes just within the timeout write its outputs.
    process_timeout = 1.05 * comparison.timeout + 0.5
    while not runs[-1].is_accurate and runs[-1].is_complete and len(runs) < MAX_RUN_COUNT:
        run = None
        if runs[-1].seconds < comparison.timeout:
            run = _run_peer(peer, comparison.workload, tol, process_timeout)
        if run is None:
            comparison.timed_out_peers.add(peer.name)
            return
        runs.append(run)
        # The error is proportional to sqrt(tol), so this targets an error of 0.8 * TOL.
        tol *= (0.8 * TOL / run.error) ** 2


def _measure_tightened_cells(comparison: Comparison) -> list[object]:
    peer_cells = dict.fromkeys((peer.name for peer in PEERS), "")
    for peer in comparison.complete_peers:
        _tighten_peer(peer, comparison)
        cell = str(comparison.runs[peer.name][-1])
        if peer.name in comparison.timed_out_peers:
            seconds, _ = comparison.get_time_to_accuracy(peer)
            cell = f"{format_lower_bound(format_number(seconds))}; best {cell}"
        peer_cells[peer.name] = cell
    seconds, is_lower_bound = min(map(comparison.get_time_to_accuracy, comparison.complete_peers))
    speedup = format_ratio(seconds / comparison.library_run.seconds)
    if is_lower_bound:
        speedup = format_lower_bound(speedup)
    return [comparison.library_run, *peer_cells.values(), speedup]


def _measure_numpy_row(name: str) -> list[object]:
    workload = load_workload(name)
    library_run = _run_library(workload, TOL)
    seconds, coefs = time_call(
        lambda: baseline.solve_path(workload.X, workload.likelihood, workload.l1, workload.l2)
    )
    numpy_run = Run(seconds, workload.compute_max_error(coefs), len(coefs))
    return [name, library_run, numpy_run, format_ratio(seconds / library_run.seconds)]


def _measure_acceleration_row(name: str) -> list[object]:
    workload = load_workload(name)

    def measure_cells(accelerate: bool) -> tuple[Run, str]:
        model = workload.make_estimator()
        model._accelerate = accelerate
        seconds = time_call(lambda: model.fit(workload.X, workload.y)).seconds
        run = Run(seconds, workload.compute_max_error(model.coef_path_), len(model.alphas_))
        keys = "outer_iteration_count", "sweep_count", "newton_step_count"
        counts = [model._solver_statistics_[key] for key in keys]
        return run, "; ".join(f"{count:,}" for count in counts)

    return [name, *measure_cells(accelerate=True), *measure_cells(accelerate=False)]


def _plot_errors(comparisons: dict[str, Comparison], file: Path) -> None:
    """Plot optimality error against time, with one panel per workload."""
    column_count = 3
    row_count = math.ceil(len(comparisons) / column_count)
    figure = Figure(figsize=(10, 0.6 + 2.6 * row_count), layout="constrained")
    lines = {}
    for index, (name, comparison) in enumerate(comparisons.items(), start=1):
        ax = figure.add_subplot(
            row_count, column_count, index, title=name, xscale="log", yscale="log"
        )
        ax.axhline(TOL, color="0.8", linewidth=1)
        for solver in (LIBRARY_NAME, *(peer.name for peer in comparison.complete_peers)):
            seconds = [run.seconds for run in comparison.runs[solver]]
            errors = [run.error for run in comparison.runs[solver]]
            (lines[solver],) = ax.plot(
                seconds, errors, "o-", color=f"C{SOLVER_NAMES.index(solver)}"
            )
        library_seconds = comparison.library_run.seconds
        ax.set_xlim(library_seconds / 2, max(ax.get_xlim()[1], 20 * library_seconds))
        ax.set_ylim(1e-7, 10)
        ax.xaxis.set_minor_formatter("")
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("CPU seconds for the path (each solver's top point is its default)")
    figure.supylabel("Optimality error")
    figure.savefig(file, dpi=110)
