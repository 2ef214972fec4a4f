"""The measures of `evaluate`, computed from their definitions on a cohort's latent times.

Harrell's concordance and the Cox calibration slope are defined by risk sets, so even in an infinite
sample they depend on follow-up. They use the full cohort with its censoring times. Every other
measure uses the uncensored times.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bench.validity.cohort import Cohort

_MAX_NEWTON_STEPS = 50


class Prediction(NamedTuple):
    """One model's predictions for one cohort. Pairs of rows are compared only within it."""

    cohort: Cohort
    score: np.ndarray
    risk_at_horizon: np.ndarray | None


class _Pairs(NamedTuple):
    """Row i is ordered before row j of its stratum if entry_time[j] < time[i] < exit_time[j]."""

    score: np.ndarray
    is_case: np.ndarray
    time: np.ndarray
    exit_time: np.ndarray
    entry_time: np.ndarray | None = None
    strata: np.ndarray | None = None

    def count(self) -> tuple[float, float]:
        """The numbers of concordant pairs, with ties in the score as 1/2, and of ordered pairs."""
        case_time = self.time[self.is_case, None]
        case_score = self.score[self.is_case, None]
        is_ordered = case_time < self.exit_time
        if self.entry_time is not None:
            is_ordered &= self.entry_time < case_time
        if self.strata is not None:
            is_ordered &= self.strata[self.is_case, None] == self.strata
        higher_count = np.count_nonzero(is_ordered & (case_score > self.score))
        tied_count = np.count_nonzero(is_ordered & (case_score == self.score))
        return higher_count + tied_count / 2, np.count_nonzero(is_ordered)


def _pool_pairs(pairs: Sequence[_Pairs]) -> float:
    concordant_count, ordered_count = np.sum([part.count() for part in pairs], axis=0)
    return concordant_count / ordered_count


def compute_harrell_concordance(predictions: Sequence[Prediction]) -> float:
    pairs = []
    for cohort, score, _ in predictions:
        time = cohort.recorded_event_time
        # A row that is censored at an event time is still at risk then.
        exit_time = np.minimum(time, np.nextafter(cohort.censoring_time, np.inf))
        exit_time[cohort.has_competing_event] = np.inf
        pairs.append(
            _Pairs(score, cohort.has_event, time, exit_time, cohort.entry_time, cohort.strata)
        )
    return _pool_pairs(pairs)


def compute_uno_concordance(predictions: Sequence[Prediction], horizon: float) -> float:
    pairs = []
    for cohort, score, _ in predictions:
        time = cohort.recorded_event_time
        pairs.append(_Pairs(score, time <= horizon, time, time, strata=cohort.strata))
    return _pool_pairs(pairs)


def compute_auc(predictions: Sequence[Prediction], horizon: float) -> float:
    pairs = []
    for cohort, _, risk in predictions:
        is_case = cohort.event_time <= horizon
        order = np.where(is_case, 0, 1)
        pairs.append(_Pairs(risk, is_case, order, order))
    return _pool_pairs(pairs)


def _pool_risks(predictions: Sequence[Prediction], horizon: float) -> tuple[np.ndarray, np.ndarray]:
    is_case = np.concatenate([part.cohort.event_time <= horizon for part in predictions])
    return is_case, np.concatenate([part.risk_at_horizon for part in predictions])


def compute_brier_score(predictions: Sequence[Prediction], horizon: float) -> float:
    is_case, risk = _pool_risks(predictions, horizon)
    return np.mean((is_case - risk) ** 2)


def compute_observed_expected(predictions: Sequence[Prediction], horizon: float) -> float:
    is_case, risk = _pool_risks(predictions, horizon)
    return is_case.mean() / risk.mean()


def compute_log_time_slope(predictions: Sequence[Prediction]) -> float:
    """The least-squares slope of log time on the negative score; 0 if the score is constant."""
    predictor = np.concatenate([part.score.mean() - part.score for part in predictions])
    log_time = np.concatenate([np.log(part.cohort.event_time) for part in predictions])
    return predictor @ log_time / (predictor @ predictor) if predictor.any() else 0


def compute_cox_slope(predictions: Sequence[Prediction]) -> float:
    """The maximum of the partial likelihood, by Newton's method; 0 if the score is constant.

    A row with a competing event stays at risk until its censoring time, so the slope is Fine and
    Gray's without any estimate of the censoring distribution.
    """
    if not any(np.ptp(part.score) for part in predictions):
        return 0
    risk_sets = [_RiskSets(part.cohort, part.score) for part in predictions]
    slope = 0
    for _ in range(_MAX_NEWTON_STEPS):
        gradient, information = np.sum([part.differentiate(slope) for part in risk_sets], axis=0)
        step = gradient / information
        if abs(step) < 1e-6:
            return slope
        # The bound prevents overshooting where a few scores are extreme.
        max_step = 0.5 + abs(slope) / 2
        slope += np.clip(step, -max_step, max_step)
    return np.nan


class _RiskSets:
    """Sums over each event's risk set: the rows that exit later, minus those that enter later."""

    def __init__(self, cohort: Cohort, score: np.ndarray) -> None:
        exit_time = np.minimum(cohort.event_time, cohort.censoring_time)
        entry_time = np.zeros(len(cohort)) if cohort.entry_time is None else cohort.entry_time
        entry_time = np.minimum(entry_time, exit_time)
        if cohort.strata is not None:
            # Strata occupy disjoint periods of one time axis.
            shift = cohort.strata * (exit_time.max() + 1)
            entry_time = entry_time + shift
            exit_time = exit_time + shift
        self._score = score - score.mean()
        self._case_score = self._score[cohort.has_event]
        case_time = exit_time[cohort.has_event]
        self._exit_order = np.argsort(-exit_time)
        self._entry_order = np.argsort(-entry_time)
        self._exit_counts = np.searchsorted(-exit_time[self._exit_order], -case_time, "right")
        self._entry_counts = np.searchsorted(-entry_time[self._entry_order], -case_time, "right")

    def _sum_values(self, values: np.ndarray) -> np.ndarray:
        exit_sums = np.cumulative_sum(values[self._exit_order], include_initial=True)
        entry_sums = np.cumulative_sum(values[self._entry_order], include_initial=True)
        return exit_sums[self._exit_counts] - entry_sums[self._entry_counts]

    def differentiate(self, slope: float) -> tuple[float, float]:
        """The gradient of the log partial likelihood, and the information."""
        hazard = np.exp(slope * self._score)
        total = self._sum_values(hazard)
        mean = self._sum_values(hazard * self._score) / total
        mean_square = self._sum_values(hazard * self._score**2) / total
        return np.sum(self._case_score - mean), np.sum(mean_square - mean**2)
