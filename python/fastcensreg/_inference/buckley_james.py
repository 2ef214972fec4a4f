"""The unpenalised Buckley-James refit, whose standard errors come from its influence function."""

import copy
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._data.dataset import Dataset
from .._data.messages import format_items
from .._estimators.buckley_james import BuckleyJamesBAR
from .._estimators.buckley_james.curves import ResidualDistribution
from .._estimators.curves import Subjects
from .._estimators.fit_warnings import warn_non_identifiable
from .._estimators.linear_model import LinearModel
from .._native import Job, core
from .buckley_james_scores import ScoreStatistics
from .corrected_variance import CorrectedVariance
from .diagnostics import AssumptionTest, Diagnostics
from .refit import Refit

# As a fraction of the range of the atoms.
_ATOM_TIE_TOLERANCE = 1e-9


class BuckleyJamesRefitter:
    def __init__(
        self, estimator: BuckleyJamesBAR, data: Dataset, columns: np.ndarray, job: Job
    ) -> None:
        self._estimator = estimator
        self._state = estimator._get_state()
        self._columns = columns
        self._response = estimator._read_response(
            data, self._state.curves.is_log_time, estimator.rounding_, job
        )
        self._native = self._fit_columns(job)

        data = self._response.data
        self._units = core.SamplingUnits(*data.weights.get_sampling_units(data.groups))
        self._variance = core.estimate_buckley_james_variance(
            self._native, self._units, is_clustered=data.groups is not None, job=job
        )
        if not self._native.converged:
            job.warn(
                "The refit did not converge within "
                f"max_iter={estimator.max_iter} iterations. Raise max_iter.",
                ConvergenceWarning,
            )
        self._coef_variance = self._build_coef_variance()
        self.refit = Refit(
            coef=self._native.coef,
            covariance=self._coef_variance.covariance,
            non_identifiable=warn_non_identifiable(
                data.covariates.terms, self._native.non_identifiable, job
            ),
            variance=self._coef_variance,
            likelihood=ScoreStatistics(self._native, self._variance, data.covariates, columns, job),
        )

    def _build_coef_variance(self) -> CorrectedVariance:
        data = self._response.data
        count = len(self._columns)
        covariance = self._variance.covariance[:count, :count]
        if data.groups is None and data.weights.is_frequency:
            return CorrectedVariance(covariance)
        units, _ = data.weights.get_sampling_units(data.groups)
        # The informative rows are those not censored on the more common side.
        is_bounded = np.isfinite(np.array([self._response.lower, self._response.upper]))
        is_informative = is_bounded[np.argmin(is_bounded @ data.weights.values)]
        unit_weights = np.bincount(units, data.weights.values * is_informative)
        return CorrectedVariance(
            covariance=covariance,
            df=max(unit_weights.sum() ** 2 / np.square(unit_weights).sum() - 1, 1),
            unit_influence=self._variance.coef_influence,
            model_covariance=self._variance.unclustered_covariance,
        )

    def _fit_columns(self, job: Job) -> core.BuckleyJamesRefit:
        covariates = self._response.data.covariates
        constant_columns = self._columns[covariates.scale[self._columns] == 0]
        if constant_columns.size:
            names = format_items(covariates.terms.get_names(constant_columns))
            raise ValueError(
                f"The selected columns {names} are constant in X, so they can't be refitted. Pass "
                "the training data."
            )
        return core.BuckleyJamesRefit(
            design=covariates.design,
            lower=self._response.lower,
            upper=self._response.upper,
            weights=covariates.weights.effective_counts,
            observation_counts=covariates.weights.row_counts,
            columns=self._columns,
            tolerance=self._estimator.tol,
            max_steps=self._estimator.max_iter,
            job=job,
        )

    def compute_diagnostics(self, linear: LinearModel, job: Job) -> Diagnostics:
        data = self._response.data
        result = core.compute_buckley_james_diagnostics(
            self._native, self._units, is_clustered=data.groups is not None, job=job
        )
        curves = ResidualDistribution.from_native(
            result.residual_distribution,
            data.covariates.predict_at_means(linear.compute_effects()),
            data,
            self._state.curves.is_log_time,
            self._state.curves.time_tolerance,
        )
        hazard_errors = _HazardErrors(
            centers=data.covariates.center[self._columns],
            covariance=self._variance.covariance,
            knot_logits=self._variance.knot_logits,
            knot_slopes=self._variance.knot_slopes,
        )
        return Diagnostics(
            state=copy.replace(self._state, linear=linear, curves=curves),
            residuals={
                "martingale": result.martingale_residuals,
                "deviance": result.deviance_residuals,
            },
            assumption_test=AssumptionTest(
                "equal spread",
                len(self._columns),
                result.homoscedasticity_test,
                self._coef_variance.df,
            ),
            compute_hazard_errors=hazard_errors,
            hazard_range=_find_hazard_range(curves),
        )


def _find_hazard_range(curves: ResidualDistribution) -> tuple[float, float]:
    """Return the smallest positive and the largest finite cumulative hazard."""
    # Repeated rows give tied atoms, between which the survival function has no step.
    is_step = np.diff(curves.atoms) > _ATOM_TIE_TOLERANCE * np.ptp(curves.atoms)
    survival = curves.survival[1:-1][is_step]
    if not survival.size:
        return 0, np.inf
    return -np.log(survival[0]), -np.log(survival[-1])


@dataclass(frozen=True)
class _HazardErrors:
    """Standard errors of cumulative hazards H, by the delta method.

    With F = 1 - exp(-H), that of logit F is computed at the knots of `core.BuckleyJamesVariance`.
    Its logarithm is interpolated between them, and is constant beyond them.
    """

    centers: np.ndarray
    covariance: np.ndarray  # of the coefficients, and then of the knots' logits
    knot_logits: np.ndarray
    knot_slopes: np.ndarray

    def __call__(
        self, values: np.ndarray, subjects: Subjects, times: np.ndarray, hazards: np.ndarray
    ) -> np.ndarray:
        knot_count = len(self.knot_logits)
        if not knot_count:
            return np.zeros_like(hazards)
        cdf = -np.expm1(-hazards)
        with np.errstate(divide="ignore"):
            positions = np.interp(np.log(cdf) + hazards, self.knot_logits, np.arange(knot_count))
        fractions, previous_knots = np.modf(positions)
        knot_errors = self._compute_knot_errors(values - self.centers)
        previous_errors = np.take_along_axis(knot_errors, previous_knots.astype(int), axis=1)
        next_errors = np.take_along_axis(knot_errors, np.ceil(positions).astype(int), axis=1)
        # The derivative of H in logit F is F.
        return cdf * previous_errors ** (1 - fractions) * next_errors**fractions

    def _compute_knot_errors(self, centered_values: np.ndarray) -> np.ndarray:
        """Return the standard errors of logit F, rows by knots."""
        count = len(self.centers)
        # The covariances of each row's linear predictor with all parameters.
        covariances = centered_values @ self.covariance[:count]
        eta_variances = np.vecdot(covariances[:, :count], centered_values)
        variances = (
            self.covariance.diagonal()[count:]
            - 2 * self.knot_slopes * covariances[:, count:]
            + np.outer(eta_variances, self.knot_slopes**2)
        )
        return np.sqrt(variances.clip(0))
