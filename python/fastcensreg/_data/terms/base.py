"""The interface of a term.

A source column is a column of the user's X. A model column is a column of the solvers' design.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from ..labels import Label
from ..matrix import Matrix, get_dense_column

# A term's contribution to the linear predictor, as a function of its sources.
type Effect = Callable[..., np.ndarray | float]


class NumericSource(NamedTuple):
    """A numeric source column, within a matrix before and after imputation."""

    raw_matrix: Matrix
    imputed_matrix: Matrix
    column: int

    @property
    def may_have_missing(self) -> bool:
        return self.imputed_matrix is not self.raw_matrix

    def get_values(self) -> np.ndarray:
        return get_dense_column(self.imputed_matrix, self.column)

    def get_missing_mask(self) -> np.ndarray:
        return np.isnan(get_dense_column(self.raw_matrix, self.column))


class TermPenalty(NamedTuple):
    """How the penalty treats a term's model columns."""

    # When they form one block: never, under feature_groups="terms", or always.
    grouping: Literal["never", "on_request", "always"] = "never"
    # Whether a `penalty_factor` or `bounds` that is given for the source column applies to them.
    inherits_factor: bool = True
    inherits_bounds: bool = True


@dataclass(frozen=True, kw_only=True)
class Term(ABC):
    source_columns: tuple[int, ...]
    source_labels: tuple[Label, ...]
    columns: range = range(0)  # of its coefficients; `TermSet.arrange` assigns them

    @property
    def source(self) -> int:
        """The source column that determines the term's position in the model."""
        return self.source_columns[-1]

    @property
    def label(self) -> Label:
        return self.source_labels[-1]

    @property
    def model_columns(self) -> list[int]:
        """`columns`, followed by any model columns that have no coefficient of their own."""
        return list(self.columns)

    @abstractmethod
    def get_names(self, separator: str) -> list[str]:
        """Return the name of each of `model_columns`. `separator` precedes a level."""


class LinearTerm(Term):
    """A numeric source column itself. A `TermSet` creates these objects only on request."""

    def get_names(self, separator: str) -> list[str]:
        return [str(self.label)]


class SpecialTerm(Term):
    """Any term but a linear one.

    Its methods take one argument per source column: a `NumericSource` or `Categories`.
    """

    penalty: ClassVar[TermPenalty]
    # A derived term is computed after imputation, and follows the linear term of its source.
    # Any other replaces that linear term.
    is_derived: ClassVar[bool]

    @property
    @abstractmethod
    def coef_count(self) -> int: ...

    @abstractmethod
    def compute_columns(self, *sources: Any) -> np.ndarray:
        """Return the values of `model_columns`, rows by columns."""

    @abstractmethod
    def build_effect(self, coef: np.ndarray, unseen_coef: float) -> Effect:
        """`coef` is for `columns`, and `unseen_coef` for a level that was not seen in fit."""

    @abstractmethod
    def get_saved_fields(self) -> dict[str, Any]:
        """Return the term's entries in a saved model, by field of `SavedTerms`."""
