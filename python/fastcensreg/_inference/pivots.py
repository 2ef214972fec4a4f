"""Calibrated z statistics of contrasts, as functions of the tested value."""

from dataclasses import dataclass

import numpy as np
from scipy.special import exprel, ndtr, ndtri, stdtr, stdtrit

from .._native import core

# Limits the transformed scale to 1/100 of its value at the estimate, where it would reach 0.
_MIN_RELATIVE_CHANGE = -0.99


@dataclass(frozen=True)
class Pivots:
    """Each contrast's z statistic, which is standard normal if the tested value is the true one.

    It is the signed root of the likelihood ratio if the contrast has a profile. Otherwise it is
    Wald's statistic, on the scale exp(skewness * value / (3 * std_error)), where the log likelihood
    has no cubic term. Both are converted from Student's t on `df` degrees of freedom.

    Attributes
    ----------
    shifts : ndarray
        The part of each estimate that is due to Firth's penalty, in standard errors. As in a
        profile, it counts as evidence against no value.
    profiles : dict
        By the index of the contrast.
    """

    coef: np.ndarray
    std_errors: np.ndarray
    df: np.ndarray
    skewness: np.ndarray
    shifts: np.ndarray
    profiles: dict[int, core.SignedRoots]

    def compute_z(self) -> np.ndarray:
        """Return the statistics for the value 0."""
        wald_z = np.divide(
            self.coef, self.std_errors, out=np.zeros_like(self.coef), where=self.std_errors > 0
        )
        t = wald_z * exprel(-self.skewness * wald_z / 3)
        t -= np.clip(t, self.shifts.clip(max=0), self.shifts.clip(min=0))
        for index, profile in self.profiles.items():
            t[index] = np.interp(0, profile.values, profile.z)
        has_df = np.isfinite(self.df)
        tails = stdtr(self.df[has_df], -np.abs(t[has_df])).clip(np.finfo(float).tiny)
        t[has_df] = np.copysign(ndtri(tails), t[has_df])
        return t

    def compute_p_values(self) -> np.ndarray:
        return 2 * ndtr(-np.abs(self.compute_z()))

    def find_values(self, z: float) -> np.ndarray:
        """Return the tested values that have this statistic. A positive z gives a lower limit."""
        t = np.full(len(self.coef), z)
        has_df = np.isfinite(self.df)
        t[has_df] = np.copysign(stdtrit(self.df[has_df], ndtr(-abs(z))), z)

        shifted_t = np.where(t * self.shifts > 0, t + self.shifts, t)
        changes = (-self.skewness * shifted_t / 3).clip(_MIN_RELATIVE_CHANGE)
        # exprel(log1p(x)) is x / log1p(x), without a division by 0.
        values = self.coef - self.std_errors * shifted_t / exprel(np.log1p(changes))
        for index, profile in self.profiles.items():
            values[index] = np.interp(-t[index], -profile.z, profile.values)
        return values
