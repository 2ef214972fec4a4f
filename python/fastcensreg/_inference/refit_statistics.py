"""The tests of a refit's contrasts, before any adjustment for selection."""

import numpy as np

from .corrected_variance import CorrectedVariance, is_correction_negligible
from .pivots import Pivots
from .refit import Refit, RefitLikelihood
from .wald import (
    ChiSquareTest,
    Estimates,
    build_unit_contrasts,
    compute_normal_critical_value,
    compute_std_errors,
    whiten_contrasts,
)

# A joint test keeps Wald's statistic if it is between this fraction of the likelihood ratio and
# that ratio, so that adding a negligible level leaves the statistic as it was.
_MIN_WALD_FRACTION = 0.85
# That of a rare exposure with 8 events. Wald's limits are then wrong by 0.2 standard errors.
_MAX_UNCORRECTED_SKEWNESS = 0.35


class RefitStatistics:
    """Chooses among Wald's statistic, its small-sample corrections and the likelihood ratio.

    Wald's statistic is kept wherever it is adequate at the level 5%. The adjustment for selection
    depends on much smaller tail probabilities, so a contrast of the `is_selected` coefficients is
    always corrected. Like those, `is_non_identifiable` is a mask of the refitted columns.
    """

    def __init__(
        self,
        refit: Refit,
        variance: CorrectedVariance,
        is_selected: np.ndarray,
        is_non_identifiable: np.ndarray,
    ) -> None:
        self._refit = refit
        self._variance = variance
        self._is_non_identifiable = is_non_identifiable
        self._is_sparse = refit.likelihood.is_sparse
        is_skewed = np.abs(refit.likelihood.skewness) > _MAX_UNCORRECTED_SKEWNESS
        self._is_always_corrected = is_selected | is_skewed | self._is_sparse.any()

    def compute_estimates(self, contrasts: np.ndarray, level: float) -> Estimates:
        """`contrasts` has one row for each, and one column for each refitted column."""
        pivots = self._compute_pivots(contrasts)
        critical_value = compute_normal_critical_value(level)
        return Estimates(
            coef=pivots.coef,
            std_error=self._compute_std_errors(contrasts),
            lower=pivots.find_values(critical_value),
            upper=pivots.find_values(-critical_value),
            p_value=pivots.compute_p_values(),
        )

    def _compute_std_errors(self, contrasts: np.ndarray) -> np.ndarray:
        std_errors = compute_std_errors(contrasts, self._refit.covariance)
        std_errors[contrasts[:, self._is_non_identifiable].any(axis=1)] = np.inf
        return std_errors

    def _compute_pivots(self, contrasts: np.ndarray) -> Pivots:
        refit = self._refit
        std_errors = self._compute_std_errors(contrasts)
        is_estimable = np.isfinite(std_errors) & (std_errors > 0)
        is_sparse = is_estimable & contrasts[:, self._is_sparse].any(axis=1)
        is_always_corrected = is_estimable & contrasts[:, self._is_always_corrected].any(axis=1)

        corrected_errors = np.maximum(
            compute_std_errors(contrasts, self._variance.covariance),
            # The sandwich of G units lacks at least the factor G / (G - 1) of a sample variance.
            std_errors * np.sqrt(1 + 1 / self._variance.df),
        )
        # A likelihood ratio already accounts for the small number of events.
        df = np.where(is_sparse, self._variance.df, self._variance.compute_contrast_df(contrasts))
        ratios = np.divide(corrected_errors, std_errors, out=np.ones_like(df), where=is_estimable)
        is_corrected = is_always_corrected | is_estimable & ~is_correction_negligible(ratios**2, df)

        skewness = np.zeros(len(contrasts))
        is_single = is_always_corrected & (np.count_nonzero(contrasts, axis=1) == 1)
        skewness[is_single] = np.sign(contrasts[is_single]) @ refit.likelihood.skewness
        roots = refit.likelihood.compute_signed_roots(
            contrasts[is_sparse], corrected_errors[is_sparse]
        )
        profiles = dict(zip(np.flatnonzero(is_sparse).tolist(), roots, strict=True))
        return Pivots(
            coef=contrasts @ refit.coef,
            std_errors=np.where(is_corrected, corrected_errors, std_errors),
            df=np.where(is_corrected, df, np.inf),
            skewness=skewness,
            shifts=skewness / 2 if self._is_sparse.any() else np.zeros_like(skewness),
            profiles=profiles,
        )

    def run_joint_test(self, indices: np.ndarray) -> ChiSquareTest:
        """Test that the refitted coefficients at `indices` are all 0, apart from any aliasing."""
        refit = self._refit
        contrasts = build_unit_contrasts(indices, len(refit.coef))
        if self._is_non_identifiable[indices].any():
            contrasts = refit.likelihood.find_estimable_contrasts(indices)
        elif len(indices) == 1:
            pivots = self._compute_pivots(contrasts)
            return ChiSquareTest(
                pivots.compute_z().item() ** 2, 1, pivots.compute_p_values().item()
            )

        if self._is_sparse[indices].any():
            return self._run_likelihood_ratio_test(refit.likelihood, contrasts)
        if self._is_wald_adequate(contrasts):
            return CorrectedVariance(refit.covariance).run_joint_test(refit.coef, contrasts)
        return self._variance.run_joint_test(refit.coef, contrasts)

    def _is_wald_adequate(self, contrasts: np.ndarray) -> bool:
        whitening = whiten_contrasts(contrasts, self._refit.covariance)
        rank = whitening.shape[1]
        ratio = np.trace(whitening.T @ self._variance.covariance @ whitening) / max(rank, 1)
        return bool(is_correction_negligible(ratio, self._variance.df, rank))

    def _run_likelihood_ratio_test(
        self, likelihood: RefitLikelihood, contrasts: np.ndarray
    ) -> ChiSquareTest:
        whitening = whiten_contrasts(contrasts, likelihood.inverse_information)
        wald_statistic = np.square(self._refit.coef @ whitening).sum()
        statistic = likelihood.compute_likelihood_ratio(whitening.T)
        if _MIN_WALD_FRACTION * statistic <= wald_statistic <= statistic:
            statistic = wald_statistic
        return self._variance.correct_statistic(statistic, whitening)
