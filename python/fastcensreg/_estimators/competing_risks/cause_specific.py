"""A Cox model of each cause-specific hazard, and the cumulative incidences that they imply."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from ..._data.labels import Label, find_label
from ..._data.messages import format_items
from ..._data.outcome import Cause
from ..._data.times import read_times
from ..._native import Job, core
from .. import prediction
from ..cox.base import CoxEstimator
from ..linear_estimator import LinearEstimator
from .base import CompetingRisksEstimator
lazy from ..._reporting.report import Report, ReportsByCause


class CauseSpecific(CompetingRisksEstimator):
    """A Cox model for each cause, in which events of the other causes are censored.

    Parameters
    ----------
    estimator : CoxAdaptiveElasticNet or CoxElasticNet
        A copy is fitted and tuned for each cause. The estimator itself is not modified.

    Attributes
    ----------
    estimators_ : dict
        The fitted copies, by cause. Their methods take the same ``y``.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_competing(500, 20)
    >>> model = fcr.CauseSpecific(fcr.CoxAdaptiveElasticNet()).fit(X, y)
    >>> list(model.estimators_)
    [1, 2]
    >>> model.predict_incidence(X[:3], [0.5, 1], cause=1).shape
    (3, 2)
    """

    def __init__(self, estimator: CoxEstimator) -> None:
        self.estimator = estimator

    @property
    def estimators_(self) -> dict[Label, LinearEstimator]:
        return {
            cause.label: estimator
            for estimator in self._get_fitted_estimators()
            if (cause := estimator._get_state().training.cause)
        }

    def _select_causes(self, labels: list[Label]) -> list[Cause]:
        return [Cause(label, is_subdistribution=False) for label in labels]

    def _find_cause_index(self, cause: Label) -> int:
        labels = list(self.estimators_)
        if (index := find_label(cause, labels)) is None:
            raise ValueError(
                f"cause is {cause!r}, but the model's causes are {format_items(labels)}."
            )
        return index

    def summary(self) -> pd.DataFrame:
        """Return the estimators' summaries as one table, indexed by cause and variable."""
        tables = {cause: model.summary() for cause, model in self.estimators_.items()}
        return pd.concat(tables, names=["cause"])

    def inference(self, X: Any, y: np.ndarray, **arguments: Any) -> pd.DataFrame:
        """Return the estimators' ``inference`` as one table, indexed by cause and variable."""
        tables = {
            cause: model.inference(X, y, **arguments) for cause, model in self.estimators_.items()
        }
        return pd.concat(tables, names=["cause"])

    def report(
        self, X: Any, y: np.ndarray, cause: Label = None, **arguments: Any
    ) -> Report | ReportsByCause:
        """Return the ``report`` on one cause's hazard, or by default a dict of them by cause."""
        if cause is not None:
            estimator = self._get_fitted_estimators()[self._find_cause_index(cause)]
            return estimator.report(X, y, **arguments)
        return ReportsByCause(
            {label: model.report(X, y, **arguments) for label, model in self.estimators_.items()}
        )

    def predict_survival(self, X: Any, times: ArrayLike, **arguments: Any) -> np.ndarray:
        """Return the probability of no event of any cause. The arguments are a Cox estimator's."""
        total_hazard = sum(
            estimator.predict_cumulative_hazard(X, times, **arguments)
            for estimator in self._get_fitted_estimators()
        )
        return np.exp(-np.asarray(total_hazard))

    def predict_incidence(
        self,
        X: Any,
        times: ArrayLike,
        cause: Label = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        extrapolate: str | None = None,
        given: ArrayLike | None = None,
    ) -> np.ndarray:
        """Return the cumulative incidence of one cause at each time, rows by times.

        Parameters
        ----------
        X, times, strata, offset, given
            As for a Cox estimator's ``predict_survival``.
        cause : label
            A key of `estimators_`.
        extrapolate : {"level"}, optional
            Holds the curve constant after the end of follow-up. By default a later time is an
            error.

        Returns
        -------
        ndarray of shape (n_rows, n_times)
        """
        cause_index = self._find_cause_index(cause)
        prediction.check_incidence_extrapolation(extrapolate)
        causes = []
        for estimator in self._get_fitted_estimators():
            state = estimator._get_state()
            subjects = prediction.read_subjects(
                state, X, strata, offset, extrapolate, times=times, given=given
            )
            causes.append(core.CauseCurves(state.curves.native, subjects.to_native()))
        # All causes have the same strata, follow-up and time tolerance.
        query_times = prediction.convert_query_times(
            state, subjects, read_times(times, len(subjects.eta))
        )
        landmark_times = prediction.read_landmark_times(state, subjects, given)
        return core.compute_incidences(causes, cause_index, query_times, landmark_times, Job())

    def score(
        self,
        X: Any,
        y: np.ndarray,
        sample_weight: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """Return the mean over the causes of the concordance index of each cause's hazard."""
        scores = [
            estimator.score(X, y, sample_weight, strata, offset)
            for estimator in self._get_fitted_estimators()
        ]
        return float(np.mean(scores))
