"""The calls into the library. One experiment's result serves several statistics."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

import fastcensreg as fcr
from bench.validity import reference_measures
from bench.validity.cohort import EVENT_CAUSE, Sample
from bench.validity.estimators import Estimator
from bench.validity.reference_measures import Prediction
from bench.validity.simulation import FACTOR_LEVELS, FOLD_COUNT, Design, Effects, Simulator

# At this z, a correct test has a power of 99% on one degree of freedom, and 98.6% on two.
POWER_Z = 4.5
SELECTION_Z = 6
MAIN_EFFECTS = Effects(exposure=POWER_Z, strong=SELECTION_Z, weak=2.2)
MAIN_PARAMETERS = {"penalty_factor": {"exposure": 0, "null_exposure": 0, "factor": 0}}
HORIZON_MEASURES = {
    "uno_concordance": reference_measures.compute_uno_concordance,
    "auc": reference_measures.compute_auc,
    "brier": reference_measures.compute_brier_score,
    "observed_expected": reference_measures.compute_observed_expected,
}
MEASURES = ("concordance", "calibration_slope", *HORIZON_MEASURES)
# The Monte Carlo error of a population value is then 0.16 of a sample's standard error.
_POPULATION_COHORT_COUNT = 40


@dataclass(frozen=True)
class Setting:
    """A design and an estimator. `seed` determines what the replicates have in common."""

    design: Design
    estimator: Estimator
    seed: int

    def make_simulator(self, effects: Effects, size_ratio: int = 1) -> Simulator:
        design = replace(
            self.design,
            std_error=self.design.std_error * self.estimator.std_error_ratio,
            row_count=self.design.row_count * size_ratio,
        )
        return Simulator(design, effects)

    def fit_model(self, sample: Sample, **parameters: object) -> BaseEstimator:
        return self.estimator.fit_model(self.design, sample, **parameters)


class Experiment[Result](NamedTuple):
    """`name` seeds the data. By default a cell gets `replicate_count` replicates, and
    `extension_ratio` times as many if their estimate is outside the limits."""

    name: str
    run: Callable[[Setting, np.random.Generator], Result]
    replicate_count: int
    extension_ratio: int = 1


# Columns by name. Indexing a data frame for every statistic would cost as much as the fit.
type Table = dict[str, np.ndarray]


class Inference(NamedTuple):
    """`table` is the report's, with its index as `name` and the true coefficients as `truth`."""

    report: fcr.Report
    table: Table
    simulator: Simulator
    sample: Sample

    def predict_bands(self) -> Table:
        """Bands at exposures 0 and 1. The candidates are 0, so selection doesn't bias them."""
        exposure = np.array([0.0, 1.0])
        times = np.array(self.simulator.design.band_times)
        reference_row = dict.fromkeys(self.sample.X, 0.0) | {"factor": FACTOR_LEVELS[0]}
        X = [reference_row | {"exposure": value} for value in exposure]
        strata = 0 if "strata" in self.sample.row_arguments else None
        _, lower, upper = self.report.predict_survival(X, times, strata=strata)
        truth = self.simulator.compute_survival(exposure, times)
        return {"lower": lower.ravel(), "upper": upper.ravel(), "truth": truth.ravel()}


def _read_table(frame: pd.DataFrame, *columns: str) -> Table:
    return {"name": frame.index.to_numpy(str)} | {name: frame[name].to_numpy() for name in columns}


def _fit_report(setting: Setting, sample: Sample, **parameters: object) -> fcr.Report:
    model = setting.estimator.get_event_model(setting.fit_model(sample, **parameters))
    return model.report(sample.X, sample.y, **sample.row_arguments)


def run_inference(setting: Setting, rng: np.random.Generator) -> Inference:
    simulator = setting.make_simulator(MAIN_EFFECTS)
    sample = simulator.draw_cohort(rng).observe_sample()
    report = _fit_report(setting, sample, **MAIN_PARAMETERS)
    table = _read_table(report.table, "coef", "lower", "upper", "p_value")
    coefficients = simulator.compute_coefficients()
    # The levels of `factor` have no effect.
    true_coef = np.array([coefficients.get(name, 0) for name in table["name"]])
    table["truth"] = setting.estimator.convert_coefficient(true_coef)
    return Inference(report, table, simulator, sample)


