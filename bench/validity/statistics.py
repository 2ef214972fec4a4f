"""The columns of the grid: what is read from each experiment, and its limits."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bench.validity import experiments
from bench.validity.estimators import ESTIMATORS, Estimator
from bench.validity.experiments import (
    HORIZON_MEASURES,
    MEASURES,
    POWER_Z,
    Experiment,
    Inference,
    Table,
)
from bench.validity.simulation import Design, Effects
from bench.validity.verdicts import Rule, estimate_mean, estimate_rate, estimate_standardized_mean

BIAS = Rule(estimate_standardized_mean, -0.25, 0.25)
COVERAGE = Rule(estimate_rate, 0.92, 0.98)
SIZE = Rule(estimate_rate, upper_limit=0.08)
# A method that never selects a null variable has no observations, and passes.
SELECTED_SIZE = SIZE._replace(min_replicate_count=0)
# Within 10 points of the power on a full, unweighted sample, which is about 99% at `POWER_Z`.
POWER = Rule(estimate_rate, lower_limit=0.89)
MEASURE_COVERAGE = Rule(estimate_rate, lower_limit=0.92)
DETECTION = Rule(estimate_rate, lower_limit=0.9)
NOISE_COUNT = Rule(estimate_mean, upper_limit=2)

INFERENCE = Experiment("inference", experiments.run_inference, 100)
NULL_INFERENCE = Experiment("null", experiments.run_null_inference, 15, extension_ratio=4)
FACTOR_EFFECT = Experiment(
    "factor",
    partial(experiments.run_alternative, effects=Effects(factor=POWER_Z)),
    10,
    extension_ratio=4,
)
SHAPE_EFFECT = Experiment(
    "shape",
    partial(experiments.run_alternative, effects=Effects(shape=POWER_Z)),
    10,
    extension_ratio=4,
)
EVALUATION = Experiment("evaluation", experiments.run_evaluation, 90)
VALIDATION = Experiment("validation", experiments.run_validation, 5, extension_ratio=3)


def _is_full_estimator(design: Design, estimator: Estimator) -> bool:
    return not estimator.is_selection_only


def _is_any_estimator(design: Design, estimator: Estimator) -> bool:
    return True


class Statistic[Result](NamedTuple):
    """`observe` returns any number of observations from one replicate of the experiment."""

    experiment: Experiment[Result]
    observe: Callable[[Result], ArrayLike]
    rule: Rule
    is_defined: Callable[[Design, Estimator], bool] = _is_full_estimator


def _observe_coverage(table: Table) -> np.ndarray:
    """NaN for an unbounded interval, which would cover any value."""
    lower, upper, truth = table["lower"], table["upper"], table["truth"]
    is_finite = np.isfinite([lower, upper, truth]).all(axis=0)
    return np.where(is_finite, (lower <= truth) & (truth <= upper), np.nan)


def _observe_rejection(p_values: ArrayLike) -> np.ndarray:
    p_values = np.asarray(p_values)
    return np.where((p_values >= 0) & (p_values <= 1), p_values < 0.05, np.nan)


def _select_rows(table: Table, *prefixes: str) -> Table:
    rows = [i for i, name in enumerate(table["name"]) if name.startswith(prefixes)]
    return {column: values[rows] for column, values in table.items()}


def _observe_coef_error(prefix: str, inference: Inference) -> np.ndarray:
    """The estimate minus the truth, with the sign that makes a bias away from 0 positive."""
    rows = _select_rows(inference.table, prefix)
    return (rows["coef"] - rows["truth"]) * np.sign(rows["truth"])


def _observe_coef_coverage(prefixes: Sequence[str], inference: Inference) -> np.ndarray:
    return _observe_coverage(_select_rows(inference.table, *prefixes))


def _observe_coef_rejection(prefix: str, inference: Inference) -> np.ndarray:
    return _observe_rejection(_select_rows(inference.table, prefix)["p_value"])


def _make_selection_statistics(criterion: str) -> dict[str, Statistic]:
    def make_experiment(name: str, effects: Effects) -> Experiment[list[str]]:
        run = partial(experiments.run_selection, effects=effects, criterion=criterion)
        return Experiment(name, run, 6, extension_ratio=5)

    def is_defined(design: Design, estimator: Estimator) -> bool:
        return criterion in estimator.criteria

    signal = make_experiment("signal", Effects(strong=experiments.SELECTION_Z))
    noise = make_experiment("noise", Effects())
    return {
        f"detection_{criterion}": Statistic(
            signal, lambda names: "strong" in names, DETECTION, is_defined
        ),
        f"noise_count_{criterion}": Statistic(noise, len, NOISE_COUNT, is_defined),
    }


def _make_measure_statistic(experiment: Experiment[Table], measure: str) -> Statistic:
    def is_defined(design: Design, estimator: Estimator) -> bool:
        lacks_horizon = measure in HORIZON_MEASURES and design.horizon is None
        return not (estimator.is_selection_only or lacks_horizon)

    return Statistic(
        experiment,
        lambda table: _observe_coverage(_select_rows(table, measure)),
        MEASURE_COVERAGE,
        is_defined,
    )


_ALL_CRITERIA = dict.fromkeys([*estimator.criteria for estimator in ESTIMATORS.values()])

STATISTICS: dict[str, Statistic] = {
    "bias_forced": Statistic(
        INFERENCE, partial(_observe_coef_error, "exposure"), BIAS, _is_any_estimator
    ),
    "bias_selected": Statistic(
        INFERENCE, partial(_observe_coef_error, "strong"), BIAS, _is_any_estimator
    ),
    "coverage_forced": Statistic(
        INFERENCE, partial(_observe_coef_coverage, ["exposure"]), COVERAGE, _is_any_estimator
    ),
    "coverage_levels": Statistic(INFERENCE, partial(_observe_coef_coverage, ["factor"]), COVERAGE),
    "coverage_selected": Statistic(
        INFERENCE,
        partial(_observe_coef_coverage, ["strong", "weak", "noise"]),
        COVERAGE,
        _is_any_estimator,
    ),
    "coverage_band": Statistic(
        INFERENCE,
        lambda inference: _observe_coverage(inference.predict_bands()),
        COVERAGE,
        lambda design, estimator: bool(design.band_times) and not estimator.is_selection_only,
    ),
    "size_forced": Statistic(
        INFERENCE,
        partial(_observe_coef_rejection, "null_exposure"),
        SIZE,
        _is_any_estimator,
    ),
    "size_selected": Statistic(
        INFERENCE, partial(_observe_coef_rejection, "noise"), SELECTED_SIZE, _is_any_estimator
    ),
    "size_selected_on_noise": Statistic(
        NULL_INFERENCE, _observe_rejection, SELECTED_SIZE, _is_any_estimator
    ),
    "size_joint": Statistic(
        INFERENCE,
        lambda inference: _observe_rejection(inference.report.terms.at["factor", "p_value"]),
        SIZE,
    ),
    "size_assumption": Statistic(
        INFERENCE,
        lambda inference: _observe_rejection(inference.report.assumptions["p_value"]),
        SIZE,
    ),
    "size_assumption_flag": Statistic(
        INFERENCE, lambda inference: "FAILED" in str(inference.report), SIZE
    ),
    "power_forced": Statistic(INFERENCE, partial(_observe_coef_rejection, "exposure"), POWER),
    "power_joint": Statistic(
        FACTOR_EFFECT,
        lambda report: _observe_rejection(report.terms.at["factor", "p_value"]),
        POWER,
    ),
    "power_assumption": Statistic(
        SHAPE_EFFECT,
        lambda report: _observe_rejection(report.assumptions.at["strong", "p_value"]),
        POWER,
        lambda design, estimator: (
            bool(design.shape_std_error_ratio) and not estimator.is_selection_only
        ),
    ),
    **{f"evaluate_{name}": _make_measure_statistic(EVALUATION, name) for name in MEASURES},
    **{f"validate_{name}": _make_measure_statistic(VALIDATION, name) for name in MEASURES},
    **{**_make_selection_statistics(criterion) for criterion in _ALL_CRITERIA},
}
