"""The unpenalised Cox refit: its covariance, its diagnostics and the errors of its curves."""

from copy import replace
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._data.dataset import Dataset
from .._estimators.cox.base import CoxEstimator
from .._estimators.cox.curves import BaselineHazard
from .._estimators.cox.outcome import build_training_outcome
from .._estimators.curves import Subjects
from .._estimators.fit_warnings import warn_non_identifiable
from .._estimators.linear_model import LinearModel
from .._native import Job, core
from .corrected_variance import CorrectedVariance
from .diagnostics import AssumptionTest, Diagnostics
from .refit import Refit
from .wald import compute_std_errors, compute_whitening

# The squared component in the null space that rounding error can give an estimable unit contrast.
_MAX_NULL_OVERLAP = 1e-10


class CoxRefitter:
    """The covariance is the sandwich estimate for clusters, sampling weights or Fine-Gray."""

    def __init__(
        self, estimator: CoxEstimator, data: Dataset, columns: np.ndarray, job: Job
    ) -> None:
        self._state = estimator._get_state()
        self._data = data
        self._columns = columns
        self._scales = data.covariates.get_divisors(columns)
        self._native = self._fit_columns(estimator, job)
        covariance, self._variance = self._estimate_covariances()
        self.refit = Refit(
            coef=self._native.coef / self._scales,
            covariance=covariance,
            non_identifiable=warn_non_identifiable(
                data.covariates.terms, self._native.non_identifiable, job
            ),
            variance=self._variance,
            likelihood=_PartialLikelihood(self._native, self._scales, job),
        )

    def _fit_columns(self, estimator: CoxEstimator, job: Job) -> core.CoxRefit:
        data = self._data
        outcome = build_training_outcome(data, estimator.ties, job)
        event_count = np.count_nonzero(data.outcome.is_exact)
        if len(self._columns) > event_count:
            raise ValueError(
                f"{len(self._columns):,} variables were selected, which is more than the "
                f"{event_count:,} events, so they can't be refitted without a penalty. Use a "
                "larger alpha."
            )
        result = core.CoxRefit(
            design=data.covariates.design,
            outcome=outcome,
            weights=data.weights.values,
            columns=self._columns,
            units=core.SamplingUnits(*data.weights.get_sampling_units(data.groups)),
            has_sampling_weights=not data.weights.is_frequency,
            has_clusters=data.groups is not None,
            max_iter=estimator.max_iter,
            job=job,
        )
        if not result.converged:
            job.warn(
                f"The unpenalised refit did not converge within max_iter={estimator.max_iter} "
                "iterations.",
                ConvergenceWarning,
            )
        return result

    def _estimate_covariances(self) -> tuple[np.ndarray, CorrectedVariance]:
        """Return the covariance that is reported, and the one that intervals and tests use."""
        native = self._native
        scale_products = np.outer(self._scales, self._scales)
        model_covariance = native.curvature.model_covariance / scale_products
        sparse = np.flatnonzero(native.is_sparse)
        covariance = _apply_floor(native.covariance / scale_products, model_covariance, sparse)
        if native.correction is None:
            return covariance, CorrectedVariance(covariance)
        influence = native.correction.coef_influence / self._scales
        return covariance, CorrectedVariance(
            covariance=_apply_floor(influence.T @ influence, model_covariance, sparse),
            df=native.correction.degrees_of_freedom,
            unit_influence=influence,
            model_covariance=model_covariance,
        )

    def compute_diagnostics(self, linear: LinearModel, job: Job) -> Diagnostics:
        data = self._data
        scales = self._scales
        result = core.compute_cox_diagnostics(self._native, job)
        center_eta = data.covariates.predict_at_means(linear.compute_effects())
        curves = BaselineHazard.from_native(
            result.baseline, center_eta, data.strata_levels, self._state.curves.time_tolerance
        )
        fitted_with = [name for name in ("strata", "offset") if getattr(data, name) is not None]
        training = replace(self._state.training, fitted_with=fitted_with)
        hazard_errors = _DeltaMethodErrors(
            curves=curves,
            cumulative_sums=result.cumulative_hazard_sums,
            coef_covariances=result.baseline_coef_covariances,
            covariance=self._variance.covariance * scales * scales[:, None],
            center_eta=center_eta,
            centers=data.covariates.center[self._columns],
            scales=scales,
            df=self._variance.df,
        )
        return Diagnostics(
            state=replace(self._state, linear=linear, curves=curves, training=training),
            residuals=self._get_residuals(result),
            assumption_test=AssumptionTest(
                "proportional hazards",
                len(self._columns),
                result.proportional_hazards_test,
                self._variance.df,
            ),
            compute_hazard_errors=hazard_errors,
        )

    def _get_residuals(self, result: core.CoxDiagnostics) -> dict[str, np.ndarray]:
        inverse_information = self._native.curvature.inverse_information
        return {
            "martingale": result.martingale_residuals,
            "deviance": result.deviance_residuals,
            "schoenfeld": result.schoenfeld_residuals * self._scales,
            "dfbeta": result.score_residuals @ (inverse_information / self._scales),
        }


