"""X @ coef_ for new rows, from only the source columns that a model uses."""

from bisect import bisect_left
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._native import Job
from .checks.alleles import check_alleles
from .checks.finite import check_finite
from .checks.missing_codes import check_missing_codes, may_contain_missing_code
from .checks.table import check_new_table
from .imputation import impute_array
from .labels import Label, make_default_labels
from .matrix import Array, convert_array, multiply_vector, zero_excluded_rows
from .messages import format_items, raise_for_rows
from .read import Table, read_table
from .terms import NumericSource, TermSet
from .vectors import RowMask

# Dense columns are gathered in chunks of this size, which bounds the temporary copy.
_CHUNK_CELL_COUNT = 2**23


class _Chunk(NamedTuple):
    indices: np.ndarray  # of numeric columns of the table
    raw: Array
    imputed: Array
    linear_sum: np.ndarray  # of their linear terms


class LinearPredictor:
    """Evaluates the linear terms in bulk, and each special term with a nonzero coefficient.

    Vectors and indices in this class refer to the table that `schema` selects.
    """

    def __init__(
        self,
        terms: TermSet,
        coef: np.ndarray,
        unseen_coef: np.ndarray,
        means: np.ndarray,
        std_devs: np.ndarray,
        imputes: bool,
        alleles: Mapping[Label, str],
    ) -> None:
        """`unseen_coef` is by categorical term. `means` and `std_devs` are by model column."""
        nonzero_columns = np.flatnonzero(coef)
        sources = np.flatnonzero(terms.get_source_mask(nonzero_columns))
        self.schema = terms.build_schema(sources)
        self._imputes = imputes
        self._alleles = alleles
        self._has_splines = bool(terms.splines)

        linear_columns = terms.get_first_columns()[sources]
        self._slopes = coef[linear_columns]
        self._means = means[linear_columns]
        # Values from 0 to 2 have a standard deviation of at most 1.
        self._may_be_genotype = std_devs[linear_columns] <= 1
        self._may_have_genotypes = bool(self._may_be_genotype[self.schema.numeric_indices].any())

        categorical_sources = [term.source for term in terms.categoricals]
        unseen_by_source = dict(zip(categorical_sources, unseen_coef, strict=True))
        # The order of summation determines the last bits of a saved model's predictions.
        special_terms = sorted(
            terms.find_special_terms(nonzero_columns), key=lambda term: not term.is_derived
        )
        self._effects = [
            (
                term.build_effect(coef[term.columns], unseen_by_source.get(term.source, 0.0)),
                sources.searchsorted(term.source_columns).tolist(),
            )
            for term in special_terms
        ]

    def evaluate(self, X: Any, row_mask: RowMask = None) -> np.ndarray:
        table = read_table(X, self.schema, row_mask)
        categoricals = table.categoricals
        has_unfitted_levels = any(column.has_unfitted_levels for column in categoricals.values())
        if has_unfitted_levels:
            check_new_table(table, self._imputes)
        self._check_numbers(table, row_mask)

        eta = np.zeros(table.row_count)
        chunk = None
        for indices in self._split_numeric_indices(table):
            del chunk  # so that only one is in memory
            chunk = self._read_chunk(table, indices, row_mask)
            eta += chunk.linear_sum
        for effect, source_indices in self._effects:
            sources = [
                categoricals.get(index) or self._get_numeric_source(table, index, chunk, row_mask)
                for index in source_indices
            ]
            eta += effect(*sources)
        if self._has_splines:
            _check_no_overflow(eta)
        if has_unfitted_levels:
            _warn_new_levels(table)
        return eta

    def _check_numbers(self, table: Table, row_mask: RowMask) -> None:
        if self._alleles and (alleles := table.get_alleles()) is not None:
            check_alleles(zip(self.schema.get_labels(), alleles, strict=True), self._alleles)
        # scikit-learn requires an error for NaN in any column of an array, even an unused one.
        if table.array is not None and table.array.dtype.kind == "f" and not self._imputes:
            check_finite(convert_array(table.array), _make_default_names, row_mask)

    def _split_numeric_indices(self, table: Table) -> list[np.ndarray]:
        indices = self.schema.numeric_indices
        size = max(_CHUNK_CELL_COUNT // max(table.row_count, 1), 1)
        if len(indices) <= size or sparse.issparse(table.array):
            return [indices] if len(indices) else []
        return [indices[start : start + size] for start in range(0, len(indices), size)]

    def _read_chunk(self, table: Table, indices: np.ndarray, row_mask: RowMask) -> _Chunk:
        """Gather, impute and check numeric columns."""
        values = table.get_numbers(indices)
        chunk = _Chunk(indices, values, values, multiply_vector(values, self._slopes[indices]))
        if not np.isfinite(chunk.linear_sum).all():
            chunk = self._impute_chunk(chunk, table, row_mask)
        if self._may_have_genotypes and may_contain_missing_code(chunk.imputed):
            candidates = np.flatnonzero(self._may_be_genotype[indices])
            check_missing_codes(
                chunk.imputed, candidates, partial(self._get_names, indices), row_mask
            )
        return chunk

    def _impute_chunk(self, chunk: _Chunk, table: Table, row_mask: RowMask) -> _Chunk:
        """Impute genotypes and, if the model imputes, numbers. Reject other non-finite values."""
        indices = chunk.indices
        is_imputed = table.get_genotype_mask()[indices] | self._imputes
        means = np.where(is_imputed, self._means[indices], np.nan)
        imputed, _ = impute_array(chunk.raw.astype(float), np.ones(table.row_count), means)
        linear_sum = multiply_vector(imputed, self._slopes[indices])
        if not np.isfinite(linear_sum).all():
            if row_mask is not None:
                imputed = zero_excluded_rows(imputed, row_mask)
            check_finite(imputed, partial(self._get_names, indices), None)
            linear_sum = multiply_vector(imputed, self._slopes[indices])
            _check_no_overflow(linear_sum)
        return _Chunk(indices, chunk.raw, imputed, linear_sum)

    def _get_names(self, chunk_indices: np.ndarray, columns: np.ndarray) -> np.ndarray:
        labels = self.schema.get_labels()
        return np.array([str(labels[index]) for index in chunk_indices[columns]], object)

    def _get_numeric_source(
        self, table: Table, index: int, last_chunk: _Chunk | None, row_mask: RowMask
    ) -> NumericSource:
        """Take the column from the last chunk, which is usually the only one, or read it again."""
        chunk = last_chunk
        if chunk is None or index < chunk.indices[0]:
            chunk = self._read_chunk(table, np.array([index]), row_mask)
        return NumericSource(chunk.raw, chunk.imputed, bisect_left(chunk.indices, index))


def _check_no_overflow(eta: np.ndarray) -> None:
    raise_for_rows(~np.isfinite(eta), "X @ coef_ overflows", "Check X for outliers.")


def _make_default_names(columns: np.ndarray) -> np.ndarray:
    return np.array(make_default_labels(columns.tolist()), object)


def _warn_new_levels(table: Table) -> None:
    descriptions = [
        f"{format_items(categories.new_levels)} in {table.get_label(index)!r}"
        for index, categories in table.categoricals.items()
        if categories.new_levels
    ]
    if descriptions:
        with Job() as job:
            job.warn(
                "X contains levels not seen in fit, which get no effect of their own: "
                f"{'; '.join(descriptions)}."
            )
