"""Simulated error rates of intervals, tests and stable sets."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import expit, ndtri

import fastcensreg as fcr
from bench.arguments import make_seeded_parser
from bench.formatting import format_class_name, format_shape, print_table

SIMULATORS = {
    fcr.CoxAdaptiveElasticNet: fcr.datasets.make_cox,
    fcr.CoxElasticNet: fcr.datasets.make_cox,
    fcr.BuckleyJamesBAR: fcr.datasets.make_aft,
}
# (n, p, effect size)
COVERAGE_DESIGNS = ((300, 200, 0.3), (300, 1000, 0.6), (1000, 50, 0.12))
# (n, p, number of confounders, their log odds ratio for treatment)
CONFOUNDING_DESIGNS = (
    (500, 100, 10, 0),
    (500, 100, 10, 0.6),
    (500, 100, 20, 0.3),
    (500, 1000, 10, 0.6),
)
WALD_CRITICAL_VALUE = ndtri(0.975)


def simulate_intervals(
    estimator_type: type, n: int, p: int, effect: float, seed: int
) -> np.ndarray:
    """One column per selected variable, with the six rows named in the return statement."""
    simulate_data = SIMULATORS[estimator_type]
    X, y, true_coef = simulate_data(n, p, coef=[effect] * 5, correlation=0, random_state=seed)
    model = estimator_type().fit(X, y)
    table = model.inference(X, y)
    true_coef = true_coef[model.coef_ != 0]
    coef, std_error, lower, upper = table[["coef", "std_error", "lower", "upper"]].to_numpy().T
    is_covered = (lower <= true_coef) & (true_coef <= upper)
    is_covered_by_wald = np.abs(coef - true_coef) <= WALD_CRITICAL_VALUE * std_error
    width_over_wald = (upper - lower) / (2 * WALD_CRITICAL_VALUE * std_error)
    absolute_z = np.abs(coef / std_error)
    is_null = true_coef == 0
    is_significant = table["p_value"] < 0.05
    return np.array(
        [is_covered, is_covered_by_wald, width_over_wald, absolute_z, is_null, is_significant]
    )


def _generate_coverage_rows(seeds: range) -> Iterator[list[str]]:
    for estimator_type in SIMULATORS:
        for n, p, effect in COVERAGE_DESIGNS:
            runs = [simulate_intervals(estimator_type, n, p, effect, seed) for seed in seeds]
            is_covered, is_covered_by_wald, width_over_wald, absolute_z, is_null, is_significant = (
                np.hstack(runs)
            )
            large_z_widths = width_over_wald[absolute_z > 6]
            yield [
                format_class_name(estimator_type),
                f"{format_shape(n, p)}, {effect}",
                f"{is_covered.mean():.0%}",
                f"{is_covered_by_wald.mean():.0%}",
                f"{is_significant @ is_null:.0f} of {is_null.sum():,.0f}",
                f"{width_over_wald.mean():.2f}",
                f"{large_z_widths.mean():.2f}" if large_z_widths.size else "none",
            ]


def _simulate_null_treatment(
    n: int, p: int, confounder_count: int, log_odds_ratio: float, seed: int
) -> np.ndarray:
    """The treatment's coef, std_error and p_value, without and with the confounder adjustment."""
    rng = np.random.default_rng(seed)
    candidates = rng.standard_normal((n, p))
    total = candidates[:, :confounder_count].sum(axis=1)
    X = np.column_stack([rng.random(n) < expit(log_odds_ratio * total), candidates])
    event_time = rng.exponential(np.exp(-0.12 * total))
    censoring_time = rng.exponential(2, n)
    y = fcr.right_censored(np.minimum(event_time, censoring_time), event_time <= censoring_time)
    model = fcr.CoxAdaptiveElasticNet(penalty_factor={"x0": 0}).fit(X, y)
    selected = X[:, model.coef_ != 0]
    unadjusted = fcr.CoxElasticNet(alpha=0).fit(selected, y).inference(selected, y)
    tables = unadjusted, model.inference(X, y)
    return np.array([table.loc["x0", ["coef", "std_error", "p_value"]] for table in tables])


def _generate_confounding_rows(seeds: range) -> Iterator[list[str]]:
    for design in CONFOUNDING_DESIGNS:
        n, p, confounder_count, log_odds_ratio = design
        coef, std_error, p_value = np.transpose(
            [_simulate_null_treatment(*design, seed) for seed in seeds]
        )
        results = zip(np.exp(coef.mean(axis=1)), (p_value < 0.05).mean(axis=1), strict=True)
        yield [
            format_shape(n, p),
            f"{confounder_count}, {log_odds_ratio}",
            *(f"{ratio:.2f}, {size:.0%}" for ratio, size in results),
            f"{np.mean(std_error[1] / std_error[0]):.2f}",
        ]