def run_alternative(setting: Setting, rng: np.random.Generator, effects: Effects) -> fcr.Report:
    """A report on `strong` and `factor`, which are forced in so that their tests always exist."""
    sample = setting.make_simulator(effects).draw_cohort(rng).observe_sample()
    sample = sample._replace(X=sample.X[["strong", "factor", "noise0"]])
    return _fit_report(setting, sample, penalty_factor={"strong": 0, "factor": 0})


def run_null_inference(setting: Setting, rng: np.random.Generator) -> np.ndarray:
    """The p-values of the selected variables, if no column has an effect or is forced in."""
    sample = setting.make_simulator(Effects()).draw_cohort(rng).observe_sample()
    model = setting.estimator.get_event_model(setting.fit_model(sample))
    return model.inference(sample.X, sample.y, **sample.row_arguments)["p_value"].to_numpy()


def run_selection(
    setting: Setting, rng: np.random.Generator, effects: Effects, criterion: str
) -> list[str]:
    """The selected columns of X. None is forced in."""
    sample = setting.make_simulator(effects).draw_cohort(rng).observe_sample()
    model = setting.fit_model(sample, criterion=criterion)
    return setting.estimator.get_event_model(model).used_features_


def run_evaluation(setting: Setting, rng: np.random.Generator) -> Table:
    """`evaluate` on a new sample, with the population value of each measure as `truth`."""
    model, truth = _fit_evaluated_model(setting)
    simulator = setting.make_simulator(MAIN_EFFECTS, setting.design.evaluation_size_ratio)
    X, y, row_arguments = simulator.draw_cohort(rng).observe_sample()
    evaluation = model.evaluate(X, y, times=setting.design.horizon, **row_arguments)
    return _join_truth(evaluation, truth)


@cache
def _fit_evaluated_model(setting: Setting) -> tuple[BaseEstimator, dict[str, float]]:
    """All replicates evaluate one model, so its population values are computed once."""
    rng = np.random.default_rng(setting.seed)
    sample = setting.make_simulator(MAIN_EFFECTS).draw_cohort(rng).observe_sample()
    model = setting.fit_model(sample, **MAIN_PARAMETERS)
    simulator = setting.make_simulator(MAIN_EFFECTS, setting.design.evaluation_size_ratio)
    predictions = [
        setting.estimator.predict_cohort(model, simulator.draw_cohort(rng), setting.design.horizon)
        for _ in range(_POPULATION_COHORT_COUNT)
    ]
    return model, _compute_true_measures(setting, predictions)


def run_validation(setting: Setting, rng: np.random.Generator) -> Table:
    """`validate`, with `truth` from refits of the same folds and the cohort's latent times."""
    design, estimator = setting.design, setting.estimator
    cohort = setting.make_simulator(MAIN_EFFECTS, design.evaluation_size_ratio).draw_cohort(rng)
    X, y, row_arguments = cohort.observe_sample()
    sample_folds = cohort.folds[cohort.is_sampled]
    splits = [
        (np.flatnonzero(sample_folds != fold), np.flatnonzero(sample_folds == fold))
        for fold in range(FOLD_COUNT)
    ]
    model = estimator.build_model(design, **MAIN_PARAMETERS)
    evaluation = fcr.validate(model, X, y, times=design.horizon, cv=splits, **row_arguments)
    predictions = []
    for fold in range(FOLD_COUNT):
        training_sample = cohort.select_rows(cohort.folds != fold).observe_sample()
        fold_model = setting.fit_model(training_sample, **MAIN_PARAMETERS)
        held_out_cohort = cohort.select_rows(cohort.folds == fold)
        predictions.append(estimator.predict_cohort(fold_model, held_out_cohort, design.horizon))
    return _join_truth(evaluation, _compute_true_measures(setting, predictions))


def _compute_true_measures(setting: Setting, predictions: list[Prediction]) -> dict[str, float]:
    truth = {"concordance": reference_measures.compute_harrell_concordance(predictions)}
    if setting.estimator.is_log_time_model:
        truth["calibration_slope"] = reference_measures.compute_log_time_slope(predictions)
    else:
        truth["calibration_slope"] = reference_measures.compute_cox_slope(predictions)
    if (horizon := setting.design.horizon) is not None:
        truth |= {name: compute(predictions, horizon) for name, compute in HORIZON_MEASURES.items()}
    return truth


def _join_truth(evaluation: fcr.Evaluation, truth: dict[str, float]) -> Table:
    frame = evaluation.table
    if "cause" in frame:
        frame = frame[frame["cause"] == EVENT_CAUSE]
    table = _read_table(frame, "lower", "upper")
    return table | {"truth": np.array([truth.get(name, np.nan) for name in table["name"]])}
