"""The unpenalised refit: its columns and its result."""

from typing import NamedTuple, Protocol

import numpy as np

from .._native import core
from .corrected_variance import CorrectedVariance
from .table_rows import TableRows


class RefitLikelihood(Protocol):
    """Likelihood ratio inference. It refers to the data. The arrays are by refitted column."""

    is_sparse: np.ndarray  # whether there are too few events for Wald's approximation
    skewness: np.ndarray  # of the efficient score
    inverse_information: np.ndarray

    def compute_signed_roots(
        self, contrasts: np.ndarray, std_errors: np.ndarray
    ) -> list[core.SignedRoots]:
        """Each statistic is scaled so that its contrast has this design-based standard error."""

    def compute_likelihood_ratio(self, contrasts: np.ndarray) -> float:
        """Return the unscaled statistic for the hypothesis that the contrasts are all 0."""

    def find_estimable_contrasts(self, indices: np.ndarray) -> np.ndarray:
        """Return a basis of the contrasts of these coefficients that are not aliased."""


class Refit(NamedTuple):
    """The estimates for the refitted model columns, unstandardised."""

    coef: np.ndarray
    covariance: np.ndarray  # as reported
    non_identifiable: list[int]  # the model columns that have no unique finite estimate
    variance: CorrectedVariance
    likelihood: RefitLikelihood


def find_refit_columns(rows: TableRows, effects: np.ndarray) -> np.ndarray:
    """Return the model columns with nonzero `effects`, and every column of a selected spline.

    If all levels of a categorical are selected, its reference column is aliased and is omitted.
    """
    is_selected = effects != 0
    references = rows.term_set.get_reference_columns()
    aliased_references = np.setdiff1d(references[references >= 0], references[~is_selected])
    is_selected[aliased_references] = False
    for spline in rows.splines.values():
        is_selected[spline.term.curve_columns] = True
    return np.flatnonzero(is_selected)
