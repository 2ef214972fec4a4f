"""The term that indicates the missing values of a numeric column."""

from typing import Any

import numpy as np

from .base import Effect, NumericSource, SpecialTerm, TermPenalty


class MissingIndicatorTerm(SpecialTerm):
    penalty = TermPenalty(inherits_factor=False, inherits_bounds=False)
    is_derived = True

    @property
    def coef_count(self) -> int:
        return 1

    def get_names(self, separator: str) -> list[str]:
        return [f"{self.label}{separator}(missing)"]

    def compute_columns(self, *sources: NumericSource) -> np.ndarray:
        [source] = sources
        return source.get_missing_mask()[:, None]

    def build_effect(self, coef: np.ndarray, unseen_coef: float) -> Effect:
        return lambda source: (
            coef[0] * source.get_missing_mask() if source.may_have_missing else 0.0
        )

    def get_saved_fields(self) -> dict[str, Any]:
        return {"missing_indicators": True}
