"""The term of a categorical column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from ..categories import Categories
from ..labels import Label
from .base import Effect, SpecialTerm, TermPenalty


@dataclass(frozen=True, kw_only=True)
class CategoricalTerm(SpecialTerm):
    """One coefficient for each level after the first: its contrast with that reference level.

    With three or more levels the reference has an indicator column too, so that the penalty treats
    all levels alike. A last level of None is that of missing values.
    """

    levels: list[Label]
    unobserved_levels: list[Label]  # declared by the dtype, but in no training row
    reference_column: int | None = None  # `TermSet.arrange` assigns it

    penalty = TermPenalty(grouping="on_request")
    is_derived = False

    @property
    def coef_count(self) -> int:
        return len(self.levels) - 1

    @property
    def has_reference_column(self) -> bool:
        return len(self.levels) > 2

    @property
    def model_columns(self) -> list[int]:
        if self.reference_column is None:
            return list(self.columns)
        return [*self.columns, self.reference_column]

    def _get_column_codes(self) -> np.ndarray:
        """Return the code of the level that each of `model_columns` indicates."""
        codes = np.arange(1, len(self.levels))
        return np.append(codes, 0) if self.has_reference_column else codes

    def get_names(self, separator: str) -> list[str]:
        levels = (self.levels[code] for code in self._get_column_codes().tolist())
        level_names = ("(missing)" if level is None else level for level in levels)
        return [f"{self.label}{separator}{name}" for name in level_names]

    def compute_columns(self, *sources: Categories) -> np.ndarray:
        [categories] = sources
        return (self._get_column_codes()[:, None] == categories.codes).T

    def compute_sparse_columns(self, categories: Categories, dtype: DTypeLike) -> sparse.csc_array:
        codes = categories.codes
        rows = np.flatnonzero((codes >= 0) & (codes < len(self.levels)))
        shape = len(codes), len(self.levels)
        indicators = sparse.csc_array((np.ones(len(rows), dtype), (rows, codes[rows])), shape)
        return indicators[:, self._get_column_codes()]

    def count_missing(self, categories: Categories) -> int:
        """Return the number of rows that have the level of missing values, if the term has one."""
        if self.levels[-1] is not None:
            return 0
        return int(np.count_nonzero(categories.codes == len(self.levels) - 1))

    def build_effect(self, coef: np.ndarray, unseen_coef: float) -> Effect:
        # The last entry serves both the code -1 and the codes of new levels.
        level_effects = np.concatenate([[0], coef, [unseen_coef]])

        def compute_effect(categories: Categories) -> np.ndarray:
            if categories.has_unfitted_levels:
                return level_effects[np.minimum(categories.codes, len(self.levels))]
            return level_effects[categories.codes]

        return compute_effect

    def compute_unseen_coef(
        self, effects: np.ndarray, means: np.ndarray, penalty_factors: np.ndarray
    ) -> float:
        """Return the contrast of a level not seen in fit, from vectors over all model columns.

        Its own effect is 0 if the reference has a fitted effect, and else the mean effect.
        """
        if self.reference_column is not None and penalty_factors[self.reference_column] < np.inf:
            return 0 - effects[self.reference_column]  # negation would turn 0 into -0.0
        return means[self.columns] @ effects[self.columns]

    def get_saved_fields(self) -> dict[str, Any]:
        if self.unobserved_levels:
            return {"levels": self.levels, "unobserved_levels": self.unobserved_levels}
        return {"levels": self.levels}
