"""The public attributes and methods that the Cox and Buckley-James estimators share."""

import copy
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from .._data.dataset import Dataset
from .._data.labels import Label
from .._data.parameters import RandomState, Rule, read_alphas
from .._data.penalties import ColumnPenalties, FeatureGroups, read_penalties
from .._data.terms import TermSet
from .._data.terms.build import SplinesParameter
from .._native import Job, core
from . import prediction, scoring
from .base import SurvivalEstimator
from .curves import CurveModel
from .fitted_state import FitDetails, FittedAttribute, FittedState
from .fitting import FitInput
from .parameters import check_parameters
from .row_arguments import RowArguments
from .sparse_vector import SparseVector
from .survival_function import build_survival_functions
lazy from .._reporting import model_tables
lazy from .._reporting.plots import model_plots
lazy from .._reporting.report import Report, build_report


class LinearEstimator(SurvivalEstimator):
    """A penalised linear model of a censored outcome. A family implements the abstract methods."""

    _parameter_rules: ClassVar[Mapping[str, Rule]]
    _penalty_parameters: ClassVar[tuple[str, ...]]  # they are all 0 in an unpenalised fit
    _curves_type: ClassVar[type[CurveModel]]
    _max_selected = 0  # if positive, the first model with at least this many blocks is selected
    _state_: FittedState[Any]

    alpha: ArrayLike | None
    criterion: str
    cv: Any
    random_state: RandomState
    penalty_factor: Any
    feature_groups: FeatureGroups
    splines: SplinesParameter
    missing: str
    weight_type: str | None
    standardize: bool
    tol: float
    max_iter: int
    n_jobs: int | None
    progress: bool

    alpha_ = FittedAttribute[float]("path.alpha")
    alphas_ = FittedAttribute[np.ndarray]("path.alphas")
    coef_path_ = FittedAttribute[sparse.csr_array]("path.coef")
    criterion_path_ = FittedAttribute[np.ndarray]("path.criterion")
    criterion_std_error_ = FittedAttribute[np.ndarray]("path.criterion_std_error")
    converged_ = FittedAttribute[bool]("path.converged")
    n_iter_ = FittedAttribute[int]("path.iteration_count")
    n_rows_ = FittedAttribute[int | None]("training.row_count")
    n_events_ = FittedAttribute[int | None]("training.event_count")
    strata_ = FittedAttribute[list[Label] | None]("curves.strata")
    _solver_statistics_ = FittedAttribute[dict[str, float]](
        "training.solver_statistics", is_optional=True
    )

    @abstractmethod
    def _build_fit_input(self, data: Dataset, job: Job) -> FitInput:
        """Check that `data` suits this family, and convert it to the core's input."""

    @abstractmethod
    def _solve(
        self, design: core.Design, inputs: list[Any], penalties: ColumnPenalties, job: Job
    ) -> Sequence[core.FitResult]:
        """Fit all the native `inputs` in one call."""

    @abstractmethod
    def _check_result(self, fit_input: Any, result: Any, job: Job) -> None:
        """Raise if `result` is unusable, and warn if it is unreliable."""

    @abstractmethod
    def _build_curves(self, fit_input: Any, result: Any, center_eta: float) -> CurveModel:
        """`center_eta` is X @ coef_ at the column means, to which the core's results refer."""

    @abstractmethod
    def _build_details(self, fit_input: Any, result: Any) -> FitDetails: ...

    def _get_solver_statistics(self, result: Any) -> dict[str, float]:
        return {}

    def _has_selection_penalty(self) -> bool:
        """Whether the fitted penalty could have set a coefficient to 0."""
        return self.alpha_ > 0

    @property
    def _linear_estimator(self) -> Self:
        return self

    def _check_parameters(self, will_fit: bool = True) -> None:
        check_parameters(self, will_fit)

    def _tunes_alpha(self) -> bool:
        alphas = read_alphas(self.alpha)
        return alphas is None or len(alphas) > 1

    def _read_penalties(self, terms: TermSet) -> ColumnPenalties:
        strengths = [getattr(self, name) for name in self._penalty_parameters]
        is_penalised = any(strength is None or np.asarray(strength).any() for strength in strengths)
        bounds = getattr(self, "bounds", None)
        return read_penalties(terms, self.penalty_factor, bounds, self.feature_groups, is_penalised)

    def _limit_model_size(self, max_selected: int) -> None:
        """Replace tuning with the selection of the first model with `max_selected` blocks."""
        self._max_selected = max_selected
        self.alpha = None
        self.criterion = "bic"  # so that no folds are made

    def _copy_estimator(self) -> Self:
        """Generators and splitters are the only parameters that a fit mutates."""
        if isinstance(self.cv, Iterator):
            self.cv = list(self.cv)  # the first copy would exhaust an iterator of splits
        estimator = super()._copy_estimator()
        estimator.random_state = copy.deepcopy(self.random_state)
        if hasattr(self.cv, "split"):
            estimator.cv = copy.deepcopy(self.cv)
        return estimator

    def _build_fit_inputs(self, data: Dataset, job: Job) -> list[FitInput]:
        return [self._build_fit_input(data, job)]

    def _get_fitted_estimators(self) -> list[LinearEstimator]:
        self._get_state()
        return [self]

    def _set_fitted_estimators(self, estimators: list[LinearEstimator]) -> None:
        [estimator] = estimators
        self._state_ = estimator._state_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state_")

    def _get_state(self) -> FittedState[Any]:
        if not hasattr(self, "_state_"):
            self._raise_not_fitted()
        return self._state_

    @property
    def coef_(self) -> np.ndarray:
        """The coefficients, in the units of X. Those of unselected variables are exactly 0."""
        return self._get_state().linear.coef.to_dense()

    @coef_.setter
    def coef_(self, coef: ArrayLike) -> None:
        sparse_coef = SparseVector.from_dense(np.asarray(coef, float))
        self._state_ = self._get_state().replace_fields("linear", coef=sparse_coef)

    @property
    def coef_names_(self) -> np.ndarray:
        """The name of each coefficient, such as ``age`` or ``stage=II``."""
        return self._get_state().linear.terms.get_names()

    @property
    def used_features_(self) -> list[Label]:
        """The names of the columns of X that prediction needs."""
        return list(self._get_state().linear.predictor.schema.get_labels())

    @property
    def feature_importances_(self) -> np.ndarray:
        """For each column of X, its largest absolute effect per standard deviation."""
        return self._get_state().linear.compute_importances()

    @property
    def n_features_in_(self) -> int:
        """The number of columns of X, before categoricals are expanded."""
        return self._get_state().linear.terms.source_count

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The column names of X, if it was a frame whose names are all strings."""
        terms = self._get_state().linear.terms
        labels = None if terms.labels is None else terms.get_labels()
        if labels is None or not all(isinstance(label, str) for label in labels):
            raise AttributeError("feature_names_in_ needs a fit on a frame with named columns.")
        return np.array(labels, dtype=object)

    def predict_risk(self, X: Any, offset: ArrayLike | None = None) -> np.ndarray:
        """Return a risk score for each row of X: a higher score means an earlier event.

        Parameters
        ----------
        X : matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched to the training columns by name.
        offset : array-like of shape (n_rows,), optional
            Cox only. Required if the model was fitted with an offset.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return prediction.compute_risk_scores(self._get_state(), X, offset)

    def score(
        self,
        X: Any,
        y: np.ndarray,
        sample_weight: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """Return Harrell's concordance index, over the comparable pairs of rows.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. The weight of a pair is the product of its rows' weights.
        strata, offset : array-like of shape (n_rows,), optional
            Each is required if the model was fitted with it. Pairs are formed within strata.

        Returns
        -------
        float
            1 for a perfect ranking, and 0.5 for a random one.
        """
        state = self._get_state()
        rows = scoring.read_scoring_rows(state, X, y, sample_weight, strata, offset)
        return scoring.compute_concordance(state, rows)

    def predict_survival(
        self,
        X: Any,
        times: ArrayLike,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        extrapolate: str | None = None,
        given: ArrayLike | None = None,
    ) -> np.ndarray:
        """Return the probability of surviving past each time, rows by times.

        Parameters
        ----------
        X : matrix or frame of shape (n_rows, n_features), dict, series or list of dicts
            Named columns are matched to the training columns, and only `used_features_` are
            required. A dict or a series is one row.
        times : array-like of shape (n_times,) or (n_rows, n_times)
            In the units of ``y``, in any order. If 2-D, each row has its own times.
        strata, offset : array-like of shape (n_rows,), optional
            Cox only. Each is required if the model was fitted with it.
        extrapolate : {"hazard", "level"}, optional
            How a curve continues after the end of follow-up: with the tail hazard, or at a
            constant survival probability. By default a later time is an error.
        given : float or array-like of shape (n_rows,), optional
            A landmark time that the row has survived: the result is P(T > time | T > given).

        Returns
        -------
        ndarray of shape (n_rows, n_times)
        """
        hazards = self.predict_cumulative_hazard(X, times, strata, offset, extrapolate, given)
        return np.exp(np.negative(hazards, out=hazards), out=hazards)

    def predict_cumulative_hazard(
        self,
        X: Any,
        times: ArrayLike,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        extrapolate: str | None = None,
        given: ArrayLike | None = None,
    ) -> np.ndarray:
        """Return minus the logarithm of `predict_survival`, which has the same arguments."""
        state = self._get_state()
        subjects = prediction.read_subjects(
            state, X, strata, offset, extrapolate, times=times, given=given
        )
        return prediction.compute_cumulative_hazards(state, subjects, times, given)

    def predict_quantile(
        self,
        X: Any,
        q: ArrayLike,
        given: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        extrapolate: str | None = None,
    ) -> np.ndarray:
        """Return the `q` quantile of the event time, or infinity if the curve never reaches it.

        Parameters
        ----------
        q : float or array-like of shape (n_quantiles,)
            The probability of an event by the returned time, between 0 and 1.
        X, given, strata, offset, extrapolate
            As for `predict_survival`, but a quantile after follow-up is not an error. The result
            is measured from the time origin, not from `given`.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_quantiles)
        """
        state = self._get_state()
        subjects = prediction.read_subjects(state, X, strata, offset, extrapolate, given=given)
        return prediction.compute_quantiles(state, subjects, q, given)

    def predict_median(
        self,
        X: Any,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        extrapolate: str | None = None,
        given: ArrayLike | None = None,
    ) -> np.ndarray:
        """Return the median event time: `predict_quantile` with ``q=0.5``."""
        return self.predict_quantile(X, 0.5, given, strata, offset, extrapolate)

    def predict_restricted_mean(
        self,
        X: Any,
        horizon: ArrayLike,
        given: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        extrapolate: str | None = None,
    ) -> np.ndarray:
        """Return the restricted mean survival time, E[min(T, horizon)].

        Parameters
        ----------
        horizon : float or array-like of shape (n_rows,)
            In the units of ``y``.
        X, given, strata, offset, extrapolate
            As for `predict_survival`. The result is measured from the time origin: subtract
            `given` for the mean residual time.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        state = self._get_state()
        subjects = prediction.read_subjects(
            state, X, strata, offset, extrapolate, horizon=horizon, given=given
        )
        return prediction.compute_restricted_means(state, subjects, horizon, given)

    def predict_survival_function(
        self,
        X: Any,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        extrapolate: str | None = None,
    ) -> np.ndarray:
        """Return one callable for each row, as scikit-survival's scorers expect.

        Parameters
        ----------
        X, strata, offset, extrapolate
            As for `predict_survival`.

        Returns
        -------
        ndarray of shape (n_rows,)
            Step functions of time. Their attributes ``x`` and ``y`` hold the steps.
        """
        state = self._get_state()
        subjects = prediction.read_subjects(state, X, strata, offset, extrapolate)
        return build_survival_functions(state, subjects)

    def summary(self) -> pd.DataFrame:
        """Return the selected variables: ``coef``, and ``hazard_ratio`` or ``time_ratio``.

        Returns
        -------
        pandas.DataFrame
            Indexed by name, in the order of the columns of X. A spline has one row, whose
            ``contrast`` names the two values that it compares. The unselected levels of a
            categorical are pooled: they have one row, such as ``stage=pooled(II, III)``, or else
            include the reference, as ``contrast`` states. If the model imputes, ``filled`` counts
            the imputed training values.
        """
        return model_tables.build_summary_table(self._get_state())

    def inference(
        self,
        X: Any,
        y: np.ndarray,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        level: float = 0.95,
        held_out: bool = False,
    ) -> pd.DataFrame:
        """Refit the selected variables without a penalty, with confidence intervals and p-values.

        These are conditional on selection, except for forced-in variables. The row of a forced-in
        variable is also adjusted for the unselected columns of X that predict it.

        Parameters
        ----------
        X, y, sample_weight, groups, strata, offset
            As for `fit`, and required if the model was fitted with them. Standard errors are
            clustered by `groups`.
        level : float, default=0.95
            The confidence level of the intervals.
        held_out : bool, default=False
            True states that `fit` saw none of these rows, so nothing is adjusted for selection.

        Returns
        -------
        pandas.DataFrame
            ``coef``, ``std_error``, ``lower``, ``upper`` and ``p_value``, and the ratio of
            `summary` with ``ratio_lower`` and ``ratio_upper``; indexed by name.
        """
        arguments = RowArguments(sample_weight, groups, strata, offset)
        return model_tables.run_inference(self, X, y, arguments, level, held_out)

    def report(
        self,
        X: Any,
        y: np.ndarray,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        level: float = 0.95,
        held_out: bool = False,
    ) -> Report:
        """Return the refit of `inference`, with joint tests, residuals and assumption checks.

        It has the arguments of `inference`.

        Returns
        -------
        Report
            It prints as a formatted page.
        """
        arguments = RowArguments(sample_weight, groups, strata, offset)
        return build_report(self, X, y, arguments, level, held_out)

    def plot_path(self, ax: Axes | None = None) -> Axes:
        """Plot each effect per standard deviation against alpha, and label ten of them."""
        return model_plots.plot_path(self, ax)

    def plot_tuning(self, ax: Axes | None = None) -> Axes:
        """Plot the criterion and the model size against alpha, and mark the selected alpha."""
        return model_plots.plot_tuning(self, ax)

    def plot_coefficients(self, ax: Axes | None = None) -> Axes:
        """Plot the 30 largest effects per standard deviation, as bars."""
        return model_plots.plot_coefficients(self, ax)

    def plot_survival(
        self,
        X: Any,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Plot the survival curve of each row of X, or of 200 rows evenly spaced by risk."""
        return model_plots.plot_survival(self, X, strata, offset, ax)
