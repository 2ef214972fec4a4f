"""The time of a group-lasso path, against adelie and grpreg."""

from pathlib import Path

import numpy as np

import fastcensreg as fcr
from bench import external
from bench.cox.peers.adapters import ADELIE
from bench.cox.workloads import make_alpha_grid
from bench.formatting import format_number, format_ratio, format_shape, print_table
from bench.timing import time_call

# (n, p, group_size, min_alpha_ratio)
DESIGNS = (
    (1_000, 100, 5, 0.01),
    (500, 5_000, 10, 0.2),
    (5_000, 1_000, 5, 0.05),
    (50_000, 100, 4, 0.01),
)
PEER_NAMES = ("adelie", "grpreg")
GRPREG_SCRIPT = Path(__file__).parent / "peers/grpreg.R"


def run_benchmark() -> None:
    print_table(
        "A group-lasso path of 100 alphas: CPU seconds",
        ["n × p", "Group size", "fastcensreg", *PEER_NAMES, "Speedup"],
        (_measure_row(*design) for design in DESIGNS),
    )


def _measure_row(n: int, p: int, group_size: int, min_alpha_ratio: float) -> list[object]:
    X, y, _ = fcr.datasets.make_cox(n, p, coef=np.resize([0.3, -0.2], 4 * group_size))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    groups = dict(enumerate(np.arange(p).reshape(-1, group_size).tolist()))
    model = fcr.CoxElasticNet(l1_ratio=1, feature_groups=groups, criterion="bic", ties="breslow")
    alphas = make_alpha_grid(model.fit(X, y).alphas_[0], min_alpha_ratio)
    seconds = time_call(lambda: model.set_params(alpha=alphas).fit(X, y)).seconds
    inputs = {"X": X, "groups": np.arange(p) // group_size, "alphas": alphas, "l1_ratio": 1}
    peer_seconds = _time_installed_peers(inputs | external.split_fields(y))
    return [
        format_shape(n, p),
        group_size,
        format_number(seconds),
        *(format_number(peer_seconds[name]) if name in peer_seconds else "" for name in PEER_NAMES),
        format_ratio(min(peer_seconds.values()) / seconds) if peer_seconds else "",
    ]


def _time_installed_peers(inputs: external.Inputs) -> dict[str, float]:
    seconds = {}
    if ADELIE.is_installed:
        seconds["adelie"] = ADELIE.run_script(inputs)["seconds"].item()
    if external.has_r_package("grpreg"):
        seconds["grpreg"] = external.run_r(GRPREG_SCRIPT, inputs)["seconds"].item()
    return seconds