def _apply_floor(covariance: np.ndarray, floor: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Raise the variance of every contrast of the coefficients at `indices` to at least `floor`.

    The sandwich estimate of a sparse coefficient is far too small, since it is a sum over the few
    events that were observed.
    """
    if not indices.size:
        return covariance
    block = np.ix_(indices, indices)
    whitening = compute_whitening(floor[block])
    ratios, directions = np.linalg.eigh(whitening.T @ covariance[block] @ whitening)
    increments = floor[:, indices] @ whitening @ directions * np.sqrt((1 - ratios).clip(0))
    return covariance + increments @ increments.T


class _PartialLikelihood:
    """A `RefitLikelihood` that converts from and to the standardised columns."""

    def __init__(self, native: core.CoxRefit, scales: np.ndarray, job: Job) -> None:
        self._native = native
        self._scales = scales
        self._job = job
        self._roots_by_contrast: dict[bytes, core.SignedRoots] = {}
        self.is_sparse = native.is_sparse
        self.skewness = native.skewness
        self.inverse_information = native.curvature.inverse_information / np.outer(scales, scales)

    def compute_signed_roots(
        self, contrasts: np.ndarray, std_errors: np.ndarray
    ) -> list[core.SignedRoots]:
        keys = [contrast.tobytes() for contrast in contrasts]
        if new := [k for k, key in enumerate(keys) if key not in self._roots_by_contrast]:
            ratios = std_errors[new] / compute_std_errors(contrasts[new], self.inverse_information)
            roots = self._native.compute_signed_roots(
                contrasts[new] / self._scales, ratios**2, self._job
            )
            self._roots_by_contrast.update(zip([keys[k] for k in new], roots, strict=True))
        return [self._roots_by_contrast[key] for key in keys]

    def compute_likelihood_ratio(self, contrasts: np.ndarray) -> float:
        return self._native.compute_likelihood_ratio(contrasts / self._scales, self._job)

    def find_estimable_contrasts(self, indices: np.ndarray) -> np.ndarray:
        """They are orthogonal to the null space of the information."""
        inverse = self._native.curvature.inverse_information
        identity = np.eye(len(inverse))
        residuals = identity - inverse @ self._native.curvature.information
        null_basis = np.linalg.qr(residuals[:, inverse.diagonal() == 0]).Q[indices]
        overlaps, directions = np.linalg.eigh(null_basis @ null_basis.T)
        return directions[:, overlaps < _MAX_NULL_OVERLAP].T @ identity[indices] * self._scales


@dataclass(frozen=True)
class _DeltaMethodErrors:
    """Standard errors of cumulative hazards, from those of the baseline and the coefficients."""

    curves: BaselineHazard
    cumulative_sums: np.ndarray
    coef_covariances: np.ndarray
    covariance: np.ndarray  # for the standardised columns
    center_eta: float
    centers: np.ndarray
    scales: np.ndarray
    df: float

    def __call__(
        self, values: np.ndarray, subjects: Subjects, times: np.ndarray, hazards: np.ndarray
    ) -> np.ndarray:
        # G / (G - 1), for the leverage within units that the core's correction omits.
        inflation = np.sqrt(1 + 1 / self.df)
        return inflation * core.compute_hazard_std_errors(
            curves=self.curves.native,
            stratum_starts=self.curves.stratum_starts,
            cumulative_sums=self.cumulative_sums,
            coef_covariances=self.coef_covariances,
            covariance=self.covariance,
            center_eta=self.center_eta,
            subjects=subjects.to_native(),
            z=(values - self.centers) / self.scales,
            times=times,
            job=Job(),
        )
