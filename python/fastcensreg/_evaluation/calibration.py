"""The calibration slope, and observed risks by quantile group of the predicted risk."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtr

from .._data.covariates import PreprocessingOptions, read_covariates
from .._data.dataset import Dataset
from .._estimators.linear_estimator import LinearEstimator
from .._inference.analysis import refit_columns
from .._inference.wald import Interval
from .._native import Job
from .sample import HeldOutSample

_EVENTS_PER_GROUP = 20
_MIN_GROUP_COUNT = 3
_MAX_GROUP_COUNT = 10
# Risk scores whose range is below this fraction of their magnitude differ only by rounding.
_CONSTANT_TOLERANCE = 1e-9


def compute_calibration_slope(
    model: LinearEstimator, sample: HeldOutSample, job: Job
) -> Interval[float]:
    """Regress the outcome on the linear predictor, in the family of the linear `model`.

    The predictor is centred, and a Cox regression is stratified, within each fold and stratum.
    """
    blocks, weights = sample.blocks, sample.weights
    risk_scores = sample.prediction.risk_scores
    block_means = np.bincount(blocks, weights * risk_scores) / np.bincount(blocks, weights)
    linear_predictor = model._curves_type.risk_sign * (risk_scores - block_means[blocks])
    if np.ptp(linear_predictor) <= _CONSTANT_TOLERANCE * np.abs(risk_scores).max():
        job.warn("The model predicts the same risk for every row, so it has no calibration slope.")
        return Interval(0.0, -np.inf, np.inf)

    options = PreprocessingOptions(weight_type="frequency" if sample.is_frequency else "sampling")
    data = Dataset(
        covariates=read_covariates(linear_predictor[:, None], weights, options, job),
        outcome=sample.outcome,
        groups=np.unique_inverse(sample.units).inverse_indices if sample.has_clusters else None,
        strata=blocks.astype(np.int32),
        strata_levels=None,
        offset=None,
    )
    refit = refit_columns(model, data, np.array([0]), job).refit
    std_error = np.inf if refit.non_identifiable else np.sqrt(refit.covariance[0, 0])
    return sample.compute_interval(refit.coef[0], std_error)


def compute_calibration_table(sample: HeldOutSample, time: float, time_index: int) -> pd.DataFrame:
    """Return each group's mean predicted risk by `time`, and its observed risk with limits."""
    predicted_risks = -np.expm1(-sample.prediction.cumulative_hazards[:, time_index])
    job = Job()
    measures = sample.build_measures(job)
    weights = sample.weights * measures.find_included_rows(time, job)
    groups = _assign_risk_groups(sample, weights, predicted_risks, time)
    is_marginal = not any(np.ptp(codes) for codes in sample.censoring)
    records = []
    for group in np.unique(groups[weights > 0]):
        is_member = groups == group
        predicted = np.average(predicted_risks, weights=weights * is_member)
        if is_marginal:
            group_measures = sample.build_measures(job, np.flatnonzero(is_member))
            observed = group_measures.compute_observed_risk(time, job)
        else:
            # Divided by risk too, the censoring groups would be too small for their own estimates.
            observed = measures.compute_subset_risk(time, is_member, job)
        if np.isnan(observed.value):
            continue
        interval = sample.compute_logit_interval(observed)
        if interval.lower == interval.upper:
            interval = _compute_boundary_interval(sample, weights * is_member, time, observed.value)
        records.append([predicted, *interval])
    return pd.DataFrame(records, columns=["predicted", "observed", "lower", "upper"])


def _compute_boundary_interval(
    sample: HeldOutSample, weights: np.ndarray, time: float, risk: float
) -> Interval[float]:
    """Return the Clopper-Pearson interval of a risk whose standard error is 0, as at 0 and 1.

    Its sample size is the effective number of sampling units whose status at `time` is known.
    """
    is_known = (sample.outcome.upper <= time) | (sample.outcome.lower >= time)
    frequencies = sample.unit_frequencies
    unit_weights = np.bincount(sample.units, weights * is_known, len(frequencies))
    if not unit_weights.any():
        return Interval(risk, 0.0, 1.0)
    size = unit_weights.sum() ** 2 / (unit_weights**2 / frequencies).sum()
    event_count = risk * size
    tail = ndtr(-sample.critical_value)
    lower = betaincinv(event_count, size - event_count + 1, tail) if risk > 0 else 0.0
    upper = betaincinv(event_count + 1, size - event_count, 1 - tail) if risk < 1 else 1.0
    return Interval(risk, lower, upper)


def _assign_risk_groups(
    sample: HeldOutSample, weights: np.ndarray, risks: np.ndarray, time: float
) -> np.ndarray:
    is_case = (sample.outcome.upper <= time) & (weights > 0)
    event_count = weights @ is_case if sample.is_frequency else is_case.sum()
    group_count = int(np.clip(event_count // _EVENTS_PER_GROUP, _MIN_GROUP_COUNT, _MAX_GROUP_COUNT))
    quantile_levels = np.arange(1, group_count) / group_count
    edges = np.quantile(risks, quantile_levels, weights=weights, method="inverted_cdf")
    return edges.searchsorted(risks)
