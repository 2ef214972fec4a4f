"""A `TermSet` as a saved value. See "Column encoding" in docs/file-format.md."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._data.labels import Label
from .._data.terms import CategoricalTerm, MissingIndicatorTerm, SpecialTerm, SplineTerm, TermSet


@dataclass
class SavedTerms:
    """The terms' saved fields, by source column. Their order is that of the file."""

    source_count: int
    labels: list[Label] | None = None
    levels: dict[int, list[Label]] = field(default_factory=dict)
    unobserved_levels: dict[int, list[Label]] = field(default_factory=dict)
    splines: dict[int, np.ndarray] = field(default_factory=dict)
    missing_indicators: list[int] = field(default_factory=list)
    quartiles: dict[int, list[float]] = field(default_factory=dict)


def export_terms(terms: TermSet) -> SavedTerms:
    fields: dict[str, Any] = {}
    for term in terms.special_terms:
        for name, value in term.get_saved_fields().items():
            fields.setdefault(name, {})[term.source] = value
    fields["missing_indicators"] = list(fields.get("missing_indicators", ()))
    labels = None if terms.labels is None else terms.get_labels()
    return SavedTerms(terms.source_count, labels, **fields)


def import_terms(saved: SavedTerms) -> TermSet:
    """`saved` must have been validated."""
    linear_terms = TermSet.arrange(saved.source_count, saved.labels, [])

    def describe_source(source: int) -> dict[str, Any]:
        labels = linear_terms.get_labels(np.array([source]))
        return {"source_columns": (source,), "source_labels": tuple(labels)}

    terms: list[SpecialTerm] = []
    for source, levels in saved.levels.items():
        unobserved_levels = saved.unobserved_levels.get(source, [])
        terms.append(
            CategoricalTerm(
                **describe_source(source), levels=levels, unobserved_levels=unobserved_levels
            )
        )
    for source, table in saved.splines.items():
        terms.append(
            SplineTerm(
                **describe_source(source),
                knots=table[:, 0],
                basis=table[:, 1:],
                quartiles=saved.quartiles[source],
            )
        )
    terms += [MissingIndicatorTerm(**describe_source(j)) for j in saved.missing_indicators]
    return linear_terms.add_terms(terms)
