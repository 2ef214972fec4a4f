"""Survival curves from a baseline hazard in each stratum."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..._data.labels import Label
from ..._native import core
from ..curves import CurveModel


@dataclass(frozen=True, kw_only=True)
class BaselineHazard(CurveModel[core.ProportionalCurves]):
    """H(t | x) = H0(t) exp(eta), where H0 is the cumulative hazard of the stratum at eta = 0."""

    risk_sign = 1

    stratum_starts: np.ndarray  # each stratum's first index in the next two, and then their size
    times: np.ndarray
    log_cumulative_hazard: np.ndarray  # the logarithm can't overflow
    log_tail_rate: np.ndarray  # by stratum: of the constant hazard after follow-up

    @classmethod
    def from_native(
        cls,
        baseline: core.Baseline,
        center_eta: float,
        strata: list[Label] | None,
        time_tolerance: ArrayLike,
    ) -> Self:
        """`baseline` is that of a row whose linear predictor is `center_eta`."""
        return cls(
            strata=strata,
            follow_up_end=baseline.follow_up_end,
            time_tolerance=np.array(time_tolerance),
            stratum_starts=baseline.stratum_starts,
            times=baseline.times,
            log_cumulative_hazard=baseline.log_cumulative_hazard - center_eta,
            log_tail_rate=baseline.log_tail_rate - center_eta,
        )

    @staticmethod
    def check_strata_and_offset(strata: ArrayLike | None, offset: ArrayLike | None) -> None:
        """Both are supported."""

    @property
    def ratio_name(self) -> str:
        return "hazard_ratio"

    def get_step_times(self, eta: float, stratum: int) -> np.ndarray:
        return self.times[self.stratum_starts[stratum] : self.stratum_starts[stratum + 1]]

    def _build_native(self) -> core.ProportionalCurves:
        baseline = core.Baseline(
            times=self.times,
            log_cumulative_hazard=self.log_cumulative_hazard,
            stratum_starts=self.stratum_starts,
            follow_up_end=self.follow_up_end,
            log_tail_rate=self.log_tail_rate,
        )
        return core.ProportionalCurves(baseline)
