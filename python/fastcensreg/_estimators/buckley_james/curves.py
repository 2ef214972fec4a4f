"""Survival curves from the estimated residual distribution."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..._data.dataset import Dataset
from ..._native import core
from ..curves import CurveModel


@dataclass(frozen=True, kw_only=True)
class ResidualDistribution(CurveModel[core.LocationShiftCurves]):
    """The response, T or log T, is the intercept plus eta plus a residual of this distribution."""

    risk_sign = -1

    is_log_time: bool
    atoms: np.ndarray  # the ascending support points
    survival: np.ndarray  # the probability beyond the first 0, 1, ... atoms

    @classmethod
    def from_native(
        cls,
        distribution: core.ResidualDistribution,
        center_eta: float,
        data: Dataset,
        is_log_time: bool,
        time_tolerance: ArrayLike,
    ) -> Self:
        """The intercept of `distribution` is that of a row whose eta is `center_eta`."""
        return cls(
            intercept=distribution.intercept - center_eta,
            follow_up_end=np.array([_find_follow_up_end(data)]),
            time_tolerance=np.array(time_tolerance),
            is_log_time=bool(is_log_time),
            atoms=distribution.atoms,
            survival=distribution.survival,
        )

    @staticmethod
    def check_strata_and_offset(strata: ArrayLike | None, offset: ArrayLike | None) -> None:
        if strata is not None or offset is not None:
            raise ValueError("BuckleyJamesBAR takes no strata or offset. Use a Cox estimator.")

    @property
    def ratio_name(self) -> str | None:
        return "time_ratio" if self.is_log_time else None

    def convert_to_time(self, response: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.exp(response) if self.is_log_time else response

    def get_step_times(self, eta: float, stratum: int) -> np.ndarray:
        return np.unique(self.convert_to_time(eta + self.atoms))

    def _build_native(self) -> core.LocationShiftCurves:
        return core.LocationShiftCurves(
            atoms=self.atoms,
            survival=self.survival,
            intercept=self.intercept,
            is_log_time=self.is_log_time,
            follow_up_end=self.follow_up_end[0],
        )


def _find_follow_up_end(data: Dataset) -> float:
    """Return the last finite time, or infinity if no row is right-censored."""
    bounds = np.array([data.outcome.lower, data.outcome.upper])[:, data.weights.values > 0]
    if bounds.max() < np.inf:
        return np.inf
    return bounds[bounds < np.inf].max()
