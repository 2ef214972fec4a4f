"""The table of accuracy measures, for cross-validation folds or for one fitted model."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._data.available_covariates import read_available_covariates
from .._data.censoring import Censoring, read_censoring
from .._data.checks.alignment import check_aligned
from .._data.dataset import Dataset, read_row_parameters
from .._data.labels import Label
from .._data.outcome import read_outcome
from .._data.read import get_shape
from .._data.weights import read_weights
from .._estimators.base import SurvivalEstimator
from .._estimators.linear_estimator import LinearEstimator
from .._estimators.prediction import EXTRAPOLATE
from .._estimators.row_arguments import RowArguments, check_row_arguments
from .._inference.wald import CONFIDENCE_LEVEL, Interval
from .._native import Job, core
from .calibration import compute_calibration_slope
from .cohort import Cohort
from .predictions import predict_fold
from .sample import HeldOutSample, pool_folds


class EvaluationResult(NamedTuple):
    table: pd.DataFrame
    samples: dict[Label, HeldOutSample]  # by cause
    times: np.ndarray
    level: float


class _Measure(NamedTuple):
    name: str
    interval: Interval[float]
    time: float = np.nan


def evaluate_model(
    model: SurvivalEstimator,
    X: Any,
    y: np.ndarray,
    times: ArrayLike | None,
    arguments: RowArguments,
    level: float,
    censoring: str | Sequence[Label],
    extrapolate: str | None,
) -> EvaluationResult:
    """External validation."""
    CONFIDENCE_LEVEL.check("level", level)
    EXTRAPOLATE.check("extrapolate", extrapolate)
    linear_model = model._get_fitted_estimators()[0]
    with Job(linear_model.n_jobs, linear_model.progress) as job:
        cohort = _read_cohort(model, X, y, arguments, read_censoring(censoring), job)
        times = cohort.read_times(times)
        rows = np.flatnonzero(cohort.data.weights.values)
        fit_params = arguments._asdict()
        fold = predict_fold(model, X, rows, times, fit_params, extrapolate or "level")
        samples = pool_folds(cohort, [fold], times, level, job)
        if extrapolate is None:
            # Only a row that enters the measures needs a prediction within the fit's follow-up.
            sample = next(iter(samples.values()))
            for time in times[times > linear_model._get_state().curves.follow_up_end.min()]:
                is_included = sample.build_measures(job).find_included_rows(time, job)
                predict_fold(model, X, rows[is_included], np.array([time]), fit_params, None)
        return evaluate_samples(model, cohort, samples, times, level, job)


def _read_cohort(
    model: SurvivalEstimator,
    X: Any,
    y: np.ndarray,
    arguments: RowArguments,
    censoring: Censoring,
    job: Job,
) -> Cohort:
    estimators = model._get_fitted_estimators()
    state = estimators[0]._get_state()
    sample_weight, groups, strata, offset = arguments
    check_row_arguments(state, {"strata": strata, "offset": offset})
    check_aligned(X=X, y=y, **arguments._asdict())
    row_count = get_shape(X)[0]
    weights = read_weights(sample_weight, row_count, estimators[0].weight_type)
    outcome = read_outcome(y, row_count, weights.row_mask, allows_causes=bool(state.training.cause))
    row_parameters = read_row_parameters(weights, groups, strata, offset)
    used_sources = np.concatenate(
        [estimator._get_state().linear.predictor.schema.positions for estimator in estimators]
    )
    covariates = read_available_covariates(
        X, state.linear.terms, used_sources, censoring, weights, job
    )
    return Cohort(Dataset(covariates, outcome, *row_parameters), censoring, job)


def evaluate_samples(
    model: SurvivalEstimator,
    cohort: Cohort,
    samples: dict[Label, HeldOutSample],
    times: np.ndarray,
    level: float,
    job: Job,
) -> EvaluationResult:
    """`model` is any fold's fit. It determines the regression that gives the calibration slope."""
    linear_model = model._get_fitted_estimators()[0]
    tables = []
    for cause, sample in samples.items():
        measures = _generate_measures(linear_model, sample, times, cohort.supports_ipcw, job)
        records = [(name, time, *interval) for name, interval, time in measures]
        table = pd.DataFrame(records, columns=["measure", "time", *Interval._fields])
        if hasattr(model, "estimators_"):
            table["cause"] = cause
        tables.append(table)
    return EvaluationResult(pd.concat(tables).set_index("measure"), samples, times, level)


def _generate_measures(
    model: LinearEstimator, sample: HeldOutSample, times: np.ndarray, supports_ipcw: bool, job: Job
) -> Iterator[_Measure]:
    """Yield the table's rows in order. The concordances compare pairs only within a block."""
    measures = sample.build_measures(job)
    risk_scores, cumulative_hazards = sample.prediction
    harrell = measures.compute_harrell_concordance(risk_scores, sample.blocks, job)
    yield _Measure("concordance", sample.compute_logit_interval(harrell))

    if times.size and not measures.compute_observed_risk(times[0], job).value > 0:
        raise ValueError(
            f"times contains {times[0]:g}, but no evaluated row has had the event by then. Pass "
            "later times."
        )
    if supports_ipcw:
        outcome = sample.outcome
        horizon = times[-1] if times.size else outcome.lower[outcome.is_exact].max()
        uno = measures.compute_uno_concordance(risk_scores, sample.blocks, horizon, job)
        yield _Measure("uno_concordance", sample.compute_logit_interval(uno), horizon)
    yield _Measure("calibration_slope", compute_calibration_slope(model, sample, job))
    for time, hazards in zip(times.tolist(), cumulative_hazards.T, strict=True):
        yield from _generate_time_measures(measures, sample, hazards, time, job)


def _generate_time_measures(
    measures: core.AccuracyMeasures,
    sample: HeldOutSample,
    hazards: np.ndarray,
    time: float,
    job: Job,
) -> Iterator[_Measure]:
    """Predicted risks are comparable across strata, so the AUC's pairs need only share a fold."""
    if excluded_count := np.count_nonzero(~measures.find_included_rows(time, job)):
        job.warn(
            f"{excluded_count / len(hazards):.1%} of the rows are in a stratum or censoring group "
            f"whose follow-up ends before the time {time:g}, so their risk is not identifiable. "
            "auc, brier and observed_expected at that time describe the other rows. Pass earlier "
            "times to include all rows."
        )
    auc = measures.compute_auc(hazards, sample.folds, time, job)
    yield _Measure("auc", sample.compute_logit_interval(auc), time)

    brier = measures.compute_brier_score(hazards, time, job)
    yield _Measure("brier", sample.compute_logit_interval(brier), time)

    log_ratio = measures.compute_log_observed_expected(hazards, time, job)
    if not np.isfinite(log_ratio.value):
        raise ValueError(
            f"times contains {time:g}, but the model predicts a risk of 0 by then for every row. "
            "Pass later times."
        )
    log_interval = sample.compute_interval(log_ratio.value, log_ratio.std_error)
    yield _Measure("observed_expected", Interval(*np.exp(log_interval)), time)
