"""Simulated selection accuracy, estimation error and interval coverage of BuckleyJamesBAR."""

import warnings
from typing import NamedTuple

import numpy as np

import fastcensreg as fcr
from bench.arguments import make_seeded_parser
from bench.formatting import format_shape, print_table

# Arguments of `make_aft`. Each design overrides some of the defaults.
DEFAULT_DESIGN = {"n_samples": 300, "n_features": 20}
DESIGNS = {
    "A: 200 × 10, normal errors, 30% right-censored": {"n_samples": 200, "n_features": 10},
    "B: 300 × 50, extreme-value errors, 60% right-censored": {
        "n_features": 50,
        "errors": "extreme_value",
        "censoring": 0.6,
    },
    "C: 300 × 1,000, normal errors, 30% right-censored": {"n_features": 1000},
    "30% left-censored": {"kind": "left"},
    "30% doubly censored": {"kind": "double"},
    "30% interval-censored": {"kind": "partly_interval"},
    "Fully interval-censored, four visits": {"kind": "interval"},
    "Current status, one visit": {"kind": "current_status"},
    "Error scale proportional to exp(x0 / 2)": {"heteroscedasticity": 0.5},
    "Censoring depends on x0": {"dependence": 1.0},
    "Correlation 0.9": {"correlation": 0.9},
}
NOISE_SHAPES = ((200, 10), (300, 50), (300, 1000))


class Metrics(NamedTuple):
    exact_recovery: float
    squared_error: float
    oracle_squared_error: float  # of the unpenalised fit on the true support
    coverage: float  # an effect that is not selected counts as not covered
    convergence: float


def evaluate_fit(design: dict[str, object], seed: int) -> Metrics:
    X, y, true_coef = fcr.datasets.make_aft(**DEFAULT_DESIGN | design, random_state=seed)
    is_effect = true_coef != 0
    model = fcr.BuckleyJamesBAR(progress=False).fit(X, y)
    oracle = fcr.BuckleyJamesBAR(alpha=0, progress=False).fit(X[:, is_effect], y)
    table = model.inference(X, y)
    is_selected = model.coef_ != 0
    targets = true_coef[is_selected]
    is_covered = np.zeros(len(true_coef), bool)
    is_covered[is_selected] = (table["lower"] <= targets) & (targets <= table["upper"])
    return Metrics(
        exact_recovery=np.array_equal(is_selected, is_effect),
        squared_error=np.square(model.coef_ - true_coef).sum(),
        oracle_squared_error=np.square(oracle.coef_ - true_coef[is_effect]).sum(),
        coverage=is_covered[is_effect].mean(),
        convergence=model.converged_,
    )


def _measure_design_row(label: str, seeds: range) -> list[str]:
    runs = [evaluate_fit(DESIGNS[label], seed) for seed in seeds]
    means = Metrics(*np.mean(runs, axis=0))
    return [
        label,
        f"{means.exact_recovery:.1%}",
        f"{means.squared_error:.3f}",
        f"{means.oracle_squared_error:.3f}",
        f"{means.squared_error / means.oracle_squared_error:.2f}",
        f"{means.coverage:.1%}",
        f"{means.convergence:.1%}",
    ]


def _measure_noise_row(n: int, p: int, seeds: range) -> list[str]:
    is_null_model = []
    for seed in seeds:
        X, y, _ = fcr.datasets.make_aft(n, p, coef=[], random_state=seed)
        is_null_model.append(not fcr.BuckleyJamesBAR().fit(X, y).coef_.any())
    return [format_shape(n, p), f"{np.mean(is_null_model):.1%}"]


def main() -> None:
    parser = make_seeded_parser("bench.buckley_james.selection", __doc__)
    parser.add_argument("--runs", type=int, default=1000, help="simulated data sets per table row")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    warnings.filterwarnings("ignore", "No variable was selected|The response has very")
    print_table(
        f"Five true variables, {len(seeds)} runs; 300 × 20 unless stated",
        ["Design", "Exact recovery", "Squared error", "Oracle", "Ratio", "Coverage", "Converged"],
        (_measure_design_row(label, seeds) for label in DESIGNS),
    )
    print_table(
        "Pure noise",
        ["n × p", "Null model"],
        (_measure_noise_row(n, p, seeds) for n, p in NOISE_SHAPES),
    )


if __name__ == "__main__":
    main()
