"""The held-out rows of all folds, pooled into one sample."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from .._data.censoring import CensoringGroups
from .._data.dataset import Dataset
from .._data.labels import Label
from .._data.outcome import Cause, Outcome
from .._estimators.scoring import check_comparable_pairs
from .._inference.small_sample import SmallSampleCorrection
from .._inference.wald import Interval, compute_wald_interval
from .._native import Job, core
from .cohort import Cohort
from .predictions import FoldPrediction, RiskPrediction

# A probability this close to 0 or 1 has no usable log odds, and gets an interval of zero width.
_PROBABILITY_TOLERANCE = 1e-12


@dataclass(frozen=True)
class HeldOutSample:
    """The outcomes and predictions of one cause. A row occurs once per fold that held it out."""

    outcome: Outcome
    prediction: RiskPrediction
    weights: np.ndarray  # a row's weight is divided among its occurrences
    is_frequency: bool  # the type of the weights
    censoring: CensoringGroups
    folds: np.ndarray
    blocks: np.ndarray  # a code for each combination of fold and stratum
    units: np.ndarray  # the independent sampling unit: a group, or a row of the cohort
    unit_frequencies: np.ndarray  # by unit
    has_clusters: bool  # whether a regression must treat the units as clusters
    critical_value: float

    def build_measures(self, job: Job, indices: np.ndarray | None = None) -> core.AccuracyMeasures:
        """Return the core's estimator of the measures, by default for the entire sample."""
        outcome, weights, units = self.outcome, self.weights, self.units
        censoring = self.censoring
        if indices is not None:
            censoring = censoring.take_rows(indices)
            outcome, weights, units = outcome.take_rows(indices), weights[indices], units[indices]
        sampling_units = core.SamplingUnits(units, self.unit_frequencies)
        return core.AccuracyMeasures(outcome.to_native(), weights, sampling_units, *censoring, job)

    def compute_interval(self, estimate: float, std_error: float) -> Interval[float]:
        return compute_wald_interval(estimate, std_error, self.critical_value)

    def compute_logit_interval(self, estimate: core.Estimate) -> Interval[float]:
        """Return the Wald interval of the log odds (delta method), as probabilities."""
        probability = estimate.value
        check_comparable_pairs(probability)
        if not _PROBABILITY_TOLERANCE < probability < 1 - _PROBABILITY_TOLERANCE:
            return Interval(probability, probability, probability)
        logit_error = estimate.std_error / (probability * (1 - probability))
        log_odds = self.compute_interval(logit(probability), logit_error)
        return Interval(probability, expit(log_odds.lower), expit(log_odds.upper))


def pool_folds(
    cohort: Cohort, folds: list[FoldPrediction], times: np.ndarray, level: float, job: Job
) -> dict[Label, HeldOutSample]:
    """Return the sample of each cause."""
    data = cohort.data
    rows = np.concatenate([fold.rows for fold in folds])
    fold_codes = np.repeat(np.arange(len(folds)), [len(fold.rows) for fold in folds])
    strata = 0 if data.strata is None else data.strata[rows].astype(np.int64)
    blocks = np.unique_inverse(fold_codes + len(folds) * strata).inverse_indices
    occurrence_counts = np.bincount(rows)[rows]
    weights = data.weights.values[rows] / occurrence_counts
    units, unit_frequencies = data.weights.get_sampling_units(data.groups)
    correction = SmallSampleCorrection(data.weights, data.groups)
    censoring = cohort.find_censoring_groups(rows, times, job)
    outcome = replace(data.outcome, censoring_groups=censoring.combine_codes(), next_rows=None)
    return {
        cause: HeldOutSample(
            outcome=_select_cause(outcome, cause).take_rows(rows),
            prediction=_concatenate_predictions(folds, cause),
            weights=weights,
            is_frequency=data.weights.is_frequency,
            censoring=censoring.take_rows(rows),
            folds=fold_codes,
            blocks=blocks,
            units=units[rows],
            unit_frequencies=unit_frequencies,
            has_clusters=_has_clusters(data, occurrence_counts),
            critical_value=correction.compute_critical_value(level),
        )
        for cause in folds[0].by_cause
    }


def _select_cause(outcome: Outcome, cause: Label) -> Outcome:
    """A row with a competing event counts as never having an event of `cause`."""
    if cause is None:
        return outcome
    return outcome.select_cause(Cause(cause, is_subdistribution=True))


def _concatenate_predictions(folds: list[FoldPrediction], cause: Label) -> RiskPrediction:
    if any(cause not in fold.by_cause for fold in folds):
        raise ValueError(
            f"The cause {cause!r} has no events in the training rows of some fold. Merge it with "
            "another cause, or change cv."
        )
    predictions = [fold.by_cause[cause] for fold in folds]
    return RiskPrediction(
        np.concatenate([prediction.risk_scores for prediction in predictions]),
        np.concatenate([prediction.cumulative_hazards for prediction in predictions]),
    )


def _has_clusters(data: Dataset, occurrence_counts: np.ndarray) -> bool:
    # A repeated row is a cluster, unless it stands for several independent rows: a sandwich would
    # treat those as one.
    has_multiple_subjects = data.weights.is_frequency and data.weights.values.max() > 1
    return data.groups is not None or bool(
        occurrence_counts.max() > 1 and not has_multiple_subjects
    )
