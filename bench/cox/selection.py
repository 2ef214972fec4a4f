"""Simulated selection accuracy and estimation error of the Cox estimators."""

import warnings

import numpy as np

import fastcensreg as fcr
from bench.arguments import make_seeded_parser
from bench.formatting import print_table

type CoxEstimator = fcr.CoxElasticNet | fcr.CoxAdaptiveElasticNet

MODELS = {
    "`CoxAdaptiveElasticNet()`": fcr.CoxAdaptiveElasticNet(),
    "with `relax=False`": fcr.CoxAdaptiveElasticNet(relax=False),
    'with `criterion="ebic"`': fcr.CoxAdaptiveElasticNet(criterion="ebic"),
    "`CoxElasticNet()`": fcr.CoxElasticNet(),
    "with `l1_ratio=1`": fcr.CoxElasticNet(l1_ratio=1),
    'with `l1_ratio="auto"`': fcr.CoxElasticNet(l1_ratio="auto"),
}


def evaluate_fit(model: CoxEstimator, seed: int) -> tuple[int, int, float]:
    """The numbers of true and false positives, and the squared error of the coefficients."""
    X, y, true_coef = fcr.datasets.make_cox(
        300, 1000, n_informative=6, effect_size=(0.5, 0.8), random_state=seed
    )
    coef = model.fit(X, y).coef_
    true_positives = np.count_nonzero(coef[true_coef != 0])
    false_positives = np.count_nonzero(coef[true_coef == 0])
    return true_positives, false_positives, np.square(coef - true_coef).sum()


def count_selected_on_noise(model: CoxEstimator, seed: int) -> int:
    X, y, _ = fcr.datasets.make_cox(300, 1000, coef=[], random_state=seed)
    return np.count_nonzero(model.fit(X, y).coef_)


def _format_mean(values: np.ndarray, digits: int) -> str:
    std_error = values.std(ddof=1) / np.sqrt(len(values))
    return f"{values.mean():.{digits}f} ± {std_error:.{digits}f}"


def _measure_row(label: str, seeds: range) -> list[str]:
    model = MODELS[label]
    runs = [evaluate_fit(model, seed) for seed in seeds]
    true_positives, false_positives, squared_errors = np.transpose(runs)
    noise_counts = np.array([count_selected_on_noise(model, seed) for seed in seeds])
    return [
        label,
        _format_mean(true_positives, digits=2),
        _format_mean(false_positives, digits=1),
        _format_mean(squared_errors, digits=3),
        _format_mean(noise_counts, digits=1),
    ]


def main() -> None:
    parser = make_seeded_parser("bench.cox.selection", __doc__)
    parser.add_argument("--runs", type=int, default=200, help="simulated data sets per table row")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    warnings.filterwarnings("ignore", "No variable was selected")
    print_table(
        f"Six true variables in 300 × 1,000: mean ± standard error of {len(seeds)} runs",
        ["Model", "True positives", "False positives", "Squared error", "Selected on pure noise"],
        (_measure_row(label, seeds) for label in MODELS),
    )


if __name__ == "__main__":
    main()
