"""What a report displays for each selected term."""

from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._data.dataset import Dataset
from .._data.terms import CategoricalTerm, LinearTerm, Term
from .._data.terms.knots import Distribution
from .._inference.table_rows import LevelPool, SplineContrast, TableRows
from .._inference.wald import Interval
from .effect_scale import EffectScale
from .page import Counts, Line

# A categorical with more levels doesn't list the members of its pool.
_MAX_LISTED_LEVELS = 12
# A rug has at most one mark in each of this many bins, which are about a pixel wide.
_RUG_BIN_COUNT = 1000


class TableRow(NamedTuple):
    """A row of the table of `inference`."""

    term: Term  # for a spline, its linear term
    column: int
    coef: Interval[float]
    effect: Interval[float]  # `coef` on the model's `EffectScale`
    p_value: float
    imputed_count: int
    spline: SplineContrast | None


class ObservedValues(NamedTuple):
    """What the plot of a numeric column's effect needs."""

    median: float
    rug: np.ndarray  # ascending values of the column, from its minimum to its maximum


class TermSummary(NamedTuple):
    term: Term
    rows: list[TableRow]
    row_counts: list[Counts]  # for each of `rows`: of its level, or else of all the data
    lines: list[Line]
    reference: str = ""  # a categorical's reference level, or the pool that has it
    observed: ObservedValues | None = None  # for a linear term


def summarize_terms(
    table: pd.DataFrame, rows: TableRows, data: Dataset, scale: EffectScale
) -> list[TermSummary]:
    """Summarise each term that has a row in `table`, in the table's order."""
    total_counts = Counts(*data.count_rows_and_events())
    summaries = []
    for _, group in groupby(_read_rows(table, rows, scale), key=lambda row: row.term.columns):
        term_rows = list(group)
        term = term_rows[0].term
        if isinstance(term, CategoricalTerm):
            pool = rows.pools.get(term.source)
            summaries.append(_summarize_categorical(term, term_rows, pool, data))
        else:
            summaries.append(_summarize_numeric(term, term_rows, data, total_counts))
    return summaries


def add_count_columns(table: pd.DataFrame, summaries: list[TermSummary]) -> pd.DataFrame:
    counts = [*summary.row_counts for summary in summaries]
    return table.assign(
        reference=[summary.reference for summary in summaries for _ in summary.rows],
        rows=[count.rows for count in counts],
        events=[count.events for count in counts],
    )


def _read_rows(table: pd.DataFrame, rows: TableRows, scale: EffectScale) -> list[TableRow]:
    coefs = np.column_stack([table[name].to_numpy() for name in ("coef", "lower", "upper")])
    effects = scale.convert_coef(coefs)
    p_values = table["p_value"].tolist()
    imputed_counts = table["filled"].tolist() if "filled" in table else [0] * len(table)
    return [
        TableRow(
            term=term,
            column=int(rows.columns[index]),
            coef=Interval(*coefs[index].tolist()),
            effect=Interval(*effects[index].tolist()),
            p_value=p_values[index],
            imputed_count=imputed_counts[index],
            spline=rows.splines.get(index),
        )
        for index, term in enumerate(rows.term_set.get_terms(rows.columns))
    ]


def _summarize_numeric(
    term: Term, rows: list[TableRow], data: Dataset, total_counts: Counts
) -> TermSummary:
    names = dict(zip(term.model_columns, term.get_names(": "), strict=True))
    lines = [_build_numeric_line(names[row.column], row) for row in rows]
    observed = None
    if isinstance(term, LinearTerm):
        observed = _summarize_values(term, data)
    return TermSummary(term, rows, [total_counts] * len(rows), lines, observed=observed)


def _summarize_values(term: LinearTerm, data: Dataset) -> ObservedValues:
    has_weight = data.weights.values > 0
    column = data.covariates.get_values(term.columns)[has_weight, 0]
    distribution = Distribution.from_sample(column, data.weights.values[has_weight])
    values = distribution.values
    bin_edges = np.linspace(values[0], values[-1], _RUG_BIN_COUNT + 1)
    rug = np.unique(values[values.searchsorted(bin_edges)])
    return ObservedValues(float(distribution.compute_quantiles(0.5)), rug)


def _build_numeric_line(name: str, row: TableRow) -> Line:
    contrast = row.spline.description if row.spline else ""
    notes = []
    if contrast:
        notes.append(f"spline: {contrast}")
    if row.imputed_count and isinstance(row.term, LinearTerm):  # an indicator is never imputed
        notes.append(f"{row.imputed_count:,} imputed")
    return Line(name, None, row.effect, row.p_value, ", ".join(notes), contrast)


def _summarize_categorical(
    term: CategoricalTerm, rows: list[TableRow], pool: LevelPool | None, data: Dataset
) -> TermSummary:
    level_masks = data.covariates.get_values(term.columns).T > 0

    def count_rows(columns: ArrayLike, has_reference: bool = False) -> Counts:
        row_mask = level_masks[np.asarray(columns, int) - term.columns.start].any(axis=0)
        if has_reference:
            row_mask |= ~level_masks.any(axis=0)
        return Counts(*data.count_rows_and_events(row_mask))

    names = dict(zip(term.model_columns, term.get_names(": "), strict=True))
    reference = str(term.levels[0])
    lines = [Line(f"{term.label}: {reference}", count_rows([], True), note="reference")]
    member_lines = []
    if pool and len(term.levels) <= _MAX_LISTED_LEVELS:
        note = (
            "pooled with the reference" if pool.has_reference else "pooled: no estimate of its own"
        )
        member_lines = [Line(names[j], count_rows([j]), note=note) for j in pool.columns]
    if pool and pool.has_reference:
        reference = pool.description
        if not member_lines:
            lines = [Line(pool.get_name(": "), count_rows(pool.columns, True), note="reference")]

    row_counts = []
    for row in rows:
        if pool and row.column in pool.columns:
            name, counts = pool.get_name(": "), count_rows(pool.columns)
        else:
            name, counts = names[row.column], count_rows([row.column])
        lines.append(Line(name, counts, row.effect, row.p_value))
        row_counts.append(counts)
    return TermSummary(term, rows, row_counts, lines + member_lines, reference)
