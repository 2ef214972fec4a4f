"""The criterion and the folds of a fit, as the core takes them."""

import numpy as np

from .._data.dataset import Dataset
from .._data.folds import get_event_mask, make_folds
from .._native import core
lazy from .linear_estimator import LinearEstimator

CROSS_VALIDATED_CRITERIA = ("cv", "cv_1se", "concordance")
CRITERIA = (*CROSS_VALIDATED_CRITERIA, "bic", "ebic")

_NATIVE_CRITERIA = frozendict(
    cv=core.Criterion.CV,
    cv_1se=core.Criterion.CV_ONE_ERROR,
    concordance=core.Criterion.CONCORDANCE,
    bic=core.Criterion.BIC,
    ebic=core.Criterion.EBIC,
    auto=core.Criterion.AUTO,
)


def get_native_criterion(estimator: LinearEstimator) -> core.Criterion:
    if estimator._max_selected:
        return core.Criterion.SIZE
    return _NATIVE_CRITERIA[estimator.criterion]


def build_native_folds(
    estimator: LinearEstimator, data: Dataset, is_tuned: bool, uses_cross_validation: bool
) -> core.Folds:
    weights = data.weights
    train = test = np.empty((len(weights.values), 0), order="F")
    if is_tuned and uses_cross_validation:
        train, test = make_folds(estimator.cv, data, estimator.random_state)
    elif is_tuned and not estimator._max_selected:
        weights.check_unambiguous(f"criterion='{estimator.criterion}'")
    units = None
    if data.groups is not None or weights.has_unequal_sampling_weights:
        units = core.SamplingUnits(*weights.get_sampling_units(data.groups))
    return core.Folds(
        weights=weights.values,
        observation_weight=weights.compute_observation_weight(get_event_mask(data)),
        train=train,
        test=test,
        has_frequency_weights=weights.is_known_frequency,
        units=units,
    )
