"""A second refit, which adds the confounder scores to the refitted columns of the first."""

from copy import replace
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._data.covariates import Covariates
from .._data.matrix import make_design
from .._data.terms import TermSet
from .._estimators.caching import PickledWithoutCaches
from .._estimators.linear_model import LinearModel
from .._estimators.sparse_vector import SparseVector
from .._native import Job
from .confounders import ConfounderScores
from .corrected_variance import CorrectedVariance
from .diagnostics import Diagnostics
from .intervals import RefitInference
from .table_rows import TableRows
from .wald import ChiSquareTest, Estimates


def build_adjusted_covariates(
    covariates: Covariates, columns: np.ndarray, scores: ConfounderScores, job: Job
) -> Covariates:
    """Return the refitted `columns` and then the `scores`, each as a linear term."""
    score_values = [covariates.get_values(score.columns) @ score.coef for score in scores.scores]
    matrix = np.vstack([covariates.get_values(columns).T, *score_values]).T
    matrix[covariates.weights.values == 0] = 0
    labels = covariates.terms.get_labels(np.array([score.source for score in scores.scores]))
    names = [*covariates.terms.get_names(columns), *(f"confounders of {each}" for each in labels)]
    design = make_design(matrix, covariates.weights.values, job)
    return replace(
        covariates,
        terms=TermSet.arrange(len(names), names, []),
        matrix=matrix,
        design=design,
        center=design.centers,
        scale=design.scales,
        missing_counts=np.zeros(len(names), np.int64),
        alleles=None,
    )


def build_adjusted_model(covariates: Covariates, coef: np.ndarray) -> LinearModel:
    """Return the model of the adjusted `covariates`. It takes the result of `AdjustedColumns`."""
    terms = replace(covariates.terms, labels=None)
    std_devs = SparseVector.from_dense(covariates.scale)
    return LinearModel.from_effects(
        terms, coef, np.empty(0), covariates.center, std_devs, False, {}
    )


@dataclass(frozen=True)
class AdjustedColumns(PickledWithoutCaches):
    """Computes the matrix of `build_adjusted_covariates` for new rows."""

    model: LinearModel  # with the means and the alleles of the confounders too
    columns: np.ndarray
    scores: ConfounderScores
    penalty_factors: np.ndarray

    @classmethod
    def from_covariates(
        cls,
        model: LinearModel,
        covariates: Covariates,
        columns: np.ndarray,
        scores: ConfounderScores,
        penalty_factors: np.ndarray,
    ) -> AdjustedColumns:
        terms = covariates.terms
        is_confounder = terms.get_source_mask(np.concatenate(list(scores.confounders.values())))
        is_confounder &= ~terms.get_source_mask(columns)
        is_added = is_confounder[terms.get_sources()]
        means = np.where(is_added, covariates.center, model.means.to_dense())
        std_devs = np.where(is_added, covariates.scale, model.std_devs.to_dense())
        model = replace(
            model,
            means=SparseVector.from_dense(means),
            std_devs=SparseVector.from_dense(std_devs),
            alleles=model.alleles | covariates.get_alleles(is_confounder),
        )
        return cls(model, columns, scores, penalty_factors)

    @cached_property
    def _column_models(self) -> list[LinearModel]:
        effects: list[tuple[np.ndarray | int, ArrayLike]] = [(j, 1) for j in self.columns]
        effects += [(score.columns, score.coef) for score in self.scores.scores]
        return [self.model.replace_effects(*each, self.penalty_factors) for each in effects]

    def compute_values(self, X: Any) -> np.ndarray:
        # A linear predictor is 0 at the reference levels, so it lacks their effects.
        return np.column_stack(
            [model.compute_eta(X) + model.reference_effects.sum() for model in self._column_models]
        )


class AdjustedDiagnostics(NamedTuple):
    diagnostics: Diagnostics  # its model takes the values of `columns`
    columns: AdjustedColumns


class ConfounderAdjustedInference:
    """Takes the results for the confounded source columns from `adjusted`, and others from `base`.

    The refitted columns of `adjusted` start with those of `base`.
    """

    def __init__(
        self, base: RefitInference, adjusted: RefitInference, is_confounded: np.ndarray
    ) -> None:
        """`is_confounded` covers all model columns."""
        self._base = base
        self._adjusted = adjusted
        self._is_confounded = is_confounded
        self.columns = base.columns
        self.is_adjusted_for_selection = base.is_adjusted_for_selection

        indices = np.flatnonzero(is_confounded[base.columns])
        coef = base.refit.coef.copy()
        coef[indices] = adjusted.refit.coef[indices]
        covariance = _replace_block(base.refit.covariance, adjusted.refit.covariance, indices)
        self.refit = base.refit._replace(coef=coef, covariance=covariance)
        corrected = _replace_block(base.variance.covariance, adjusted.variance.covariance, indices)
        self.variance = CorrectedVariance(corrected, base.variance.df)

    def compute_estimates(self, rows: TableRows, level: float) -> Estimates:
        adjusted = self._adjusted.compute_estimates(rows, level)
        base = self._base.compute_estimates(rows, level)
        return Estimates(*np.where(self._is_confounded[rows.columns], adjusted, base))

    def run_wald_test(self, indices: np.ndarray) -> ChiSquareTest:
        is_confounded = self._is_confounded[self.columns[indices]].any()
        return (self._adjusted if is_confounded else self._base).run_wald_test(indices)


def _replace_block(base: np.ndarray, adjusted: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Between nested efficient estimators, the covariance is that of the smaller model."""
    covariance = base.copy()
    covariance[np.ix_(indices, indices)] = adjusted[np.ix_(indices, indices)]
    return covariance


type Inference = RefitInference | ConfounderAdjustedInference
