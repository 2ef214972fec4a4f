"""Compare each statistic under each study design with the simulation's truth.

A cell FAILs if a one-sided 99% Monte Carlo confidence bound excludes its limits, if a value is NaN
or an interval is unbounded, or on any exception but a ValueError from the library, which gives the
verdict "error". The exit status is 1 if a cell fails.

Without --replicates, cells of power, selection and `validate` start with few replicates, and get
more if the estimate is outside the limits. The default counts detect only large faults, and among
1,900 cells one may fail by chance, so confirm a verdict with more replicates and another seed.
Names may be shell-style patterns:

    python -m bench.validity --designs case_cohort --statistics 'power_*' --replicates 200
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from bench.arguments import make_seeded_parser
from bench.formatting import print_table
from bench.validity.designs import DESIGNS
from bench.validity.estimators import ESTIMATORS
from bench.validity.grid import CellResult, run_cells, select_cells
from bench.validity.statistics import STATISTICS
from bench.validity.verdicts import Rule, Verdict

HEADER = (
    *("Design", "Estimator", "Statistic", "Replicates"),
    *("Estimate ± Monte Carlo error", "Limits", "Verdict", "Note"),
)


def make_parser() -> argparse.ArgumentParser:
    parser = make_seeded_parser("bench.validity", __doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    options = {"--designs": DESIGNS, "--estimators": ESTIMATORS, "--statistics": STATISTICS}
    for option, names in options.items():
        parser.add_argument(option, nargs="+", default=["*"], metavar="NAME", help=", ".join(names))
    counts = parser.add_mutually_exclusive_group()
    counts.add_argument(
        "--replicates", type=int, help="for every cell; by default, costlier cells have fewer"
    )
    counts.add_argument(
        "--scale", type=float, default=1, help="multiplies the default replicate counts"
    )
    parser.add_argument("--workers", type=int, default=1, help="the number of processes")
    return parser


def _format_limits(rule: Rule) -> str:
    if np.isinf(rule.lower_limit):
        return f"≤ {rule.upper_limit:g}"
    if np.isinf(rule.upper_limit):
        return f"≥ {rule.lower_limit:g}"
    return f"{rule.lower_limit:g} to {rule.upper_limit:g}"


def _generate_rows(results: Iterable[CellResult], counts: Counter[Verdict]) -> Iterator[list]:
    for cell, replicate_count, (verdict, estimate, note, _) in results:
        counts[verdict] += 1
        figures = f"{estimate.value:.3f} ± {estimate.std_error:.3f}" if estimate else ""
        limits = _format_limits(STATISTICS[cell.statistic].rule)
        yield [*cell, replicate_count, figures, limits, verdict, " ".join(note.split())]


def main(arguments: list[str] | None = None) -> int:
    parser = make_parser()
    options = parser.parse_args(arguments)
    if options.replicates is not None and options.replicates < 2:
        parser.error(f"--replicates must be at least 2, not {options.replicates}.")
    if not options.scale > 0:
        parser.error(f"--scale must be positive, not {options.scale}.")
    try:
        cells = select_cells(options.designs, options.estimators, options.statistics)
    except ValueError as error:
        parser.error(str(error))
    results = run_cells(cells, options.seed, options.replicates, options.scale, options.workers)
    counts = Counter()
    with threadpool_limits(1):
        print_table(f"Validity grid, seed {options.seed}", HEADER, _generate_rows(results, counts))
    print("\n" + ", ".join(f"{verdict}: {counts[verdict]}" for verdict in Verdict))
    return 1 if counts[Verdict.FAIL] else 0


if __name__ == "__main__":
    sys.exit(main())
