"""The base class of the Cox estimators."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from ..._data.dataset import Dataset
from ..._data.parameters import BOOLEAN, Rule, allow_any, allow_options, read_alphas
from ..._data.penalties import ColumnPenalties
from ..._data.terms import TermSet
from ..._data.weights import read_weights
from ..._native import Job, core
from ..fit_warnings import warn_non_identifiable
from ..fitted_state import FitDetails, FittedAttribute
from ..fitting import FitInput
from ..linear_estimator import LinearEstimator
from ..parameters import COMMON_RULES
from ..prediction import read_subjects
from ..scoring import add_censoring_groups, read_scoring_rows
from ..tuning import CROSS_VALIDATED_CRITERIA, build_native_folds, get_native_criterion
from .curves import BaselineHazard
from .outcome import build_cox_outcome, build_training_outcome
from .trajectories import compute_trajectory_survival

COX_RULES: frozendict[str, Rule] = COMMON_RULES | frozendict(
    ties=allow_options("efron", "breslow"), relax=allow_any(BOOLEAN, allow_options("auto"))
)


@dataclass(frozen=True, kw_only=True)
class CoxDetails(FitDetails):
    kkt_error: float
    is_relaxed: bool


class CoxEstimator(LinearEstimator):
    """A subclass declares its parameters and details, and implements the three abstract methods."""

    __metadata_request__predict: ClassVar = {"offset": True}

    _curves_type = BaselineHazard
    _accelerate = True  # False disables the active-set Newton solver

    relax: bool | str
    n_alphas: int
    alpha_min_ratio: float | None
    ties: str

    kkt_error_ = FittedAttribute[float]("details.kkt_error")
    relax_ = FittedAttribute[bool]("details.is_relaxed")

    @abstractmethod
    def _tunes_other_parameters(self) -> bool:
        """Whether the criterion selects any parameter other than alpha."""

    @abstractmethod
    def _fit_native(
        self,
        design: core.Design,
        inputs: list[core.CoxFitInput],
        tuning: core.TuningOptions,
        job: Job,
    ) -> Sequence[core.CoxResult]: ...

    @abstractmethod
    def _build_cox_details(self, result: Any, terms: TermSet) -> CoxDetails:
        """`result` is one of those of `_fit_native`."""

    def _build_fit_input(self, data: Dataset, job: Job) -> FitInput[core.CoxFitInput]:
        is_tuned = self._tunes_alpha() or self._tunes_other_parameters()
        outcome = build_training_outcome(data, self.ties, job)
        folds = build_native_folds(self, data, is_tuned, self.criterion in CROSS_VALIDATED_CRITERIA)
        native = core.CoxFitInput(outcome=outcome, folds=folds, is_tuned=is_tuned)
        return FitInput(self, data, native)

    def _solve(
        self,
        design: core.Design,
        inputs: list[core.CoxFitInput],
        penalties: ColumnPenalties,
        job: Job,
    ) -> Sequence[core.CoxResult]:
        if not self._max_selected:
            return self._fit_native(design, inputs, self._build_tuning_options(penalties), job)
        # The lasso, since a ridge term would admit the correlates of the true variables.
        options = core.ElasticNetOptions(
            tuning=self._build_tuning_options(penalties), l1_ratios=[1], prefers_ridge=False
        )
        return core.fit_cox_elastic_net(design, inputs, options, job)

    def _build_tuning_options(self, penalties: ColumnPenalties) -> core.TuningOptions:
        return core.TuningOptions(
            penalty=core.PenaltyOptions(
                factors=penalties.factors,
                lower=penalties.lower,
                upper=penalties.upper,
                groups=penalties.groups,
                standardize=self.standardize,
            ),
            solver=core.SolverOptions(
                tol=self.tol, max_iter=self.max_iter, accelerate=self._accelerate
            ),
            criterion=get_native_criterion(self),
            max_selected=self._max_selected,
            relaxation=self._get_relaxation(),
            alphas=read_alphas(self.alpha),
            alpha_count=self.n_alphas,
            alpha_min_ratio=self.alpha_min_ratio,
        )

    def _get_relaxation(self) -> core.Relaxation:
        if self._max_selected or not self.relax:
            return core.Relaxation.NEVER
        if self.relax != "auto":
            return core.Relaxation.ALWAYS
        return core.Relaxation.IF_BETTER if self._tunes_alpha() else core.Relaxation.NEVER

    def _check_result(self, fit_input: FitInput, result: core.CoxResult, job: Job) -> None:
        if result.has_relaxation_failed:
            raise ValueError(
                "relax=True can't refit the selected variables without the L1 penalty: there are "
                "too many for the number of events. Use a larger alpha, a ridge term or "
                "relax=False."
            )
        for failure in result.failures:
            job.warn(self._describe_failure(failure), ConvergenceWarning)
        warn_non_identifiable(fit_input.data.covariates.terms, result.non_identifiable, job)
        row_count = np.count_nonzero(fit_input.data.weights.values)
        if result.unchecked_column_count >= row_count:
            job.warn(
                f"{result.unchecked_column_count:,} unpenalised columns on {row_count:,} rows are "
                "aliased (linearly dependent). Set penalty_factor and alpha above 0."
            )

    def _describe_failure(self, failure: core.ConvergenceFailure) -> str:
        advice = "Raise max_iter, or use" if failure.iteration_count >= self.max_iter else "Use"
        return (
            f"{failure.stage_name} did not converge at alpha={failure.alpha:.3g}: its optimality "
            f"error is {failure.kkt_error:.2g}, above tol={self.tol:g}. The path ends at "
            f"alpha={failure.last_alpha:.3g}. {advice} a stronger penalty."
        )

    def _build_curves(
        self, fit_input: FitInput, result: core.CoxResult, center_eta: float
    ) -> BaselineHazard:
        data = fit_input.data
        return BaselineHazard.from_native(
            result.baseline, center_eta, data.strata_levels, data.outcome.tolerance
        )

    def _build_details(self, fit_input: FitInput, result: core.CoxResult) -> CoxDetails:
        if self._max_selected:
            return CoxDetails(kkt_error=result.max_kkt_error, is_relaxed=result.is_relaxed)
        return self._build_cox_details(result, fit_input.data.covariates.terms)

    def _get_solver_statistics(self, result: core.CoxResult) -> dict[str, float]:
        statistics = result.statistics
        return {
            "outer_iteration_count": statistics.outer_iteration_count,
            "sweep_count": statistics.sweep_count,
            "newton_step_count": statistics.newton_step_count,
            "rebuild_count": statistics.rebuild_count,
        }

    def predict(self, X: Any, offset: ArrayLike | None = None) -> np.ndarray:
        """Return the linear predictor ``X @ coef_ + offset``. It equals `predict_risk`."""
        return self.predict_risk(X, offset)

    def log_likelihood(
        self,
        X: Any,
        y: np.ndarray,
        sample_weight: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """Return the log partial likelihood of these rows at the fitted coefficients."""
        rows = read_scoring_rows(self._get_state(), X, y, sample_weight, strata, offset)
        job = Job()
        if rows.outcome.has_any_competing_event:
            weights = read_weights(sample_weight, len(rows.eta), self.weight_type)
            rows = add_censoring_groups(self._get_state(), X, rows, weights, job)
        outcome = build_cox_outcome(rows.outcome, rows.strata, None, self.ties, job)
        log_likelihood = core.compute_cox_log_likelihood(outcome, rows.weights, rows.eta, job)
        if np.isnan(log_likelihood):
            raise ValueError(
                f"The linear predictor ranges from {rows.eta.min():.3g} to {rows.eta.max():.3g}, "
                "which overflows the partial likelihood. Check X for outliers."
            )
        return log_likelihood

    def predict_survival_along(
        self,
        X: Any,
        start: ArrayLike,
        stop: ArrayLike,
        groups: ArrayLike,
        times: ArrayLike,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        extrapolate: str | None = None,
    ) -> np.ndarray:
        """Return one survival curve for each subject, along its time-varying covariates.

        A subject is at risk during the intervals of its rows. Its last row is carried forward.

        Parameters
        ----------
        X, times, strata, offset, extrapolate
            As for `predict_survival`. 2-D times have one row for each subject.
        start, stop : array-like of shape (n_rows,)
            Each row applies on ``(start, stop]``.
        groups : array-like of shape (n_rows,)
            Each row's subject.

        Returns
        -------
        ndarray of shape (n_subjects, n_times)
            The subjects are in the order of their first rows.
        """
        state = self._get_state()
        rows = read_subjects(
            state, X, strata, offset, extrapolate, start=start, stop=stop, groups=groups
        )
        return compute_trajectory_survival(state, rows, start, stop, groups, times)
