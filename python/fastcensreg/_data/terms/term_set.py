"""All terms of a model, and the layout of their model columns."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..categories import FittedLevels
from ..labels import Label, make_default_labels
from ..matrix import Array
from ..read import Schema
from .base import LinearTerm, SpecialTerm, Term
from .categorical import CategoricalTerm
from .packed_labels import PackedLabels
from .spline import SplineTerm

_MAX_UNPACKED_LABEL_COUNT = 200


@dataclass(frozen=True)
class TermSet:
    """Every source column that is not categorical has a linear term, which is implicit.

    The first `coef_count` model columns correspond to `coef_`. They are ordered by source column,
    with a linear term before its derived terms. The reference columns of categoricals follow.
    Vectors over all columns are computed on demand, so that a fitted model stays small.
    """

    source_count: int
    labels: list[Label] | PackedLabels | None
    special_terms: tuple[SpecialTerm, ...]  # in the order of their columns
    coef_count: int
    column_count: int

    @classmethod
    def arrange(
        cls,
        source_count: int,
        labels: list[Label] | PackedLabels | None,
        special_terms: Iterable[SpecialTerm],
    ) -> TermSet:
        """Assign the terms' model columns. Terms of the same source keep their order."""
        terms = sorted(special_terms, key=lambda term: term.source)
        coef_count = source_count + sum(map(_count_extra_coefs, terms))
        column_count = coef_count
        extra_count = 0
        for index, term in enumerate(terms):
            extra_count += _count_extra_coefs(term)
            stop = term.source + 1 + extra_count
            term = replace(term, columns=range(stop - term.coef_count, stop))
            if isinstance(term, CategoricalTerm) and term.has_reference_column:
                term = replace(term, reference_column=column_count)
                column_count += 1
            terms[index] = term
        return cls(source_count, labels, tuple(terms), coef_count, column_count)

    def add_terms(self, terms: Iterable[SpecialTerm]) -> TermSet:
        return self.arrange(self.source_count, self.labels, [*self.special_terms, *terms])

    def drop_derived_terms(self) -> TermSet:
        terms = [term for term in self.special_terms if not term.is_derived]
        return self.arrange(self.source_count, self.labels, terms)

    @cached_property
    def packed(self) -> TermSet:
        """A copy for a fitted model to store. The models of a batch share it."""
        if isinstance(self.labels, list) and len(self.labels) > _MAX_UNPACKED_LABEL_COUNT:
            return replace(self, labels=PackedLabels(self.labels))
        return replace(self)

    def unpack_labels(self) -> TermSet:
        if isinstance(self.labels, PackedLabels):
            return replace(self, labels=self.labels.unpack())
        return self

    @property
    def categoricals(self) -> list[CategoricalTerm]:
        return [term for term in self.special_terms if isinstance(term, CategoricalTerm)]

    @property
    def splines(self) -> list[SplineTerm]:
        return [term for term in self.special_terms if isinstance(term, SplineTerm)]

    @property
    def derived_terms(self) -> list[SpecialTerm]:
        return [term for term in self.special_terms if term.is_derived]

    def find_special_terms(self, columns: np.ndarray) -> list[SpecialTerm]:
        """Return the special terms that have any of these model columns."""
        is_selected = np.zeros(self.column_count, bool)
        is_selected[columns] = True
        return [term for term in self.special_terms if is_selected[term.model_columns].any()]

    def get_terms(self, columns: ArrayLike) -> list[Term]:
        """Return the term of each of a few model columns."""
        columns = np.asarray(columns, np.intp)
        special_terms = {**dict.fromkeys(term.model_columns, term) for term in self.special_terms}
        sources = self.get_sources()[columns]
        labels = self.get_labels(sources)
        return [
            special_terms.get(j)
            or LinearTerm(source_columns=(source,), source_labels=(label,), columns=range(j, j + 1))
            for j, source, label in zip(columns.tolist(), sources.tolist(), labels, strict=True)
        ]

    def get_coef_counts(self) -> np.ndarray:
        """Return the number of coefficients of each source column."""
        counts = np.ones(self.source_count, np.intp)
        for term in self.special_terms:
            counts[term.source] += _count_extra_coefs(term)
        return counts

    def get_first_columns(self) -> np.ndarray:
        """Return each source column's first model column: for a numeric one, its linear term."""
        counts = self.get_coef_counts()
        return np.cumsum(counts) - counts

    def get_sources(self) -> np.ndarray:
        """Return the source column of each model column."""
        sources = np.arange(self.source_count)
        if not self.special_terms:
            return sources
        references = [term.source for term in self.categoricals if term.has_reference_column]
        return np.append(sources.repeat(self.get_coef_counts()), np.array(references, np.intp))

    def get_source_mask(self, columns: np.ndarray) -> np.ndarray:
        """Return, for each source column, whether any of these model columns depends on it."""
        is_used = np.zeros(self.source_count, bool)
        is_used[self.get_sources()[columns]] = True
        for term in self.find_special_terms(columns):
            is_used[list(term.source_columns)] = True
        return is_used

    def get_derived_mask(self) -> np.ndarray:
        """Return, for each model column, whether it belongs to a derived term."""
        is_derived = np.zeros(self.column_count, bool)
        is_derived[[*term.columns for term in self.derived_terms]] = True
        return is_derived

    def get_reference_columns(self) -> np.ndarray:
        """Return, for each model column, the reference column of its term, or -1."""
        references = np.full(self.column_count, -1)
        for term in self.categoricals:
            if term.reference_column is not None:
                references[term.model_columns] = term.reference_column
        return references

    def compute_contrasts(self, effects: Array) -> Array:
        """Convert effects of model columns to coefficients: a vector, or a sparse array's rows."""
        if self.column_count == self.coef_count:
            return effects
        references = self.get_reference_columns()[: self.coef_count]
        diagonal = np.arange(self.coef_count)
        contrasts = np.flatnonzero(references >= 0)
        rows = np.append(diagonal, references[contrasts])
        columns = np.append(diagonal, contrasts)
        signs = np.repeat([1.0, -1.0], [len(diagonal), len(contrasts)])
        shape = self.column_count, self.coef_count
        return effects @ sparse.csr_array((signs, (rows, columns)), shape)

    def compute_effects(self, coef: np.ndarray, reference_effects: np.ndarray) -> np.ndarray:
        """Invert `compute_contrasts`, given the effects of the reference columns."""
        # The last entry is for the index -1 of a column that has no reference.
        offsets = np.concatenate([np.zeros(len(coef)), reference_effects, [0]])
        padded_coef = np.append(coef, np.zeros(len(reference_effects)))
        return padded_coef + offsets[self.get_reference_columns()]

    def get_labels(self, sources: np.ndarray | None = None) -> list[Label]:
        """Return the labels of these source columns, by default of all."""
        if sources is None:
            sources = np.arange(self.source_count)
        if self.labels is None:
            return make_default_labels(sources.tolist())
        if isinstance(self.labels, PackedLabels):
            return self.labels.unpack(sources)
        return list(map(self.labels.__getitem__, sources.tolist()))

    def get_names(self, columns: ArrayLike | None = None, separator: str = "=") -> np.ndarray:
        """Return the names of these model columns, by default of the coefficients."""
        columns = np.arange(self.coef_count) if columns is None else np.asarray(columns, np.intp)
        labels = self.get_labels(self.get_sources()[columns])
        names = np.array(list(map(str, labels)), object)
        special_names = {
            **dict(zip(term.model_columns, term.get_names(separator), strict=True))
            for term in self.find_special_terms(columns)
        }
        if special_names:
            is_special = np.isin(columns, list(special_names))
            names[is_special] = [special_names[column] for column in columns[is_special].tolist()]
        return names

    def index_labels(self, includes_positions: bool = False) -> dict[Label, int]:
        """Map labels, and optionally the positions that are not labels, to source columns."""
        sources = range(self.source_count)
        source_by_label = dict(zip(self.get_labels(), sources, strict=True))
        if includes_positions:
            return dict(chain(enumerate(sources), source_by_label.items()))
        return source_by_label

    def build_schema(self, sources: np.ndarray) -> Schema:
        """Return the schema with which to read these ascending source columns from a new X."""
        categoricals = {}
        for term in self.categoricals:
            index = int(sources.searchsorted(term.source))
            if index < len(sources) and sources[index] == term.source:
                categoricals[index] = FittedLevels(term.levels, term.unobserved_levels)
        labels = None if self.labels is None else self.get_labels(sources)
        return Schema(self.source_count, sources, labels, categoricals)


def _count_extra_coefs(term: SpecialTerm) -> int:
    """Return the change in the number of coefficients that `term` makes to a linear model."""
    return term.coef_count if term.is_derived else term.coef_count - 1
