"""A model's predictions for held-out rows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._data.labels import Label
from .._data.read import get_shape
from .._data.stack import take_rows
from .._estimators.base import SurvivalEstimator
from .._estimators.competing_risks import CauseSpecific
from .._estimators.linear_estimator import LinearEstimator

# The limits keep the logarithm of -log(1 - incidence) finite.
_MIN_INCIDENCE = 1e-300
_MAX_INCIDENCE = 1 - 1e-15


class RiskPrediction(NamedTuple):
    risk_scores: np.ndarray  # on the scale of a linear predictor; higher means an earlier event
    cumulative_hazards: np.ndarray  # rows by times: -log(1 - probability of the event by then)


class FoldPrediction(NamedTuple):
    rows: np.ndarray  # indices in the cohort
    by_cause: dict[Label, RiskPrediction]  # without competing risks, the only key is None


def predict_fold(
    model: SurvivalEstimator,
    X: Any,
    rows: np.ndarray,
    times: np.ndarray,
    fit_params: Mapping[str, Any],
    extrapolate: str | None,
) -> FoldPrediction:
    """Predict the ascending `rows` of X, with the strata and the offset in `fit_params`."""
    strata = fit_params.get("strata")
    offset = fit_params.get("offset")
    if len(rows) != get_shape(X)[0]:
        X = take_rows(X, rows)
        strata = take_rows(strata, rows)
        offset = take_rows(offset, rows)
    first_estimator = model._get_fitted_estimators()[0]
    if first_estimator.strata_ is None:  # strata then only restrict the compared pairs
        strata = None
    if isinstance(model, CauseSpecific):
        by_cause = _predict_incidences(model, X, times, strata, offset, extrapolate)
    else:
        by_cause = _predict_hazards(first_estimator, X, times, strata, offset, extrapolate)
    return FoldPrediction(rows, by_cause)


def _predict_hazards(
    estimator: LinearEstimator,
    X: Any,
    times: np.ndarray,
    strata: ArrayLike | None,
    offset: ArrayLike | None,
    extrapolate: str | None,
) -> dict[Label, RiskPrediction]:
    cause = estimator._get_state().training.cause
    if cause is not None and not cause.is_subdistribution:
        raise ValueError(
            f"The hazard of the cause {cause.label!r} alone doesn't determine its risk. Call "
            "evaluate on the CauseSpecific model."
        )
    risk_scores = estimator.predict_risk(X, offset)
    hazards = np.empty((len(risk_scores), 0))
    if times.size:
        hazards = estimator.predict_cumulative_hazard(X, times, strata, offset, extrapolate)
    return {None if cause is None else cause.label: RiskPrediction(risk_scores, hazards)}


def _predict_incidences(
    model: CauseSpecific,
    X: Any,
    times: np.ndarray,
    strata: ArrayLike | None,
    offset: ArrayLike | None,
    extrapolate: str | None,
) -> dict[Label, RiskPrediction]:
    """Rows are ranked by their incidence at the last of the times, or else at end of follow-up."""
    query_times = times
    if not times.size:
        query_times = np.array([np.inf])
        extrapolate = "level"
    predictions = {}
    for cause in model.estimators_:
        incidences = model.predict_incidence(X, query_times, cause, strata, offset, extrapolate)
        hazards = -np.log1p(-incidences.clip(_MIN_INCIDENCE, _MAX_INCIDENCE))
        predictions[cause] = RiskPrediction(np.log(hazards.max(axis=1)), hazards[:, : times.size])
    return predictions
