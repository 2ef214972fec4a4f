"""The digests in a checkpoint's file names.

A digest hashes a JSON description of the values that the user passed. It depends on no pickle, no
class layout and no preprocessing, so it is the same in every version of Python and of this package.
"""

import hashlib
import inspect
import json
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from .._data.categories import convert_to_categorical
from .._data.frames import convert_to_numpy, is_frame, open_frame
from .._data.genotypes import ByteGenotypes, PackedGenotypes
from .._data.stack import Stack

DIGEST_LENGTH = 16
# These parameters have no effect on a fitted model.
IGNORED_PARAMETERS = ("n_jobs", "progress")
_TILE_SIZE = 512


class Digester:
    file_suffix = ".v2.fcr"

    def digest_values(self, *values: object) -> str:
        return _hash_bytes(json.dumps(_describe_value(values)).encode())[:DIGEST_LENGTH]

    def digest_parameters(self, estimator: BaseEstimator) -> str:
        return self.digest_values(estimator)

    def digest_arguments(self, arguments: Mapping[str, Any]) -> str:
        """Digest the values of the arguments of `fit`, independently of their container types."""
        descriptions = {
            name: _describe_matrix(value) for name, value in arguments.items() if value is not None
        }
        return self.digest_values(descriptions)


def _hash_bytes(content: Any) -> str:
    return hashlib.sha1(content, usedforsecurity=False).hexdigest()


def _describe_value(value: Any) -> object:
    """Describe a parameter or a label."""
    match value:
        case None | str() | int() | float():
            return value
        case np.generic():
            return _describe_value(value.item())
        case list() | tuple() | range():
            return list(map(_describe_value, value))
        case set() | frozenset():
            return sorted(map(_describe_value, value), key=json.dumps)
        case Mapping() | pd.Series():
            return {"items": sorted(map(_describe_value, value.items()), key=json.dumps)}
        case BaseEstimator():
            return {type(value).__name__: _describe_parameters(value)}
        case np.random.Generator():
            return _describe_value(value.bit_generator.state)
        case np.random.RandomState():
            return _describe_value(value.get_state(legacy=False))
    if hasattr(value, "__qualname__"):  # a class or a function that a splitter holds
        return value.__qualname__
    if hasattr(value, "__array__"):
        return _describe_matrix(value)
    return {type(value).__name__: _describe_value(getattr(value, "__dict__", None) or str(value))}


def _describe_parameters(estimator: BaseEstimator) -> dict[str, object]:
    """Omit the parameters that have their defaults, so that a later version can add parameters."""
    descriptions = {}
    for name, parameter in sorted(inspect.signature(type(estimator)).parameters.items()):
        description = _describe_value(getattr(estimator, name))
        if name not in IGNORED_PARAMETERS and description != _describe_value(parameter.default):
            descriptions[name] = description
    return descriptions


def _describe_matrix(matrix: Any) -> object:
    """Describe any X, a column of it, or an argument with one value per row."""
    match matrix:
        case Stack():
            return {"stack": [_describe_value(matrix.names), *map(_describe_matrix, matrix.parts)]}
        case ByteGenotypes():
            return {"genotypes": [_describe_array(matrix.calls), matrix.missing_code]}
        case PackedGenotypes():
            return {"bed": list(map(_describe_matrix, [matrix.calls, matrix.alleles, matrix.rows]))}
        case np.ma.MaskedArray():
            return {"masked": list(map(_describe_array, [matrix.data, np.ma.getmaskarray(matrix)]))}
    if sparse.issparse(matrix):
        matrix = matrix if matrix.format in ("csr", "csc") else matrix.tocsc()
        arrays = matrix.data, matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
        return {matrix.format: [matrix.shape, *map(_describe_array, arrays)]}
    if is_frame(matrix):
        return _describe_frame(matrix)
    return _describe_array(convert_to_numpy(matrix, "An argument of fit_many"))


def _describe_frame(frame: Any) -> object:
    if isinstance(frame, pd.DataFrame):
        columns = frame.items()
    else:
        try:
            columns = ((each.name, each.to_native()) for each in open_frame(frame).iter_columns())
        except TypeError:  # the fit raises this too, and a failed fit is not saved
            return None
    return {"frame": [[_describe_value(name), _describe_column(each)] for name, each in columns]}


def _describe_column(column: Any) -> object:
    if (categorical := convert_to_categorical(column)) is not None:
        arrays = [categorical.categories, categorical.codes.astype(np.int64)]
        return {"categorical": list(map(_describe_matrix, arrays))}
    if isinstance(getattr(column, "dtype", None), pd.SparseDtype):
        values = column.array
        arrays = [values.sp_index.to_int_index().indices, values.sp_values]
        return {"sparse": [_describe_value(values.fill_value), *map(_describe_array, arrays)]}
    return _describe_matrix(column)


def _describe_array(array: np.ndarray) -> object:
    if array.dtype.names:
        return {name: _describe_array(array[name]) for name in array.dtype.names}
    if array.dtype.kind in "biuf" and array.ndim in (1, 2):
        return [array.dtype.str, array.shape, _hash_tiles(np.atleast_2d(array))]
    return _hash_bytes(json.dumps(array.tolist(), default=_describe_value).encode())


def _hash_tiles(matrix: np.ndarray) -> str:
    """Return the same hash in any memory layout, in one pass and with no full copy."""
    row_count, column_count = matrix.shape
    # A tile of a matrix with few rows is wider, so that the tiles are not small.
    width = _TILE_SIZE**2 // min(max(row_count, 1), _TILE_SIZE)
    starts = list(product(range(0, row_count, _TILE_SIZE), range(0, column_count, width)))
    is_column_major = abs(matrix.strides[0]) < abs(matrix.strides[1])
    hashes = {}
    for row, column in sorted(starts, key=lambda start: start[1 if is_column_major else 0]):
        tile = matrix[row : row + _TILE_SIZE, column : column + width]
        hashes[row, column] = _hash_bytes(np.ascontiguousarray(tile))
    return _hash_bytes("".join(hashes[start] for start in starts).encode())
