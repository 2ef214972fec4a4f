"""Selection and simulation of the grid's cells."""

import itertools
import math
import traceback
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

import fastcensreg as fcr
from bench.validity.designs import DESIGNS
from bench.validity.estimators import ESTIMATORS
from bench.validity.experiments import Setting
from bench.validity.statistics import STATISTICS, Statistic
from bench.validity.verdicts import Assessment, Raised, assess_cell

# Four replicates can still show that a rate of 25% is below a limit of 90%.
_MIN_REPLICATE_COUNT = 4


class Cell(NamedTuple):
    design: str
    estimator: str
    statistic: str


class CellResult(NamedTuple):
    cell: Cell
    replicate_count: int
    assessment: Assessment


def select_cells(
    designs: Sequence[str] = ("*",),
    estimators: Sequence[str] = ("*",),
    statistics: Sequence[str] = ("*",),
) -> list[Cell]:
    """The defined cells that match the shell-style patterns."""
    combinations = itertools.product(
        _match_names(DESIGNS, designs),
        _match_names(ESTIMATORS, estimators),
        _match_names(STATISTICS, statistics),
    )
    cells = list(filter(_is_defined, itertools.starmap(Cell, combinations)))
    if not cells:
        raise ValueError(f"No cell is defined for {designs}, {estimators} and {statistics}.")
    return cells


def _match_names(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise ValueError(f"The pattern {pattern!r} matches none of: {', '.join(names)}.")
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def _is_defined(cell: Cell) -> bool:
    design = DESIGNS[cell.design]
    estimator = ESTIMATORS[cell.estimator]
    if design.statistic_names and cell.statistic not in design.statistic_names:
        return False
    is_same_model = design.competing_model == estimator.competing_model
    return is_same_model and STATISTICS[cell.statistic].is_defined(design, estimator)


def run_cells(
    cells: Sequence[Cell],
    seed: int,
    replicate_count: int | None = None,
    scale: float = 1,
    worker_count: int = 1,
) -> Iterator[CellResult]:
    """A cell's result depends neither on the other cells nor on `worker_count`."""
    batches = defaultdict(list)
    for cell in cells:
        batches[cell.design, cell.estimator, STATISTICS[cell.statistic].experiment].append(cell)
    with Parallel(worker_count) as parallel:
        for batch in batches.values():
            counts = [replicate_count] if replicate_count else _plan_replicates(batch[0], scale)
            yield from _run_batch(batch, seed, counts, parallel)


def _plan_replicates(cell: Cell, scale: float) -> list[int]:
    """The default replicate count, and that for a cell whose estimate is outside its limits."""
    experiment = STATISTICS[cell.statistic].experiment
    cost = DESIGNS[cell.design].relative_cost * ESTIMATORS[cell.estimator].relative_cost
    count = scale * experiment.replicate_count / cost
    return [
        max(math.ceil(count * ratio), _MIN_REPLICATE_COUNT)
        for ratio in (1, experiment.extension_ratio)
    ]


def _run_batch(
    cells: Sequence[Cell], seed: int, replicate_counts: Sequence[int], parallel: Parallel
) -> Iterable[CellResult]:
    """Assess cells that share an experiment at each count in turn, until within their limits."""
    outcomes = defaultdict(list)
    results = {}
    for start, stop in itertools.pairwise([0, *replicate_counts]):
        replicates = parallel(delayed(_run_replicate)(cells, seed, i) for i in range(start, stop))
        for index, cell in enumerate(cells):
            outcomes[cell] += [replicate[index] for replicate in replicates]
            assessment = assess_cell(STATISTICS[cell.statistic].rule, outcomes[cell])
            results[cell] = CellResult(cell, stop, assessment)
        cells = [cell for cell in cells if results[cell].assessment.is_outside_limits]
        if not cells:
            break
    return results.values()


def _run_replicate(cells: Sequence[Cell], seed: int, index: int) -> list[np.ndarray | Raised]:
    """Run the experiment that `cells` share, and return each cell's observations."""
    design_name, estimator_name, _ = cells[0]
    statistics = [STATISTICS[cell.statistic] for cell in cells]
    experiment = statistics[0].experiment
    setting = Setting(DESIGNS[design_name], ESTIMATORS[estimator_name], seed)
    stream = zlib.crc32(f"{design_name} {experiment.name}".encode())
    # A warning doesn't excuse a wrong number.
    with warnings.catch_warnings(action="ignore"):
        try:
            result = experiment.run(setting, np.random.default_rng([seed, stream, index]))
        except Exception as error:
            return [classify_exception(error)] * len(cells)
        return [_observe_statistic(statistic, result) for statistic in statistics]


def _observe_statistic[Result](statistic: Statistic[Result], result: Result) -> np.ndarray | Raised:
    try:
        return np.array(statistic.observe(result), float, ndmin=1)
    except Exception as error:
        return classify_exception(error)


def classify_exception(error: Exception) -> Raised:
    """A ValueError from NumPy, pandas or the simulation is a crash, not a rejection."""
    *_, (innermost_frame, _) = traceback.walk_tb(error.__traceback__)
    package = innermost_frame.f_globals["__name__"].partition(".")[0]
    if isinstance(error, ValueError) and package == fcr.__name__:
        return Raised(str(error), is_rejection=True)
    return Raised(repr(error), is_rejection=False)
