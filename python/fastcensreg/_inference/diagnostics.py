"""The diagnostics of a refit: residuals, and a score test of the model's assumption."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._estimators.fitted_state import FittedState
from .._native import core
from .corrected_variance import CorrectedVariance
from .wald import ChiSquareTest, build_unit_contrasts

# An efficient information counts as 0 below this fraction of the largest information.
_RANK_TOLERANCE = 1e-10


class AssumptionTest:
    """A score test of one added parameter per refitted column, which is 0 under `assumption`.

    The arrays of `test` cover the model's own (nuisance) parameters and then the `column_count`
    added ones. With U the score and I the information, the test uses the efficient score
    U₂ - I₂₁ I₁₁⁻¹ U₁, which accounts for the estimation of the former. `df` is the design's.
    """

    def __init__(
        self, assumption: str, column_count: int, test: core.ScoreTest, df: float = np.inf
    ) -> None:
        information = test.information
        nuisance = slice(len(information) - column_count)
        added = slice(nuisance.stop, None)
        slopes = np.linalg.lstsq(information[nuisance, nuisance], information[nuisance, added])[0]
        projection = np.vstack([-slopes, np.eye(column_count)])
        # An added parameter is aliased if, for example, its column varies at one event time only.
        efficient_information = np.vecdot(projection, information @ projection, axis=0)
        projection *= efficient_information > _RANK_TOLERANCE * information.diagonal().max(
            initial=0
        )
        self.assumption = assumption
        self._score = test.score @ projection

        model_variance = projection.T @ test.variance @ projection
        variance = model_variance
        if test.unit_scores.size:
            unit_scores = test.unit_scores @ projection
            variance = unit_scores.T @ unit_scores
        elif test.within_cluster_covariance.size:
            cluster_term = projection.T @ test.within_cluster_covariance @ projection
            variance = model_variance + _clip_negative_eigenvalues(cluster_term)
        self._variance = CorrectedVariance(variance, df, model_covariance=model_variance)

    def run_score_test(self, indices: np.ndarray) -> ChiSquareTest:
        """Test the refitted columns at `indices` jointly."""
        contrasts = build_unit_contrasts(indices, len(self._score))
        return self._variance.run_joint_test(self._score, contrasts)


def _clip_negative_eigenvalues(matrix: np.ndarray) -> np.ndarray:
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    return (eigenvectors * eigenvalues.clip(0)) @ eigenvectors.T


class Diagnostics(NamedTuple):
    """What a report needs from an estimator, besides the `Refit`."""

    state: FittedState  # with the refitted coefficients and curves
    residuals: dict[str, np.ndarray]  # by kind
    assumption_test: AssumptionTest
    # (values of the refitted columns, subjects, times, cumulative hazards) -> standard errors
    compute_hazard_errors: Callable[..., np.ndarray]
    # A cumulative hazard outside this range has a one-sided band, from the nearer end's limit.
    hazard_range: tuple[float, float] = (0, np.inf)
