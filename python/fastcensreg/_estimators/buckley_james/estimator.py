"""The Buckley-James broken adaptive ridge estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from ..._data.dataset import Dataset
from ..._data.folds import has_enough_events
from ..._data.parameters import (
    BOOLEAN,
    RandomState,
    allow_integer,
    allow_none_or,
    allow_number,
    allow_options,
    read_alphas,
)
from ..._data.penalties import ColumnPenalties, FeatureGroups
from ..._data.response import Response, read_response, winsorize_response
from ..._data.terms.build import SplinesParameter
from ..._native import Job, core
from ..fit_warnings import warn_non_identifiable
from ..fitted_state import FitDetails, FittedAttribute
from ..fitting import FitInput
from ..linear_estimator import LinearEstimator
from ..parameters import COMMON_RULES
from ..tuning import CRITERIA, CROSS_VALIDATED_CRITERIA, build_native_folds, get_native_criterion
from .curves import ResidualDistribution
from .rounding_check import check_rounding_direction

_ALGORITHMS = frozendict(cd=core.BarAlgorithm.COORDINATE, reweighted=core.BarAlgorithm.REWEIGHTED)


@dataclass(frozen=True)
class BarFitInput(FitInput[core.BarFitInput]):
    response: Response


@dataclass(frozen=True, kw_only=True)
class BarDetails(FitDetails):
    criterion: str
    ridge: float
    rounding: str | None
    tail_mass: float
    imputed_response: np.ndarray | None = None  # not saved


class BuckleyJamesBAR(LinearEstimator):
    """Sparse linear regression of a censored response, with an unspecified error distribution.

    The model is ``log T = intercept + X @ coef + error``, under any combination of right, left,
    double and interval censoring. The fit is a fixed point of two steps. Buckley-James imputation
    replaces each censored response with its conditional mean. Broken adaptive ridge (BAR) is the
    limit of::

        b <- argmin  mean((imputed - X @ b) ** 2) + alpha * sum(b**2 / previous_b**2)

    Parameters
    ----------
    alpha : float, sequence of floats or None
        The regularisation strength, in squared units of the (log) response; 0 is unpenalised.
        Every value of a sequence is solved, and `criterion` selects one. None is an automatic
        grid, with early stopping.
    solver : {"cd", "reweighted"}
        ``"cd"`` is coordinate descent to each coefficient's fixed point, along a path of alphas.
        ``"reweighted"`` runs the iteration above from a ridge fit, and is slower.
    initial_ridge : float
        The ridge penalty from which ``"reweighted"`` starts, on the scale of the sum of squares.
    ridge : float
        Adds ``ridge * sum(b**2)`` to every step. With ``"reweighted"``, about 0.05 selects highly
        correlated columns together (the grouping effect).
    log_time : bool
        Model the logarithm of the response. False models the response itself.
    rounding : {"auto", "up", "down", "nearest"} or None
        How exact times were rounded to a grid, so that each is treated as interval-censored.
        "auto" does that if the grid is coarse enough to matter, and raises an error if the
        coefficients depend on a direction that the times don't determine. None never does.
    n_alphas : int or None
        The maximum length of the automatic grid. With None, each alpha is 0.75 of the previous one.
    alpha_min_ratio : float or None
        The automatic grid's last alpha over its first, unless the path stops early.
    criterion : {"auto", "ebic", "bic", "cv", "cv_1se", "concordance"}
        The model-selection criterion. ``"auto"`` is ``"ebic"``, plus any group or moderate
        effects that are jointly significant. Without strong effects it may select by
        cross-validation, which also tries an added ridge penalty.
    cv : int, splitter or list of splits
        With a number, the folds are stratified by event and never split one of the `groups`.
    random_state : int, generator or None
        Seeds the fold assignment.
    penalty_factor : sequence, dict by column name or None
        Multiplies the penalties, column by column. 0 leaves a column unpenalised.
    feature_groups, splines, missing, weight_type
        As for `CoxElasticNet`.
    standardize : bool
        Apply `initial_ridge` and `ridge` as if the columns had unit variance. The BAR penalty
        itself is scale-invariant.
    tol : float
        The precision of the fixed point, in standard errors.
    max_iter : int
        The maximum number of Buckley-James iterations for one fixed point.
    n_jobs, progress
        As for `CoxElasticNet`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_columns,)
        In the units of X, with exact zeros.
    intercept_ : float
        The value at which the estimated residual distribution has mean 0.
    imputed_response_ : ndarray of shape (n_rows,)
        The training response with censored values imputed, on the log scale if `log_time`.
        It is not stored in saved files.
    tail_mass_ : float
        The probability that the residual distribution has beyond all observed bounds. A parametric
        tail models it, so if it is large, `intercept_` and `predict` depend on that assumption.
    rounding_ : str or None
        The rounding that was assumed for the times.
    alpha_ : float
        The selected alpha.
    criterion_, ridge_ : str, float
        The criterion and the ridge penalty of the selected model.
    alphas_ : ndarray
        The grid, in descending order.
    coef_path_ : scipy.sparse.csr_array of shape (n_alphas, n_columns)
        On the automatic grid, the unselected rows are solved to a looser tolerance than `tol`.
    criterion_path_, criterion_std_error_ : ndarray
        The criterion at each alpha, and its standard error under cross-validation (otherwise NaN).
        Under "cv_1se", that is the standard error of the difference from the lowest value.
    converged_ : bool
        Whether `coef_` is a fixed point of both steps.
    n_iter_ : int
        The total number of imputations along the path.
    n_rows_, n_events_ : int
        As for `CoxElasticNet`. Every row that is not right-censored counts as an event.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_aft(500, 20, coef=[1, 0, 0, -1], kind="interval")
    >>> fcr.BuckleyJamesBAR().fit(X, y).used_features_
    ['x0', 'x3']
    """

    _parameter_rules = COMMON_RULES | frozendict(
        criterion=allow_options("auto", *CRITERIA),
        solver=allow_options(*_ALGORITHMS),
        initial_ridge=allow_number(0, strict=True),
        ridge=allow_number(0),
        log_time=BOOLEAN,
        rounding=allow_none_or(allow_options("auto", "up", "down", "nearest")),
        n_alphas=allow_none_or(allow_integer(1)),
    )
    _penalty_parameters = ("alpha", "ridge")
    _curves_type = ResidualDistribution

    intercept_ = FittedAttribute[float]("curves.intercept")
    criterion_ = FittedAttribute[str]("details.criterion")
    ridge_ = FittedAttribute[float]("details.ridge")
    rounding_ = FittedAttribute[str | None]("details.rounding")
    tail_mass_ = FittedAttribute[float]("details.tail_mass")
    imputed_response_ = FittedAttribute[np.ndarray]("details.imputed_response", is_optional=True)

    def __init__(
        self,
        *,
        alpha: ArrayLike | None = None,
        solver: str = "cd",
        initial_ridge: float = 1.0,
        ridge: float = 0.0,
        log_time: bool = True,
        rounding: str | None = "auto",
        n_alphas: int | None = None,
        alpha_min_ratio: float | None = None,
        criterion: str = "auto",
        cv: Any = 5,
        random_state: RandomState = 0,
        penalty_factor: Any = None,
        feature_groups: FeatureGroups = None,
        splines: SplinesParameter = None,
        missing: str = "error",
        weight_type: str | None = None,
        standardize: bool = True,
        tol: float = 1e-3,
        max_iter: int = 500,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.alpha = alpha
        self.solver = solver
        self.initial_ridge = initial_ridge
        self.ridge = ridge
        self.log_time = log_time
        self.rounding = rounding
        self.n_alphas = n_alphas
        self.alpha_min_ratio = alpha_min_ratio
        self.criterion = criterion
        self.cv = cv
        self.random_state = random_state
        self.penalty_factor = penalty_factor
        self.feature_groups = feature_groups
        self.splines = splines
        self.missing = missing
        self.weight_type = weight_type
        self.standardize = standardize
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.progress = progress

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted time, in the units of y.

        This is ``intercept_ + X @ coef_``, or its exponential for a model of log time.
        """
        state = self._get_state()
        return state.curves.convert_to_time(state.linear.compute_eta(X) + state.curves.intercept)

    def _read_response(
        self, data: Dataset, log_time: bool, rounding: str | None, job: Job
    ) -> Response:
        response = read_response(data, log_time, rounding)
        is_penalised = self.alpha is None or np.any(self.alpha)
        if self.criterion == "auto" and is_penalised:
            return winsorize_response(response, job)
        return response

    def _build_fit_input(self, data: Dataset, job: Job) -> BarFitInput:
        response = self._read_response(data, self.log_time, self.rounding, job)
        if is_tuned := self._tunes_alpha():
            data.weights.check_unambiguous("variable selection")
        uses_cross_validation = self.criterion in CROSS_VALIDATED_CRITERIA or (
            self.criterion == "auto" and has_enough_events(self.cv, response.data)
        )
        folds = build_native_folds(self, response.data, is_tuned, uses_cross_validation)
        native = core.BarFitInput(lower=response.lower, upper=response.upper, folds=folds)
        return BarFitInput(self, data, native, response)

    def _solve(
        self,
        design: core.Design,
        inputs: list[core.BarFitInput],
        penalties: ColumnPenalties,
        job: Job,
    ) -> list[core.BarResult]:
        options = core.BarOptions(
            algorithm=_ALGORITHMS[self.solver],
            factors=penalties.factors,
            groups=penalties.groups,
            ridge=self.ridge,
            initial_ridge=self.initial_ridge,
            standardize=self.standardize,
            tolerance=self.tol,
            max_steps=self.max_iter,
            criterion=get_native_criterion(self),
            max_selected=self._max_selected,
            alphas=read_alphas(self.alpha),
            alpha_count=self.n_alphas,
            alpha_min_ratio=self.alpha_min_ratio,
        )
        return core.fit_bar(design, inputs, options, job)

    def _check_result(self, fit_input: BarFitInput, result: core.BarResult, job: Job) -> None:
        alphas = result.alphas
        requested_alphas = read_alphas(self.alpha)
        row_count = np.count_nonzero(fit_input.data.weights.values)
        problem = f"has more variables than the {row_count:,} rows can identify"
        if not len(alphas):
            raise ValueError(
                f"The model {problem}. Use a larger alpha, or leave fewer columns unpenalised."
            )
        if requested_alphas is not None and len(alphas) < len(requested_alphas):
            job.warn(
                f"The path ends at alpha={alphas[-1]:.3g}: below it, the model {problem}.",
                ConvergenceWarning,
            )
        if not result.converged:
            job.warn(
                "The Buckley-James iteration found no fixed point at "
                f"alpha={alphas[result.selection.best_index]:.3g} within "
                f"max_iter={self.max_iter} steps. Raise max_iter, or use a larger alpha.",
                ConvergenceWarning,
            )
        check_rounding_direction(fit_input.response, result, job)
        warn_non_identifiable(fit_input.data.covariates.terms, result.non_identifiable, job)

    def _build_curves(
        self, fit_input: BarFitInput, result: core.BarResult, center_eta: float
    ) -> ResidualDistribution:
        data = fit_input.data
        return ResidualDistribution.from_native(
            result.residual_distribution, center_eta, data, self.log_time, data.outcome.tolerance
        )

    def _build_details(self, fit_input: BarFitInput, result: core.BarResult) -> BarDetails:
        criterion = self.criterion
        if criterion == "auto":
            criterion = "cv" if result.uses_cross_validation else "ebic"
        return BarDetails(
            criterion=criterion,
            ridge=result.ridge,
            rounding=fit_input.response.rounding,
            tail_mass=result.residual_distribution.tail_mass,
            imputed_response=result.imputed_response,
        )
