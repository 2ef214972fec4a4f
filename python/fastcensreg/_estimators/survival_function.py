"""One row's survival curve, as a callable."""

import numpy as np
from numpy.typing import ArrayLike

from .curves import Subjects
from .fitted_state import FittedState
from .prediction import compute_cumulative_hazards

# A step that exceeds the end of follow-up by this relative rounding error is at the end.
_RELATIVE_TOLERANCE = 1e-13


class SurvivalFunction:
    """A step function. Call it with a time, or with an array of times.

    Attributes
    ----------
    x : ndarray
        The times at which the curve jumps.
    y : ndarray
        The survival probability from each of those times on.
    """

    __slots__ = ("_eta", "_extrapolate", "_state", "_stratum")

    def __init__(
        self, state: FittedState, eta: float, stratum: int, extrapolate: str | None
    ) -> None:
        self._state = state
        self._eta = eta
        self._stratum = stratum
        self._extrapolate = extrapolate

    def __call__(self, times: ArrayLike) -> np.ndarray:
        subject = Subjects(np.array([self._eta]), np.array([self._stratum]), self._extrapolate)
        hazards = compute_cumulative_hazards(self._state, subject, np.ravel(times))
        return np.exp(-hazards).reshape(np.shape(times))[()]

    @property
    def _end_time(self) -> float:
        if self._extrapolate == "hazard":
            return np.inf
        return self._state.curves.follow_up_end[self._stratum]

    @property
    def x(self) -> np.ndarray:
        times = self._state.curves.get_step_times(self._eta, self._stratum)
        return times[times <= self._end_time + _RELATIVE_TOLERANCE * abs(self._end_time)]

    @property
    def y(self) -> np.ndarray:
        return self(self.x)


def build_survival_functions(state: FittedState, subjects: Subjects) -> np.ndarray:
    functions = (
        SurvivalFunction(state, eta, stratum, subjects.extrapolate)
        for eta, stratum in zip(subjects.eta.tolist(), subjects.strata.tolist(), strict=True)
    )
    return np.fromiter(functions, object, len(subjects.eta))
