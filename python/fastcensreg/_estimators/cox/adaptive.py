"""The two-stage adaptive elastic net for the Cox model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._data.parameters import RandomState, Rule, allow_any, allow_none_or, allow_number
from ..._data.penalties import FeatureGroups
from ..._data.terms import TermSet
from ..._data.terms.build import SplinesParameter
from ..._native import Job, core
from ..fitted_state import FittedAttribute
from ..sparse_vector import SparseVector
from .base import COX_RULES, CoxDetails, CoxEstimator

_INFINITY = Rule(lambda value: np.isscalar(value) and value == np.inf, "infinity")


@dataclass(frozen=True, kw_only=True)
class AdaptiveDetails(CoxDetails):
    initial_coef: SparseVector
    adaptive_weights: SparseVector
    initial_alpha: float
    ridge: float
    gamma: float


class CoxAdaptiveElasticNet(CoxEstimator):
    """Cox regression with the adaptive elastic net: a sparse model with little shrinkage.

    With n the sum of the row weights, both stages minimise::

        -loglik / n + l1 * sum(w * |b|) + ridge * sum(b**2)

    Stage one has ``l1 = initial_alpha`` and ``w = 1``. Stage two has ``l1 = alpha`` and
    ``w = |stage one's b| ** -gamma``. Cross-validation repeats stage one inside each fold.

    Parameters
    ----------
    alpha : float, sequence of floats or None
        Stage two's L1 strength. Every value of a sequence is solved, and `criterion` selects one.
        None is an automatic grid, with early stopping.
    initial_alpha : float or None
        Stage one's L1 strength. Infinity means marginal screening: a ridge fit of the 12 columns
        with the largest marginal scores. None tunes it, and on wide data also tries screening.
    ridge : float or None
        The L2 strength of both stages. None tunes it in stage one; 0 is the adaptive lasso.
    gamma : float or None
        The exponent of the adaptive weights. 0 is the plain elastic net. With None, `criterion`
        selects 0.25 or 2, except on tall data, where it is 2.
    relax : bool or "auto"
        True refits the selected variables without the L1 penalty. With "auto", `criterion` decides
        whenever alpha is tuned.
    n_alphas : int
        The length of stage two's automatic grid.
    alpha_min_ratio : float or None
        That grid's last alpha over its first.
    criterion : {"cv", "cv_1se", "concordance", "bic", "ebic"}
        The model-selection criterion. Stage one uses the less conservative "cv" or "bic".
    cv, random_state, penalty_factor, feature_groups, splines, missing, weight_type
        As for `CoxElasticNet`.
    standardize, ties, bounds, tol, max_iter, n_jobs, progress
        As for `CoxElasticNet`.

    Attributes
    ----------
    initial_coef_ : ndarray
        Stage one's coefficients, in the units of X.
    adaptive_weights_ : ndarray
        Stage two's weights, which are infinite for a column that stage one did not select.
    initial_alpha_, ridge_, gamma_ : float
        Stage one's L1 strength, the L2 strength of both stages, and the weights' exponent.
    coef_, alpha_, alphas_, coef_path_, criterion_path_, criterion_std_error_, relax_, n_iter_
        As for `CoxElasticNet`, of stage two.
    kkt_error_, converged_
        As for `CoxElasticNet`, over both stages.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(500, 20, coef=[1, 0, 0, -1])
    >>> fcr.CoxAdaptiveElasticNet().fit(X, y).used_features_
    ['x0', 'x3']
    """

    _parameter_rules = COX_RULES | frozendict(
        initial_alpha=allow_none_or(allow_any(allow_number(0), _INFINITY)),
        ridge=allow_none_or(allow_number(0)),
        gamma=allow_none_or(allow_number(0, 10)),
    )
    _penalty_parameters = ("alpha", "initial_alpha", "ridge")

    initial_coef_ = FittedAttribute[np.ndarray]("details.initial_coef")
    adaptive_weights_ = FittedAttribute[np.ndarray]("details.adaptive_weights")
    initial_alpha_ = FittedAttribute[float]("details.initial_alpha")
    ridge_ = FittedAttribute[float]("details.ridge")
    gamma_ = FittedAttribute[float]("details.gamma")

    def __init__(
        self,
        *,
        alpha: ArrayLike | None = None,
        initial_alpha: float | None = None,
        ridge: float | None = None,
        gamma: float | None = None,
        relax: bool | str = "auto",
        n_alphas: int = 30,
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
        self.initial_alpha = initial_alpha
        self.ridge = ridge
        self.gamma = gamma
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

    def _tunes_other_parameters(self) -> bool:
        return None in (self.initial_alpha, self.ridge, self.gamma)

    def _has_selection_penalty(self) -> bool:
        return self.alpha_ > 0 or (self.initial_alpha_ > 0 and self.gamma_ > 0)

    def _fit_native(
        self,
        design: core.Design,
        inputs: list[core.CoxFitInput],
        tuning: core.TuningOptions,
        job: Job,
    ) -> list[core.AdaptiveResult]:
        options = core.AdaptiveOptions(
            tuning=tuning, initial_alpha=self.initial_alpha, ridge=self.ridge, gamma=self.gamma
        )
        return core.fit_cox_adaptive_elastic_net(design, inputs, options, job)

    def _build_cox_details(self, result: core.AdaptiveResult, terms: TermSet) -> AdaptiveDetails:
        weights = result.adaptive_weights[: terms.coef_count]
        return AdaptiveDetails(
            kkt_error=result.max_kkt_error,
            is_relaxed=result.is_relaxed,
            initial_coef=SparseVector.from_dense(terms.compute_contrasts(result.initial_effects)),
            adaptive_weights=SparseVector.from_dense(weights, fill_value=np.inf),
            initial_alpha=result.initial_alpha,
            ridge=result.ridge,
            gamma=result.gamma,
        )
