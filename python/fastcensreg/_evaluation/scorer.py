"""scikit-learn scorers: the measures of `evaluate`, and the held-out partial likelihood."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import MetadataRequest

from .._data.outcome import read_outcome
from .._data.parameters import allow_options
from .._data.weights import read_weights
from .._estimators.base import SurvivalEstimator
from .._estimators.competing_risks import CauseSpecific

# Each measure's conversion to a score for which greater is better.
_SCORE_BY_MEASURE = frozendict(
    concordance=lambda value: value,
    uno_concordance=lambda value: value,
    calibration_slope=lambda slope: -np.abs(slope - 1),
    auc=lambda value: value,
    brier=lambda value: -value,
    observed_expected=lambda ratio: -np.abs(np.log(ratio)),
)
_TIME_DEPENDENT_MEASURES = ("auc", "brier", "observed_expected")


class _Scorer(ABC):
    _metadata_names: ClassVar[tuple[str, ...]]  # requested if metadata routing is enabled

    @abstractmethod
    def __call__(self, estimator: BaseEstimator, X: Any, y: np.ndarray) -> float: ...

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=repr(self))
        for name in self._metadata_names:
            request.score.add_request(param=name, alias=True)
        return request

    def __getattr__(self, name: str) -> Any:
        """Delegate to a scikit-learn scorer: a multi-metric search calls private scorer methods,
        for example to determine whether `sample_weight` is accepted."""
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(metrics.make_scorer(self.__call__), name)


class _MeasureScorer(_Scorer):
    _metadata_names = ("sample_weight", "groups", "strata", "offset")

    def __init__(self, measure: str, times: ArrayLike | None) -> None:
        self._measure = measure
        self._times = times

    def __call__(
        self,
        estimator: BaseEstimator,
        X: Any,
        y: np.ndarray,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        model, X = _unwrap_estimator(estimator, X)
        if not isinstance(model, SurvivalEstimator):
            raise TypeError(f"{self!r} needs one of fastcensreg's estimators, not {model!r}.")
        # CauseSpecific.score ranks rows by hazard, but its evaluate ranks them by incidence.
        if self._measure == "concordance" and not isinstance(model, CauseSpecific):
            return model.score(X, y, sample_weight, strata, offset)
        arguments = sample_weight, groups, strata, offset
        table = model.evaluate(X, y, self._times, *arguments, extrapolate="level").table
        if self._measure not in table.index:
            raise ValueError(
                f"measure={self._measure!r} is undefined for the censoring in y. Use one of "
                f"{table.index.unique().tolist()}."
            )
        estimates = table.loc[[self._measure], "estimate"].to_numpy()
        return float(_SCORE_BY_MEASURE[self._measure](estimates).mean())

    def __repr__(self) -> str:
        return f"make_scorer({self._measure!r}, times={self._times!r})"


def make_scorer(measure: str, times: ArrayLike | None = None) -> _MeasureScorer:
    """Return a scikit-learn scorer of a measure in `Evaluation.table`. Greater is better.

    Pass it as ``scoring=`` for any estimator, or a pipeline, search or RFE that ends in one. If
    metadata routing is enabled, it requests ``sample_weight``, ``groups``, ``strata`` and
    ``offset``.

    Parameters
    ----------
    measure : str
        ``"concordance"``, ``"uno_concordance"`` and ``"auc"`` are scored as they are, ``"brier"``
        as ``-brier``, ``"calibration_slope"`` as ``-abs(slope - 1)``, and ``"observed_expected"``
        as ``-abs(log(ratio))``.
    times : float or array-like, optional
        As for ``evaluate``. Required for ``"auc"``, ``"brier"`` and ``"observed_expected"``. As
        in `validate`, a curve is held constant after the end of its training rows' follow-up.

    Returns
    -------
    callable
        ``scorer(estimator, X, y)`` is the mean score over the times and, for `CauseSpecific`, over
        the causes.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(500, 20, coef=[1, 0, 0, -1])
    >>> from sklearn.model_selection import cross_val_score
    >>> scorer = fcr.make_scorer("auc", times=0.5)
    >>> bool(cross_val_score(fcr.BuckleyJamesBAR(), X, y, scoring=scorer).min() > 0.7)
    True
    """
    allow_options(*_SCORE_BY_MEASURE).check("measure", measure)
    if measure in _TIME_DEPENDENT_MEASURES and (times is None or not np.size(times)):
        raise ValueError(f"measure={measure!r} needs times, the horizons of the predicted risks.")
    return _MeasureScorer(measure, times)


class _PartialLikelihoodScorer(_Scorer):
    """The log partial likelihood of held-out rows, per event. Higher is better.

    Pass it as ``scoring=`` for a Cox estimator, or a pipeline or search that ends in one. If
    metadata routing is enabled, it requests ``sample_weight``, ``strata`` and ``offset``.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(500, 20, coef=[1, 0, 0, -1])
    >>> from sklearn.model_selection import cross_val_score
    >>> cross_val_score(fcr.CoxElasticNet(), X, y, scoring=fcr.partial_likelihood_scorer).shape
    (5,)
    """

    _metadata_names = ("sample_weight", "strata", "offset")

    def __call__(
        self,
        estimator: BaseEstimator,
        X: Any,
        y: np.ndarray,
        sample_weight: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        model, X = _unwrap_estimator(estimator, X)
        if not hasattr(model, "log_likelihood"):
            raise TypeError(f"partial_likelihood_scorer needs a Cox estimator, not {model!r}.")
        log_likelihood = model.log_likelihood(X, y, sample_weight, strata, offset)
        return float(log_likelihood / _count_events(model, y, sample_weight))

    def __repr__(self) -> str:
        return "partial_likelihood_scorer"


def _unwrap_estimator(estimator: BaseEstimator, X: Any) -> tuple[BaseEstimator, Any]:
    """Return the final estimator within any meta-estimators, and X as it receives it."""
    if isinstance(estimator, FrozenEstimator):
        return _unwrap_estimator(estimator.estimator, X)
    if isinstance(estimator, Pipeline):
        if len(estimator) > 1:
            X = estimator[:-1].transform(X)
        return _unwrap_estimator(estimator[-1], X)
    if hasattr(estimator, "best_estimator_"):
        return _unwrap_estimator(estimator.best_estimator_, X)
    if hasattr(estimator, "support_"):  # RFE, whose `transform` would convert a frame to an array
        return _unwrap_estimator(
            estimator.estimator_, _safe_indexing(X, estimator.support_, axis=1)
        )
    return estimator, X


def _count_events(
    model: SurvivalEstimator, y: np.ndarray, sample_weight: ArrayLike | None
) -> float:
    """Return the total weight of the events, of the model's cause if it has one."""
    weights = read_weights(sample_weight, len(y))
    cause = model._get_fitted_estimators()[0]._get_state().training.cause
    outcome = read_outcome(y, len(y), weights.row_mask, allows_causes=bool(cause))
    event_count = weights.values[outcome.select_cause(cause).is_exact].sum()
    if event_count == 0:
        raise ValueError(
            f"y has no events in the {len(y)} rows to score, so the partial likelihood per event "
            "is undefined. Use fewer folds, or stratify them by the event indicator."
        )
    return event_count


partial_likelihood_scorer = _PartialLikelihoodScorer()