def _simulate_stable_set(estimator_type: type, correlation: float, seed: int) -> tuple[int, int]:
    """The numbers of true and false positives."""
    X, y, true_coef = fcr.datasets.make_cox(
        300, 200, effect_size=(0.45, 0.45), correlation=correlation, random_state=seed
    )
    table = fcr.stable_set(estimator_type(), X, y, random_state=seed)
    is_selected = table["selected"].to_numpy()
    return is_selected[true_coef != 0].sum(), is_selected[true_coef == 0].sum()


def _generate_stable_set_rows(seeds: range) -> Iterator[list[str]]:
    for correlation in (0, 0.5, 0.9):
        row = [str(correlation)]
        for estimator_type in (fcr.CoxAdaptiveElasticNet, fcr.BuckleyJamesBAR):
            counts = [_simulate_stable_set(estimator_type, correlation, seed) for seed in seeds]
            row += [f"{mean:.2f}" for mean in np.mean(counts, axis=0)]
        yield row


def _simulate_homoscedastic(
    errors: str, kind: str, n: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    X, y, _ = fcr.datasets.make_aft(
        n, 5, errors=errors, kind=kind, censoring=0.5, random_state=seed
    )
    return X, y


def _simulate_heteroscedastic(n: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Two groups with the same median and error scales 1 and 2; 70% of the rows are censored."""
    rng = np.random.default_rng(seed)
    group = rng.integers(2, size=n)
    log_event_time = rng.standard_normal(n) * 2**group
    log_censoring_time = rng.normal(-0.75, 0.5, n)
    time = np.exp(np.minimum(log_event_time, log_censoring_time))
    y = fcr.right_censored(time, log_event_time <= log_censoring_time)
    return group[:, None].astype(float), y


def _is_homoscedasticity_rejected(X: np.ndarray, y: np.ndarray) -> bool:
    report = fcr.BuckleyJamesBAR(alpha=0).fit(X, y).report(X, y)
    return "FAILED" in str(report)


def _generate_homoscedasticity_rows(seeds: range) -> Iterator[list[str]]:
    simulators = {
        "Homoscedastic normal, 50% right-censored": partial(
            _simulate_homoscedastic, "normal", "right"
        ),
        "Homoscedastic extreme-value, 50% right-censored": partial(
            _simulate_homoscedastic, "extreme_value", "right"
        ),
        "Homoscedastic logistic, interval-censored": partial(
            _simulate_homoscedastic, "logistic", "interval"
        ),
        "Two groups with scales 1 and 2, 70% censored": _simulate_heteroscedastic,
    }
    for label, simulate_data in simulators.items():
        row = [label]
        for n in (200, 1000):
            rejections = [_is_homoscedasticity_rejected(*simulate_data(n, seed)) for seed in seeds]
            row.append(f"{np.mean(rejections):.0%}")
        yield row


def main() -> None:
    parser = make_seeded_parser("bench.error_rates", __doc__)
    parser.add_argument("--runs", type=int, default=150, help="simulated data sets per table row")
    parser.add_argument("--stable-runs", type=int, default=50, help="the same, for stable sets")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    stable_set_seeds = range(options.seed, options.seed + options.stable_runs)
    warnings.filterwarnings("ignore", "No variable was selected")
    print_table(
        f"95% confidence intervals of all selected variables, {len(seeds)} runs",
        [
            "Model",
            "n × p, effect",
            "Coverage",
            "Wald coverage",
            "Significant nulls",
            "Width ratio",
            "Ratio at z > 6",
        ],
        _generate_coverage_rows(seeds),
    )
    print_table(
        f"Hazard ratio and size for a forced-in treatment with no effect, {len(seeds)} runs",
        ["n × p", "Confounders, log odds ratio", "Unadjusted", "Adjusted", "Width ratio"],
        _generate_confounding_rows(seeds),
    )
    print_table(
        f"Stable sets, five effects of 0.45 in 300 × 200, {len(stable_set_seeds)} runs",
        ["Correlation", "Cox: true", "Cox: false", "BAR: true", "BAR: false"],
        _generate_stable_set_rows(stable_set_seeds),
    )
    print_table(
        f"Rejection rate of the homoscedasticity test, {len(seeds)} runs",
        ["Errors", "200 rows", "1,000 rows"],
        _generate_homoscedasticity_rows(seeds),
    )


if __name__ == "__main__":
    main()
