"""The coefficients of a fitted model, with its terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._data.labels import Label
from .._data.linear_predictor import LinearPredictor
from .._data.terms import TermSet
from .._data.vectors import RowMask, read_finite
from .caching import PickledWithoutCaches
from .sparse_vector import SparseVector


@dataclass(frozen=True, kw_only=True)
class LinearModel(PickledWithoutCaches):
    """An "effect" belongs to a model column. `coef` has the contrasts between the effects."""

    terms: TermSet
    coef: SparseVector
    reference_effects: np.ndarray  # of the reference levels that have a model column
    unseen_coef: np.ndarray  # by categorical term: the contrast of a level not seen in fit
    # By model column. They are 0 for a source column that, respectively, the model or the path
    # doesn't use.
    means: SparseVector
    std_devs: SparseVector
    imputes: bool
    alleles: dict[Label, str]  # the counted allele of each selected variant of a .bed file

    @classmethod
    def from_effects(
        cls,
        terms: TermSet,
        effects: np.ndarray,
        penalty_factors: np.ndarray,
        means: np.ndarray,
        std_devs: SparseVector,
        imputes: bool,
        alleles: dict[Label, str],
    ) -> Self:
        """`penalty_factors` is read only for categorical terms."""
        unseen_coef = [
            term.compute_unseen_coef(effects, means, penalty_factors) for term in terms.categoricals
        ]
        return cls(
            terms=terms,
            coef=SparseVector.from_dense(terms.compute_contrasts(effects)),
            reference_effects=effects[terms.coef_count :].copy(),
            unseen_coef=np.array(unseen_coef),
            means=SparseVector.from_dense(means),
            std_devs=std_devs,
            imputes=imputes,
            alleles=alleles,
        )

    def replace_effects(
        self, columns: np.ndarray | int, values: ArrayLike, penalty_factors: np.ndarray
    ) -> Self:
        """Return the model whose only nonzero effects are `values`, at these model columns."""
        effects = np.zeros(self.terms.column_count)
        effects[columns] = values
        return self.from_effects(
            self.terms.unpack_labels(),
            effects,
            penalty_factors,
            self.means.to_dense(),
            self.std_devs,
            self.imputes,
            self.alleles,
        )

    @cached_property
    def predictor(self) -> LinearPredictor:
        return LinearPredictor(
            self.terms,
            self.coef.to_dense(),
            self.unseen_coef,
            self.means.to_dense(),
            self.std_devs.to_dense(),
            self.imputes,
            self.alleles,
        )

    def compute_eta(
        self, X: Any, offset: ArrayLike | None = None, row_mask: RowMask = None
    ) -> np.ndarray:
        """Return X @ coef + offset, with no centring and no intercept."""
        eta = self.predictor.evaluate(X, row_mask)
        if offset is None:
            return eta
        return eta + read_finite(offset, "offset", len(eta), row_mask)

    def compute_effects(self) -> np.ndarray:
        return self.terms.compute_effects(self.coef.to_dense(), self.reference_effects)

    def compute_importances(self) -> np.ndarray:
        """Return each source column's largest absolute effect per standard deviation."""
        importances = np.zeros(self.terms.source_count)
        magnitudes = np.abs(self.compute_effects()) * self.std_devs.to_dense()
        np.maximum.at(importances, self.terms.get_sources(), magnitudes)
        return importances
