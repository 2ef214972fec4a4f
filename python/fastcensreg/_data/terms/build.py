"""The construction of terms from training data."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..labels import Label
from ..matrix import Matrix, get_arrays
from ..messages import format_column, format_items
from ..read import Table
from .base import NumericSource
from .categorical import CategoricalTerm
from .knots import Distribution, choose_knots
from .missing_indicator import MissingIndicatorTerm
from .model_matrix import read_numeric_source
from .spline import SplineTerm, compute_nonlinear_basis
from .term_set import TermSet

type SplinesParameter = Mapping[Label, int] | str | None

# splines="auto" gives this many degrees of freedom to a column with enough distinct values.
_AUTO_DEGREES = 4
_AUTO_MIN_DISTINCT_COUNT = 20
_MIN_KNOT_COUNT = 3


def build_base_terms(table: Table) -> TermSet:
    """Return one linear or categorical term for each column of `table`."""
    categoricals = [
        CategoricalTerm(
            source_columns=(index,),
            source_labels=(table.get_label(index),),
            levels=categories.levels,
            unobserved_levels=categories.unobserved_levels or [],
        )
        for index, categories in table.categoricals.items()
    ]
    return TermSet.arrange(table.column_count, table.labels, categoricals)


def build_missing_indicators(
    base_terms: TermSet, missing_counts: np.ndarray
) -> list[MissingIndicatorTerm]:
    """Return a term for each numeric source column that has a missing value."""
    has_missing = missing_counts > 0
    has_missing[[term.source for term in base_terms.categoricals]] = False
    sources = np.flatnonzero(has_missing)
    return [
        MissingIndicatorTerm(source_columns=(source,), source_labels=(label,))
        for source, label in zip(sources.tolist(), base_terms.get_labels(sources), strict=True)
    ]


def build_splines(
    splines: SplinesParameter,
    base_terms: TermSet,
    raw_matrix: Matrix,
    imputed_matrix: Matrix,
    weights: np.ndarray,
) -> Iterator[SplineTerm]:
    """Yield the terms that `splines` requests. The matrices are those of `base_terms`."""
    if not splines:
        return
    degrees_by_source: Mapping[int, int | None]
    if isinstance(splines, Mapping):
        degrees_by_source = _read_degrees(splines, base_terms)
    else:
        degrees_by_source = dict.fromkeys(_find_spline_candidates(base_terms, raw_matrix))
    labels = base_terms.get_labels(np.array(list(degrees_by_source), np.intp))
    first_columns = base_terms.get_first_columns()
    for (source, degrees), label in zip(degrees_by_source.items(), labels, strict=True):
        values = read_numeric_source(raw_matrix, imputed_matrix, first_columns[source], weights)
        if term := _build_spline(source, label, values, weights, degrees):
            yield term


def _read_degrees(splines: Mapping[Label, int], base_terms: TermSet) -> dict[int, int]:
    source_by_key = base_terms.index_labels(includes_positions=True)
    if unknown := [key for key in splines if key not in source_by_key]:
        raise ValueError(
            f"splines names {format_items(unknown)}, but the columns of X are "
            f"{format_items(base_terms.get_labels())}."
        )
    categorical_sources = {term.source for term in base_terms.categoricals}
    if invalid := [key for key in splines if source_by_key[key] in categorical_sources]:
        raise ValueError(
            f"splines names the categorical {format_items(invalid)}, but only numeric columns can "
            "have a spline."
        )
    return dict(sorted((source_by_key[key], int(degrees)) for key, degrees in splines.items()))


def _find_spline_candidates(base_terms: TermSet, matrix: Matrix) -> list[int]:
    """Return the source columns that are neither categoricals nor genotypes."""
    is_candidate = np.zeros(base_terms.source_count, bool)
    sources = base_terms.get_sources()
    for _, columns in get_arrays(matrix):
        is_candidate[sources[columns]] = True
    is_candidate[[term.source for term in base_terms.categoricals]] = False
    return np.flatnonzero(is_candidate).tolist()


def _build_spline(
    source: int, label: Label, values: NumericSource, weights: np.ndarray, degrees: int | None
) -> SplineTerm | None:
    """Return None if the column stays linear. `degrees` is None for splines="auto"."""
    if degrees == 1:
        return None
    row_mask = weights > 0
    x = values.get_values()[row_mask].astype(float)
    if not np.isfinite(x).all():
        return None  # the check of the design reports these values
    weights = weights[row_mask]
    is_observed = ~values.get_missing_mask()[row_mask]
    distribution = Distribution.from_sample(x[is_observed], weights[is_observed])

    if len(distribution.values) >= (_MIN_KNOT_COUNT if degrees else _AUTO_MIN_DISTINCT_COUNT):
        knots = choose_knots(distribution, degrees or _AUTO_DEGREES)
        basis = compute_nonlinear_basis(knots, x, weights)
        if basis.size:
            return SplineTerm(
                source_columns=(source,),
                source_labels=(label,),
                knots=knots,
                basis=basis,
                quartiles=distribution.compute_quantiles([0.25, 0.75]).tolist(),
            )
    if degrees:
        raise ValueError(
            f"{format_column(label)} has too few distinct values for a spline. Remove it from "
            "splines, or give it a categorical dtype."
        )
    return None
