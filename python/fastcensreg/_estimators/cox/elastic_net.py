"""The elastic net for the Cox model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._data.parameters import RandomState, allow_any, allow_number, allow_options, allow_sequence
from ..._data.penalties import FeatureGroups
from ..._data.terms import TermSet
from ..._data.terms.build import SplinesParameter
from ..._native import Job, core
from ..fitted_state import FittedAttribute
from ..tuning import CROSS_VALIDATED_CRITERIA
from .base import COX_RULES, CoxDetails, CoxEstimator

_AUTO_L1_RATIOS = (0, 0.05, 0.5, 1)


@dataclass(frozen=True, kw_only=True)
class ElasticNetDetails(CoxDetails):
    l1_ratio: float


class CoxElasticNet(CoxEstimator):
    """Cox regression with the elastic-net penalty.

    With n the sum of the row weights, it minimises::

        -loglik / n + alpha * (l1_ratio * sum(|b|) + (1 - l1_ratio) / 2 * sum(b**2))

    Parameters
    ----------
    alpha : float, sequence of floats or None
        The regularisation strength: glmnet's ``lambda``. Every value of a sequence is solved, and
        `criterion` selects one. None is an automatic grid, with early stopping.
    l1_ratio : float, sequence of floats or "auto"
        1 is the lasso and 0 is ridge. A sequence is tuned together with alpha. "auto" tries four
        values, and selects ridge unless another is better by one standard error.
    relax : bool or "auto"
        True refits the selected variables without the L1 penalty. With "auto", `criterion` decides
        whenever alpha is tuned.
    n_alphas : int
        The length of the automatic grid.
    alpha_min_ratio : float or None
        The automatic grid's last alpha over its first. None is 1e-4, or 1e-2 with more columns
        than events, and is reduced further for `l1_ratio` below 0.5.
    criterion : {"cv", "cv_1se", "concordance", "bic", "ebic"}
        The model-selection criterion.
    cv : int, splitter or list of splits
        With a number, the folds are stratified by event and never split one of the `groups`.
    random_state : int, generator or None
        Seeds the fold assignment.
    penalty_factor : sequence, dict by column name or None
        Multiplies both penalties, column by column, and is not rescaled. 0 leaves a column
        unpenalised. A column that a dict omits has the factor 1.
    feature_groups : dict, "terms" or None
        Columns that are selected together (group lasso): ``{"pathway": [names or positions]}``, or
        "terms" for the levels of each categorical.
    splines : dict, "auto" or None
        Natural cubic splines, as degrees of freedom by column: ``{"age": 4}``. "auto" gives 4 to
        every numeric column with at least 20 distinct values. The linear term is selected alone,
        and the nonlinear basis functions as one group.
    missing : {"error", "impute", "indicator"}
        "impute" replaces a missing number with its column's training mean, and makes a missing
        category a separate level. "indicator" also adds a penalised missing indicator for numbers.
    weight_type : {"frequency", "sampling"} or None
        Whether a weight counts identical rows, or only the ratios of weights matter. With None,
        fractional weights are sampling weights, and integers above 1 are an error wherever the type
        affects the result.
    standardize : bool
        Penalise columns as if they had unit variance, and rare columns more strongly, so that
        they enter no more easily. Coefficients are in the units of X.
    ties : {"efron", "breslow"}
        The approximation of the partial likelihood for tied event times.
    bounds : (lower, upper) or None
        Limits on the coefficients, which must allow 0. Each is None, a number, a sequence or a
        dict by column name.
    tol : float
        The maximum optimality error (relative violation of the KKT conditions) at convergence.
    max_iter : int
        The maximum number of iterations for one alpha.
    n_jobs : int or None
        The number of threads: None is 1, and -1 is all CPUs. Results don't depend on it.
    progress : bool
        Show a progress bar during long fits, on a terminal or in a notebook.

    Attributes
    ----------
    coef_ : ndarray
        The coefficients at `alpha_`, with exact zeros.
    alpha_ : float
        The selected alpha.
    l1_ratio_ : float
        The selected L1 ratio.
    relax_ : bool
        Whether `coef_` and `coef_path_` are refits without the L1 penalty.
    alphas_ : ndarray
        The alphas that were solved, in descending order.
    coef_path_ : scipy.sparse.csr_array
        The coefficients at each of them.
    criterion_path_, criterion_std_error_ : ndarray
        The criterion at each of them, and for cross-validation its standard error. Under
        "cv_1se", that is the standard error of the difference from the lowest value.
    kkt_error_ : float
        The largest optimality error along the path, over all columns.
    converged_ : bool
        Whether the solver converged at every alpha, in every fold.
    n_iter_ : int
        The total number of iterations along the path.
    n_rows_, n_events_ : int
        The numbers of training rows and events. A frequency weight counts as that many rows.
    strata_ : list or None
        The labels of the strata.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(500, 20, coef=[1, 0, 0, -1])
    >>> fcr.CoxElasticNet(alpha=0.1, l1_ratio=1).fit(X, y).used_features_
    ['x0', 'x3']
    """

    _parameter_rules = COX_RULES | frozendict(
        l1_ratio=allow_any(
            allow_number(0, 1), allow_sequence(allow_number(0, 1)), allow_options("auto")
        )
    )
    _penalty_parameters = ("alpha",)

    l1_ratio_ = FittedAttribute[float]("details.l1_ratio")

    def __init__(
        self,
        *,
        alpha: ArrayLike | None = None,
        l1_ratio: ArrayLike = 0.5,
        relax: bool | str = False,
        n_alphas: int = 100,
        alpha_min_ratio: float | None = None,
        criterion: str = "cv",
        cv: Any = 5,
        random_state: RandomState = 0,
        penalty_factor: Any = None,
        feature_groups: FeatureGroups = None,
        splines: SplinesParameter = None,
        missing: str = "error",
        weight_type: str | None = None,
        standardize: bool = True,
        ties: str = "efron",
        bounds: Any = None,
        tol: float = 1e-4,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.relax = relax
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
        self.ties = ties
        self.bounds = bounds
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.progress = progress

    def _check_parameters(self, will_fit: bool = True) -> None:
        super()._check_parameters(will_fit)
        penalises_size = self.alpha is None and self.criterion in ("bic", "ebic")
        if will_fit and penalises_size and 0 in self._get_l1_ratios():
            raise ValueError(
                f"criterion={self.criterion!r} penalises the number of variables, but ridge "
                "(l1_ratio=0) selects all of them. Use criterion='cv'."
            )

    def _get_l1_ratios(self) -> list[float]:
        if not isinstance(self.l1_ratio, str):
            return sorted(set(np.ravel(self.l1_ratio).tolist()))
        if self.criterion in CROSS_VALIDATED_CRITERIA:
            return list(_AUTO_L1_RATIOS)
        return [ratio for ratio in _AUTO_L1_RATIOS if ratio > 0]

    def _tunes_other_parameters(self) -> bool:
        return len(self._get_l1_ratios()) > 1

    def _has_selection_penalty(self) -> bool:
        return self.alpha_ > 0 and self.l1_ratio_ > 0

    def _fit_native(
        self,
        design: core.Design,
        inputs: list[core.CoxFitInput],
        tuning: core.TuningOptions,
        job: Job,
    ) -> list[core.ElasticNetResult]:
        options = core.ElasticNetOptions(
            tuning=tuning,
            l1_ratios=self._get_l1_ratios(),
            prefers_ridge=isinstance(self.l1_ratio, str),
        )
        return core.fit_cox_elastic_net(design, inputs, options, job)

    def _build_cox_details(
        self, result: core.ElasticNetResult, terms: TermSet
    ) -> ElasticNetDetails:
        return ElasticNetDetails(
            kkt_error=result.max_kkt_error, is_relaxed=result.is_relaxed, l1_ratio=result.l1_ratio
        )
