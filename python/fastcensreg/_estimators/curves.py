"""The part of a fitted model that converts linear predictors to survival curves."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._data.labels import Label
from .._data.times import Times
from .._native import core
from .caching import PickledWithoutCaches

_EXTRAPOLATIONS = frozendict(
    {
        None: core.Extrapolation.UNSPECIFIED,
        "level": core.Extrapolation.LEVEL,
        "hazard": core.Extrapolation.HAZARD,
    }
)
# Keeps the tolerance of an infinite time finite.
_MAX_ABSOLUTE_TIME = 1e300


class Subjects(NamedTuple):
    """The rows whose curves are predicted."""

    eta: np.ndarray  # including any offset and intercept
    strata: np.ndarray  # codes
    extrapolate: str | None

    def to_native(self) -> core.Subjects:
        return core.Subjects(self.eta, self.strata, _EXTRAPOLATIONS[self.extrapolate])


@dataclass(frozen=True, kw_only=True)
class CurveModel[Native: core.Curves = Any](PickledWithoutCaches, ABC):
    risk_sign: ClassVar[int]  # 1 if a larger linear predictor means an earlier event, else -1

    strata: list[Label] | None = None
    intercept: float = 0.0
    follow_up_end: np.ndarray  # by stratum
    time_tolerance: np.ndarray  # the relative and the absolute rounding error of the training times
    can_extrapolate_hazard: bool = True

    @staticmethod
    @abstractmethod
    def check_strata_and_offset(strata: ArrayLike | None, offset: ArrayLike | None) -> None:
        """Raise ValueError if either is given, and the family doesn't support it."""

    @property
    @abstractmethod
    def ratio_name(self) -> str | None:
        """The table heading of exp(coef), or None if that has no interpretation."""

    @abstractmethod
    def get_step_times(self, eta: float, stratum: int) -> np.ndarray:
        """Return the ascending times at which one row's curve jumps."""

    @abstractmethod
    def _build_native(self) -> Native: ...

    @cached_property
    def native(self) -> Native:
        return self._build_native()

    def compute_tolerances(self, times: Times) -> np.ndarray:
        """Return the distance within which each time equals a step or the end of follow-up."""
        relative, absolute = self.time_tolerance.tolist()
        magnitudes = np.minimum(np.abs(times.values), _MAX_ABSOLUTE_TIME)
        return max(relative, times.rounding_error) * magnitudes + absolute
