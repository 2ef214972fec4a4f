"""X of a fit, from the user's container to the native design."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._native import Job, core
from .checks.finite import raise_for_columns
from .checks.missing_codes import check_missing_codes, find_integer_columns
from .checks.shape import check_shape
from .checks.table import check_new_table, check_training_table
from .imputation import impute_matrix
from .labels import Label
from .matrix import (
    Array,
    Matrix,
    convert_to_csc,
    get_arrays,
    get_dense_columns,
    make_design,
    map_arrays,
    zero_excluded_rows,
)
from .read import Table, get_shape, read_table
from .terms import TermSet
from .terms.build import SplinesParameter, build_base_terms, build_missing_indicators, build_splines
from .terms.model_matrix import add_derived_columns, build_base_matrix
from .vectors import RowMask
from .weights import Weights, read_weights


class PreprocessingOptions(NamedTuple):
    """The first three are the estimator's parameters."""

    weight_type: str | None = None
    missing: str = "error"
    splines: SplinesParameter = None
    allows_causes: bool = False
    # To prepare new rows as a fitted model's were: its terms, and its model columns' means.
    fitted_terms: TermSet | None = None
    fitted_means: np.ndarray | None = None

    @property
    def imputes(self) -> bool:
        return self.missing != "error"


@dataclass(frozen=True)
class Covariates:
    """The model columns and the row weights. Fits and threads can share them."""

    terms: TermSet
    matrix: Matrix
    design: core.Design
    center: np.ndarray  # each model column's weighted mean
    scale: np.ndarray  # and its standard deviation, which is 0 for a constant
    weights: Weights
    missing_counts: np.ndarray  # of imputed values, by source column
    alleles: np.ndarray | None  # as `Table.get_alleles` returns them
    row_index: pd.Index | None

    @property
    def row_count(self) -> int:
        return len(self.weights.values)

    def get_values(self, columns: ArrayLike) -> np.ndarray:
        """Return a few model columns, unstandardised, with the mean for a missing genotype."""
        values = get_dense_columns(self.matrix, columns, np.nan)
        return np.where(np.isnan(values), self.center[np.asarray(columns, np.intp)], values)

    def get_divisors(self, columns: np.ndarray) -> np.ndarray:
        """Return the numbers by which the design divides these model columns."""
        return np.where(self.scale[columns] > 0, self.scale[columns], 1)

    def get_alleles(self, source_mask: np.ndarray) -> dict[Label, str]:
        """Return the counted allele, by label, of the variants among these source columns."""
        if self.alleles is None:
            return {}
        sources = np.flatnonzero(source_mask & self.alleles.astype(bool))
        return dict(zip(self.terms.get_labels(sources), self.alleles[sources], strict=True))

    def predict_at_means(self, effects: np.ndarray) -> float:
        """Return X @ coef_ at the column means, for these effects of the model columns."""
        nonzero = np.flatnonzero(effects)
        reference_effects = effects[self.terms.coef_count :]
        return float(self.center[nonzero] @ effects[nonzero] - reference_effects.sum())

    def restrict_rows(self, row_mask: np.ndarray) -> Covariates:
        """Return the same design, with a weight of 0 outside `row_mask`."""
        return replace(self, weights=self.weights.restrict_rows(row_mask))


def read_covariates(
    X: Any, sample_weight: ArrayLike | None, options: PreprocessingOptions, job: Job
) -> Covariates:
    row_count, column_count = get_shape(X)
    check_shape(row_count, column_count)
    weights = read_weights(sample_weight, row_count, options.weight_type)

    if (fitted_terms := options.fitted_terms) is None:
        table = read_table(X, None, weights.row_mask)
        check_training_table(table, weights.row_mask, options.imputes)
        base_terms = build_base_terms(table)
    else:
        schema = fitted_terms.build_schema(np.arange(fitted_terms.source_count))
        table = read_table(X, schema, weights.row_mask)
        check_new_table(table, options.imputes)
        base_terms = fitted_terms.drop_derived_terms()
    check_shape(row_count, base_terms.column_count)

    terms, matrix, missing_counts = _build_model_columns(table, base_terms, options, weights)
    matrix, design = _build_checked_design(matrix, terms, weights, job)
    return Covariates(
        terms=terms,
        matrix=matrix,
        design=design,
        center=design.centers,
        scale=design.scales,
        weights=weights,
        missing_counts=missing_counts,
        alleles=table.get_alleles(),
        row_index=table.row_index,
    )


def _build_model_columns(
    table: Table, base_terms: TermSet, options: PreprocessingOptions, weights: Weights
) -> tuple[TermSet, Matrix, np.ndarray]:
    """Return all terms, their matrix, and each source column's count of imputed values."""
    terms = options.fitted_terms
    raw_matrix = imputed_matrix = build_base_matrix(table, base_terms)
    missing_counts = np.zeros(table.column_count, np.int64)
    if options.imputes:
        means = None
        if terms is not None and options.fitted_means is not None:
            means = options.fitted_means[~terms.get_derived_mask()]
        imputed_matrix, column_counts = impute_matrix(raw_matrix, weights.values, means)
        missing_counts[base_terms.get_sources()] = column_counts
        categoricals = table.categoricals
        for term in base_terms.categoricals:
            missing_counts[term.source] = term.count_missing(categoricals[term.source])

    if terms is None:
        terms = base_terms.add_terms(
            build_splines(options.splines, base_terms, raw_matrix, imputed_matrix, weights.values)
        )
        if options.missing == "indicator":
            terms = terms.add_terms(build_missing_indicators(base_terms, missing_counts))
    matrix = add_derived_columns(terms, raw_matrix, imputed_matrix, weights.values)
    return terms, matrix, missing_counts


def _build_checked_design(
    matrix: Matrix, terms: TermSet, weights: Weights, job: Job
) -> tuple[Matrix, core.Design]:
    """Return the matrix as the design reads it, and the design.

    The design's scale is NaN for a column with an invalid value, so that check needs no extra pass.
    """
    matrix = map_arrays(matrix, lambda array, _: convert_to_csc(array))
    design = make_design(matrix, weights.values, job)
    if (row_mask := weights.row_mask) is not None and np.isnan(design.scales).any():
        matrix = map_arrays(matrix, lambda array, _: zero_excluded_rows(array, row_mask))
        design = make_design(matrix, weights.values, job)
    if (invalid_columns := np.flatnonzero(np.isnan(design.scales))).size:
        raise_for_columns(matrix, invalid_columns, terms.get_names)
    for array, columns in get_arrays(matrix):
        _check_array_codes(array, columns, terms, row_mask)
    return matrix, design


def _check_array_codes(
    array: Array, columns: np.ndarray, terms: TermSet, row_mask: RowMask
) -> None:
    candidates = find_integer_columns(array, row_mask)
    check_missing_codes(array, candidates, lambda k: terms.get_names(columns[k]), row_mask)
