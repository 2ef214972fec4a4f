"""The values of the terms' model columns."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..imputation import impute_array
from ..matrix import (
    Array,
    JoinedMatrix,
    Matrix,
    assemble_columns,
    convert_array,
    get_dense_columns,
    insert_columns,
)
from ..read.table import Block, Part, Table
from .base import NumericSource
from .term_set import TermSet

# A frame with more model columns per source column than this is stored as a sparse array.
_MAX_DENSE_EXPANSION = 20


def build_base_matrix(table: Table, base_terms: TermSet) -> Matrix:
    """Return the columns of the linear and categorical terms. Only mixed frames are copied."""
    sources = base_terms.get_sources()
    matrices = []
    order = np.empty(base_terms.column_count, np.int32)
    offset = 0
    for part in table.parts:
        is_in_part = np.zeros(table.column_count, bool)
        is_in_part[part.indices] = True
        columns = np.flatnonzero(is_in_part[sources])
        if part.is_matrix:
            [block] = part.blocks
            matrices.append(block.get_matrix())
            order[columns] = offset + block.get_positions()
        else:
            matrices.append(_encode_frame(part, base_terms, columns, table.row_count))
            order[columns] = offset + np.arange(len(columns))
        offset += matrices[-1].shape[1]
    if len(matrices) == 1 and np.array_equal(order, np.arange(offset)):
        return matrices[0]
    return JoinedMatrix(matrices, order)


def _encode_frame(part: Part, base_terms: TermSet, columns: np.ndarray, row_count: int) -> Array:
    """Copy a frame's numbers and indicators into one array, which has these model `columns`."""
    dtype = np.result_type(np.float32, *(block.dtype for block in part.blocks))
    is_sparse = part.has_sparse_block or len(columns) > _MAX_DENSE_EXPANSION * len(part.indices)
    first_columns = base_terms.get_first_columns()

    def generate_pieces() -> Iterator[tuple[np.ndarray, Array]]:
        for block in part.blocks:
            for start, stop in _find_runs(block):
                linear_columns = first_columns[block.indices[start:stop]]
                yield columns.searchsorted(linear_columns), block.get_values(start, stop)
        for term in base_terms.categoricals:
            if (categories := part.categoricals.get(term.source)) is None:
                continue
            destination = columns.searchsorted(term.model_columns)
            if is_sparse:
                yield destination, term.compute_sparse_columns(categories, dtype)
            else:
                yield destination, term.compute_columns(categories)

    shape = row_count, len(columns)
    return convert_array(assemble_columns(generate_pieces(), shape, dtype, is_sparse))


def _find_runs(block: Block) -> Iterator[tuple[int, int]]:
    """Split a block into runs of adjacent columns, which a frame can slice without a copy."""
    breaks = np.flatnonzero(np.diff(block.get_positions()) > 1) + 1
    return pairwise([0, *breaks.tolist(), len(block.indices)])


def read_numeric_source(
    raw_matrix: Matrix, imputed_matrix: Matrix, column: int, weights: np.ndarray
) -> NumericSource:
    """Impute missing genotype calls too, which `imputed_matrix` leaves to the design."""
    values = get_dense_columns(imputed_matrix, [column], np.nan)
    if np.isnan(values).any():
        return NumericSource(values, impute_array(values, weights, None)[0], 0)
    return NumericSource(raw_matrix, imputed_matrix, column)


def add_derived_columns(
    terms: TermSet, raw_matrix: Matrix, imputed_matrix: Matrix, weights: np.ndarray
) -> Matrix:
    """Return all model columns, given the base matrix before and after imputation."""
    if not (derived_terms := terms.derived_terms):
        return imputed_matrix
    base_columns = terms.drop_derived_terms().get_first_columns()
    transposed_values = []
    for term in derived_terms:
        sources = (
            read_numeric_source(raw_matrix, imputed_matrix, base_columns[source], weights)
            for source in term.source_columns
        )
        transposed_values.append(term.compute_columns(*sources).T)
    values = np.vstack(transposed_values, dtype=float).T
    return insert_columns(imputed_matrix, values, terms.get_derived_mask())
