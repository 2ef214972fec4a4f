"""The scale on which a model's effects and curves are displayed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._estimators.fitted_state import FittedState


class EffectScale(NamedTuple):
    name: str
    is_ratio: bool  # whether an effect is exp(coefficient), and not the coefficient itself

    @property
    def null_value(self) -> float:
        return 1.0 if self.is_ratio else 0.0

    def convert_coef(self, coef: ArrayLike) -> np.ndarray:
        values = np.asarray(coef)
        with np.errstate(over="ignore"):
            return np.exp(values) if self.is_ratio else values


def get_effect_scale(state: FittedState) -> EffectScale:
    ratio_name = state.curves.ratio_name
    if ratio_name is None:
        return EffectScale("coefficient", is_ratio=False)
    prefix = "subdistribution " if state.is_subdistribution else ""
    return EffectScale(prefix + ratio_name.replace("_", " "), is_ratio=True)


def get_curve_label(state: FittedState) -> str:
    """Return the name of the quantity that `predict_survival` computes."""
    cause = state.training.cause
    if cause is None:
        return "survival probability"
    if cause.is_subdistribution:
        return f"1 - cumulative incidence of {cause.label}"
    return f"exp(-cumulative hazard of {cause.label})"
