"""Score statistics of a Buckley-James refit, which has no likelihood."""

import numpy as np

from .._data.covariates import Covariates
from .._native import Job, core

# The tested values on each side of an estimate, in standard errors. The last is not evaluated.
_DISTANCES = np.array([1, 1.5, 2, 3, 4, 6, 1e6])
# The estimating function is constant once a rare exposure's residuals are beyond all others. A
# score statistic is at least this fraction of Wald's z, so that its limits are finite.
_MIN_WALD_FRACTION = 0.5
# Eigenvalues of a correlation matrix, and squared cosines, are 0 below this.
_RANK_TOLERANCE = 1e-9


class ScoreStatistics:
    """A `RefitLikelihood`, in which score statistics replace likelihood ratios.

    A hypothesis is tested at the coefficients that are nearest to the estimate in the metric of the
    covariance. The variance of the estimating function is that at the estimate.
    """

    def __init__(
        self,
        refit: core.BuckleyJamesRefit,
        variance: core.BuckleyJamesVariance,
        covariates: Covariates,
        columns: np.ndarray,
        job: Job,
    ) -> None:
        self._refit = refit
        self._variance = variance
        self._covariates = covariates
        self._columns = columns
        self._job = job
        self._roots_by_contrast: dict[bytes, core.SignedRoots] = {}
        self.is_sparse = variance.is_sparse
        self.skewness = np.zeros(len(columns))
        self.inverse_information = variance.unclustered_covariance

    def _linearize_offsets(self, offsets: np.ndarray) -> np.ndarray:
        return core.linearize_buckley_james_offsets(self._refit, self._variance, offsets, self._job)

    def compute_signed_roots(
        self, contrasts: np.ndarray, std_errors: np.ndarray
    ) -> list[core.SignedRoots]:
        for contrast, std_error in zip(contrasts, std_errors, strict=True):
            if (key := contrast.tobytes()) not in self._roots_by_contrast:
                self._roots_by_contrast[key] = self._compute_contrast_roots(contrast, std_error)
        return [self._roots_by_contrast[contrast.tobytes()] for contrast in contrasts]

    def _compute_contrast_roots(self, contrast: np.ndarray, std_error: float) -> core.SignedRoots:
        estimate = contrast @ self._refit.coef
        distances = np.unique([*-_DISTANCES, 0, *_DISTANCES, -estimate / std_error])
        direction = self.inverse_information @ contrast
        offsets = np.outer(direction / (direction @ contrast), distances[1:-1] * std_error)
        scores = np.pad(contrast @ self._linearize_offsets(offsets) / std_error, 1)

        signs = np.sign(distances)
        magnitudes = np.maximum(signs * scores, _MIN_WALD_FRACTION * np.abs(distances))
        # They must increase with the distance on each side.
        center = distances.searchsorted(0)
        for side in magnitudes[center:], magnitudes[center::-1]:
            np.maximum.accumulate(side, out=side)
        return core.SignedRoots(estimate + distances * std_error, -signs * magnitudes)

    def compute_likelihood_ratio(self, contrasts: np.ndarray) -> float:
        """The `contrasts` must be orthonormal in the metric of `inverse_information`."""
        wald_z = contrasts @ self._refit.coef
        offset = -self.inverse_information @ contrasts.T @ wald_z
        score_z = contrasts @ self._linearize_offsets(offset[:, None])
        return max(np.square(score_z).sum(), np.square(_MIN_WALD_FRACTION * wald_z).sum())

    def find_estimable_contrasts(self, indices: np.ndarray) -> np.ndarray:
        """They are orthogonal to every combination of the columns that is constant."""
        covariates = self._covariates
        scales = covariates.scale[self._columns]
        values = covariates.get_values(self._columns) / scales
        correlations = np.cov(values, rowvar=False, ddof=0, aweights=covariates.weights.values)
        variances, combinations = np.linalg.eigh(correlations)
        null_basis = combinations[indices][:, variances < _RANK_TOLERANCE]
        overlaps, directions = np.linalg.eigh(null_basis @ null_basis.T)
        return directions[:, overlaps < _RANK_TOLERANCE].T @ np.diag(scales)[indices]
