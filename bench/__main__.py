"""Print every speed table as Markdown. Peers that are not installed are skipped."""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from bench import batch, genetics, public_calls
from bench.buckley_james import speed
from bench.cox import competing_risks, group_lasso, input_types, paths, scaling, threads, tuning
from bench.cox.workloads import WORKLOADS

SECTIONS: dict[str, Callable[[argparse.Namespace], None]] = {
    "paths": lambda options: paths.compare_peers(options.workloads, options.tighten, options.plot),
    "numpy": lambda options: paths.compare_numpy_baseline(options.workloads),
    "descent": lambda options: paths.compare_acceleration(options.workloads),
    "tuned": lambda options: tuning.run_benchmark(options.workloads),
    "threads": lambda options: threads.run_benchmark(options.workloads),
    "inputs": lambda options: input_types.run_benchmark(options.workloads),
    "scaling": lambda _: scaling.run_benchmark(),
    "groups": lambda _: group_lasso.run_benchmark(),
    "competing": lambda _: competing_risks.run_benchmark(),
    "aft": lambda _: speed.run_benchmark(),
    "batch": lambda _: batch.run_benchmark(),
    "genetics": lambda _: genetics.run_int8_benchmark(),
    "biobank": lambda _: genetics.run_biobank_benchmark(),
    "calls": lambda _: public_calls.run_benchmark(),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="To time adelie, set ADELIE_PYTHON to an interpreter that can import it.",
    )
    parser.add_argument("--sections", nargs="+", choices=list(SECTIONS), default=list(SECTIONS))
    parser.add_argument("--workloads", nargs="+", choices=list(WORKLOADS), default=list(WORKLOADS))
    parser.add_argument(
        "--tighten",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="also run the peers with tighter tolerances, to match fastcensreg's optimality error",
    )
    parser.add_argument("--plot", type=Path, help="output file for the plot of error against time")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    warnings.filterwarnings("ignore", ".*(No variable was selected|fac_chapter)")
    start_time = time.perf_counter()
    with threadpool_limits(1):
        for section in options.sections:
            SECTIONS[section](options)
    print(f"\nThe run took {(time.perf_counter() - start_time) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
