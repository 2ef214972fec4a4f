"""Patches for the wrappers of other libraries that assume their own meaning of an attribute.

scikit-learn's selectors read `coef_` as one importance for each column of X, and scikit-survival's
scorers read `predict` as a risk score. Neither has a tag or a hook by which an estimator can say
otherwise. A patch applies only to a module that is already imported, and changes nothing for the
estimators of other packages.
"""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

lazy from .base import SurvivalEstimator
lazy from .buckley_james import BuckleyJamesBAR

type Function = Callable[..., Any]

_SELECTOR_MODULES = ("sklearn.feature_selection._from_model", "sklearn.feature_selection._rfe")
_RISK_SCORERS = (
    ("sksurv.metrics", "as_concordance_index_ipcw_scorer"),
    ("sksurv.metrics", "as_cumulative_dynamic_auc_scorer"),
    ("sksurv.meta", "Stacking"),
)
# The attributes in which a fitted wrapper holds the estimator whose `predict` it returns.
_DELEGATE_ATTRIBUTES = ("best_estimator_", "final_estimator_", "estimator_")
# SelectFromModel drops a column whose importance is below this.
_SELECTION_THRESHOLD = 1e-5


def patch_imported_libraries() -> None:
    """A wrapper fits its estimator, unpickles it or reads its tags first, and each calls this."""
    for module_name in _SELECTOR_MODULES:
        _wrap_once(sys.modules.get(module_name), "_get_feature_importances", _prefer_importances)
    for module_name, class_name in _RISK_SCORERS:
        scorer_type = getattr(sys.modules.get(module_name), class_name, None)
        _wrap_once(scorer_type, "score", _reject_predicted_times)


def _wrap_once(owner: object, name: str, decorator: Callable[[Function], Function]) -> None:
    function = getattr(owner, name, None)
    if function is not None and not hasattr(function, "_fastcensreg_patch"):
        wrapper = wraps(function)(decorator(function))
        vars(wrapper)["_fastcensreg_patch"] = decorator
        setattr(owner, name, wrapper)


def _prefer_importances(get_importances: Function) -> Function:
    """Make `feature_importances_` the default of SelectFromModel, RFE and RFECV."""

    def get_source_importances(estimator: Any, getter: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(estimator, SurvivalEstimator) and getter in ("auto", "feature_importances_"):
            getter = _compute_selector_importances
        return get_importances(estimator, getter, *args, **kwargs)

    return get_source_importances


def _compute_selector_importances(estimator: Any) -> np.ndarray:
    """Shift every nonzero importance above the default threshold, which preserves their order."""
    importances = estimator.feature_importances_
    return np.where(importances > 0, importances + _SELECTION_THRESHOLD, 0)


def _reject_predicted_times(score: Function) -> Function:
    def score_risks(scorer: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(_find_predictor(scorer), BuckleyJamesBAR):
            raise TypeError(
                f"{type(scorer).__name__}.score reads predict as a risk score, but "
                "BuckleyJamesBAR.predict returns a time, so the ranking would be reversed. Use "
                "fastcensreg.make_scorer('uno_concordance', times) or another of its measures, or "
                "pass predict_risk(X) to the function in sksurv.metrics."
            )
        return score(scorer, *args, **kwargs)

    return score_risks


def _find_predictor(estimator: Any) -> object:
    """Return the innermost estimator whose `predict` gives that of `estimator`."""
    if hasattr(estimator, "steps"):
        return _find_predictor(estimator.steps[-1][1])
    for name in _DELEGATE_ATTRIBUTES:
        if hasattr(estimator, name):
            return _find_predictor(getattr(estimator, name))
    return estimator
