"""The rows of a model's tables: one per nonzero coefficient, but one for a spline or a pool."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from .._data.terms import CategoricalTerm, SplineTerm, TermSet
from .._estimators.linear_model import LinearModel

_MAX_NAMED_LEVELS = 3


class SplineContrast(NamedTuple):
    """The difference between a spline's effects at two values of its source column."""

    term: SplineTerm
    weights: np.ndarray  # of the coefficients of `term.curve_columns`
    description: str


class LevelPool(NamedTuple):
    """Two or more unselected levels of a categorical, which share one estimate."""

    term: CategoricalTerm
    columns: np.ndarray  # of its levels other than the reference
    has_reference: bool
    description: str

    def get_name(self, separator: str = "=") -> str:
        return f"{self.term.label}{separator}{self.description}"


class TableRows:
    """
    Attributes
    ----------
    term_set : TermSet
    columns : ndarray
        Each row's model column, in ascending order. For a spline it is that of its linear term, and
        for a pool that of its first level.
    splines : dict
        The contrast of each spline, by row.
    pools : dict
        By source column. A pool that has the reference level has no row.
    """

    def __init__(self, model: LinearModel) -> None:
        term_set = model.terms
        self._coef = model.coef.to_dense()
        self.pools = _find_level_pools(term_set, model.compute_effects())
        has_row = self._coef != 0
        has_row[self.get_redundant_columns()] = False
        spline_terms = [term for term in term_set.splines if has_row[term.columns].any()]
        for term in spline_terms:
            has_row[term.columns] = False
            has_row[term.curve_columns[0]] = True
        self.term_set = term_set
        self.columns = np.flatnonzero(has_row)
        self.splines = {
            int(self.columns.searchsorted(term.curve_columns[0])): _build_spline_contrast(term)
            for term in spline_terms
        }

    def get_redundant_columns(self) -> list[int]:
        """Return the columns of each pool after its first, which repeat that coefficient."""
        return [*pool.columns[1:] for pool in self.pools.values()]

    def get_names(self, columns: np.ndarray | None = None, separator: str = "=") -> np.ndarray:
        """Name these model columns, by default those of the rows. A pool replaces its levels."""
        if columns is None:
            columns = self.columns
        names = self.term_set.get_names(columns, separator)
        for pool in self.pools.values():
            names[columns == pool.columns[0]] = pool.get_name(separator)
        return names

    def compute_values(self) -> np.ndarray:
        """Return each row's penalised coefficient, or its spline's contrast."""
        coef = self._coef
        values = coef[self.columns]
        for row, spline in self.splines.items():
            values[row] = spline.weights @ coef[spline.term.curve_columns]
        return values

    def build_contrasts(self, refit_columns: np.ndarray) -> np.ndarray:
        """Return the matrix that maps the effects of `refit_columns` to the rows' values."""
        contrasts = build_coef_contrasts(self.term_set, self.columns, refit_columns)
        for row, spline in self.splines.items():
            contrasts[row, refit_columns.searchsorted(spline.term.curve_columns)] = spline.weights
        return contrasts

    def build_annotations(self, missing_counts: np.ndarray | None) -> dict[str, Collection]:
        """Return the optional table columns. `missing_counts` is None unless the model imputes."""
        annotations: dict[str, Collection] = {}
        sources = self.term_set.get_sources()[self.columns]
        descriptions = np.full(len(self.columns), "", object)
        for row, spline in self.splines.items():
            descriptions[row] = f"spline: {spline.description}"
        for source, pool in self.pools.items():
            if pool.has_reference:
                descriptions[sources == source] = f"against {pool.description}"
        if any(descriptions):
            annotations["contrast"] = descriptions.tolist()
        if missing_counts is not None:
            annotations["filled"] = missing_counts[sources]
        return annotations


def build_coef_contrasts(
    term_set: TermSet, coef_columns: np.ndarray, refit_columns: np.ndarray
) -> np.ndarray:
    """Return the matrix that maps the effects of `refit_columns` to these coefficients.

    A coefficient is its column's effect, minus that of its reference column if it has one.
    """
    references = term_set.get_reference_columns()[coef_columns]
    contrasts = np.zeros((len(coef_columns), len(refit_columns)))
    contrasts[coef_columns[:, None] == refit_columns] = 1
    contrasts[references[:, None] == refit_columns] = -1
    return contrasts


def _find_level_pools(term_set: TermSet, effects: np.ndarray) -> dict[int, LevelPool]:
    """Return the pool of each categorical that has a selected level, by source column."""
    pools = {}
    for term in term_set.categoricals:
        if term.reference_column is None:
            continue
        columns = np.array([term.reference_column, *term.columns])  # in the order of the levels
        codes = np.flatnonzero(effects[columns] == 0)
        if 1 < len(codes) < len(columns):
            description = _describe_pool(term, codes)
            level_columns = columns[codes]
            is_reference = level_columns == term.reference_column
            pools[term.source] = LevelPool(
                term, level_columns[~is_reference], bool(is_reference.any()), description
            )
    return pools


def _describe_pool(term: CategoricalTerm, codes: np.ndarray) -> str:
    levels = [term.levels[code] for code in codes[:_MAX_NAMED_LEVELS]]
    names = ["(missing)" if level is None else str(level) for level in levels]
    if len(codes) > len(names):
        names.append(f"{len(codes) - len(names):,} more")
    return f"pooled({', '.join(names)})"


def _build_spline_contrast(term: SplineTerm) -> SplineContrast:
    """Compare the training quartiles or, if they are equal, the first two knots."""
    low, high = term.quartiles
    if low >= high:
        low, high = term.knots[:2]
    low_basis, high_basis = term.evaluate_curve_basis(np.array([low, high]))
    return SplineContrast(term, high_basis - low_basis, f"{high:.4g} against {low:.4g}")
