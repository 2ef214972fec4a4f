"""Numeric matrices that the core reads in place, and the native design built from them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from .._native import Job, core
from .genotypes import Genotypes
from .stack import compute_column_offsets, split_columns

# An ndarray, or a SciPy sparse array or matrix. SciPy has no annotations.
type Array = Any
type Matrix = Array | Genotypes | JoinedMatrix

_NATIVE_DTYPES = frozenset([np.dtype(np.float64), np.dtype(np.float32), np.dtype(np.int8)])


class JoinedMatrix(NamedTuple):
    """Column j is column `order[j]` of the horizontal concatenation of `parts`."""

    parts: list[Array | Genotypes]
    order: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.parts[0].shape[0], len(self.order)


def make_design(matrix: Matrix, weights: np.ndarray, job: Job) -> core.Design:
    """Return the core's standardised view of `matrix`. Sparse parts must be in CSC format."""
    if isinstance(matrix, JoinedMatrix):
        designs = [make_design(part, weights, job) for part in matrix.parts]
        return core.make_stacked_design(designs, matrix.order)
    if isinstance(matrix, Genotypes):
        return matrix.make_design(weights, job)
    if sparse.issparse(matrix):
        return core.make_sparse_design(
            np.require(matrix.data, None, ["C", "A"]),
            np.require(matrix.indices, np.int32, ["C", "A"]),
            np.require(matrix.indptr, np.int64, ["C", "A"]),
            weights,
            job,
        )
    if matrix.dtype == np.int8:
        return core.make_byte_design(matrix, None, weights, job)
    return core.make_dense_design(matrix, weights, job)


def convert_array(array: Array) -> Array:
    """Convert to aligned float32, float64 or dense int8, with a copy only if necessary."""
    if type(array) is np.ndarray and array.dtype in _NATIVE_DTYPES and array.flags.aligned:
        return array
    dtype = np.float32 if np.can_cast(array.dtype, np.float32) else np.float64
    if isinstance(array, np.ma.MaskedArray):
        return np.ma.filled(array.astype(dtype), np.nan)
    if isinstance(array, np.ndarray):
        return array.astype(dtype, copy=not array.flags.aligned)
    array = array.astype(dtype, copy=False)
    if not array.has_canonical_format:
        array = array.copy()
        array.sum_duplicates()
    return array


def convert_to_csc(array: Array) -> Array:
    """Convert a sparse array to CSC format, and return a dense one unchanged."""
    return array.tocsc() if sparse.issparse(array) else array


def convert_to_dense(array: Array) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.toarray()


def convert_to_slice(indices: np.ndarray) -> slice | np.ndarray:
    """Return the equivalent slice of consecutive indices, since slicing makes no copy."""
    if len(indices) and (indices[1:] - indices[:-1] == 1).all():
        return slice(int(indices[0]), int(indices[-1]) + 1)
    return indices


def multiply_vector(array: Array, vector: np.ndarray) -> np.ndarray:
    """Return array @ vector in float64, without a converted copy of a dense array."""
    return np.einsum("ij,j->i", array, vector) if isinstance(array, np.ndarray) else array @ vector


def get_dense_columns(matrix: Matrix, columns: ArrayLike, missing_call: float = 0) -> np.ndarray:
    """Copy a few columns, with the value `missing_call` for a missing genotype."""
    columns = np.asarray(columns, np.intp)
    if isinstance(matrix, JoinedMatrix):
        result = np.empty((matrix.shape[0], len(columns)), order="F")
        for part, indices, positions in split_columns(matrix.parts, matrix.order[columns]):
            result[:, indices] = get_dense_columns(part, positions, missing_call)
        return result
    if isinstance(matrix, Genotypes):
        return np.nan_to_num(matrix.get_counts(columns), nan=missing_call)
    return convert_to_dense(matrix[:, columns])


def get_dense_column(matrix: Matrix, column: int) -> np.ndarray:
    if isinstance(matrix, np.ndarray):
        return matrix[:, column]
    return get_dense_columns(matrix, [column])[:, 0]


def assemble_columns(
    pieces: Iterable[tuple[np.ndarray, Array]],
    shape: tuple[int, int],
    dtype: DTypeLike,
    is_sparse: bool,
) -> Array:
    """Copy pieces into one column-major array. A piece is (destination columns, values)."""
    if is_sparse:
        destinations, arrays = zip(*pieces, strict=True)
        stacked = sparse.hstack([sparse.csc_array(array) for array in arrays], "csc", dtype)
        return stacked[:, np.argsort(np.concatenate(destinations))]
    result = np.empty(shape, dtype, order="F")
    for columns, array in pieces:
        result[:, convert_to_slice(columns)] = convert_to_dense(array)
    return result


def insert_columns(matrix: Matrix, array: Array, is_inserted: np.ndarray) -> JoinedMatrix:
    """Join without a copy. The result's columns come from `array` where `is_inserted` is true."""
    parts, order = [matrix], np.arange(matrix.shape[1])
    if isinstance(matrix, JoinedMatrix):
        parts, order = matrix
    new_order = np.empty(len(is_inserted), np.int32)
    new_order[~is_inserted] = order
    new_order[is_inserted] = compute_column_offsets(parts)[-1] + np.arange(array.shape[1])
    return JoinedMatrix([*parts, array], new_order)


def split_parts(matrix: Matrix) -> list[tuple[Array | Genotypes, np.ndarray]]:
    """Return each part, with the index in `matrix` of each of its columns, or -1 if unused."""
    if not isinstance(matrix, JoinedMatrix):
        return [(matrix, np.arange(matrix.shape[1]))]
    offsets = compute_column_offsets(matrix.parts)
    columns = np.full(offsets[-1], -1)
    columns[matrix.order] = np.arange(len(matrix.order))
    return list(zip(matrix.parts, np.split(columns, offsets[1:-1]), strict=True))


def get_arrays(matrix: Matrix) -> list[tuple[Array, np.ndarray]]:
    """Return the entries of `split_parts` that are not genotypes."""
    return [entry for entry in split_parts(matrix) if not isinstance(entry[0], Genotypes)]


def map_arrays(matrix: Matrix, transform: Callable[[Array, np.ndarray], Array]) -> Matrix:
    """Replace each array of `get_arrays` with transform(array, columns)."""
    parts = [
        part if isinstance(part, Genotypes) else transform(part, columns)
        for part, columns in split_parts(matrix)
    ]
    return matrix._replace(parts=parts) if isinstance(matrix, JoinedMatrix) else parts[0]


def zero_excluded_rows(array: Array, row_mask: np.ndarray) -> Array:
    """Return a copy with zeros in the rows outside `row_mask`."""
    if not sparse.issparse(array):
        return np.where(row_mask[:, None], array, 0)
    result = array.tocsc(copy=True)
    result.data[~row_mask[result.indices]] = 0
    return result
