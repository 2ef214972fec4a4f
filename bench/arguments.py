"""The command line that the statistical benchmarks share."""

import argparse

# The library's defaults were tuned on smaller seeds, so results from here on are held out.
FIRST_HELD_OUT_SEED = 1000


def make_seeded_parser(module: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {module}", description=description)
    parser.add_argument(
        "--seed",
        type=int,
        default=FIRST_HELD_OUT_SEED,
        help=f"the first seed; the defaults were tuned on seeds below {FIRST_HELD_OUT_SEED}",
    )
    return parser
