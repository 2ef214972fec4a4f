"""The digests of version 0.2.0, which are only used to find the fits in its checkpoints.

They hash a pickle, which includes each class's import path and field names. The private classes
here reproduce those of that version.
"""

import pickle
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from joblib.hashing import NumpyHasher
from sklearn.base import BaseEstimator

from .._data.checks.table import check_training_table
from .._data.genotypes import ByteGenotypes, PackedGenotypes
from .._data.matrix import JoinedMatrix
from .._data.read import read_table
from .._data.stack import Stack, compute_column_offsets
from .._data.terms.build import build_base_terms
from .._data.terms.model_matrix import build_base_matrix
from .._serialization.saved_terms import export_terms
from .digests import DIGEST_LENGTH, IGNORED_PARAMETERS, Digester

# The default protocol is 4 up to Python 3.13, and then 5.
LEGACY_PICKLE_PROTOCOLS = (5, 4)
# Version 0.2.0 lacks these parameters. Its fits are accepted under the default or its own method.
_LATER_PARAMETERS = frozendict(censoring=("auto", "marginal"))


class _Table(NamedTuple):
    matrix: object
    encoding: object


class _Joined(NamedTuple):
    parts: list[object]
    order: np.ndarray


class _Record:
    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)


class _Encoding(_Record): ...


class _ByteCalls(_Record): ...


class _PackedCalls(_Record): ...


class _Stack(_Record): ...


_PICKLED_NAMES = {
    _Table: "encoding\nTable",
    _Encoding: "encoding\nEncoding",
    _ByteCalls: "genotypes\nByteCalls",
    _PackedCalls: "genotypes\nPackedCalls",
    _Joined: "stacks\nJoined",
    _Stack: "stacks\nStack",
}


class _Hasher(NumpyHasher):
    def __init__(self, dtype_protocol: int) -> None:
        super().__init__("sha1", coerce_mmap=True)
        self._dtype_protocol = dtype_protocol

    def save(self, value: object) -> None:
        if isinstance(value, np.dtype):  # joblib pickles it with the interpreter's default protocol
            self._hash.update(b"_HASHED_DTYPE" + pickle.dumps(value, self._dtype_protocol))
        else:
            super().save(value)

    def _save_class(self, cls: type) -> None:
        if cls not in _PICKLED_NAMES:
            self.save_global(cls)
            return
        self.write(pickle.GLOBAL + f"fastcensreg._inputs.{_PICKLED_NAMES[cls]}\n".encode())
        self.memoize(cls)

    dispatch = NumpyHasher.dispatch | {type: _save_class}


class LegacyDigester(Digester):
    file_suffix = ".fcr"

    def __init__(self, pickle_protocol: int) -> None:
        self._pickle_protocol = pickle_protocol

    def digest_values(self, *values: object) -> str:
        return _Hasher(self._pickle_protocol).hash(values)[:DIGEST_LENGTH]

    def digest_parameters(self, estimator: BaseEstimator) -> str:
        """A nested estimator is represented by its type name: `get_params` lists its parameters."""
        parameters = {
            name: type(value).__name__ if hasattr(value, "get_params") else value
            for name, value in estimator.get_params().items()
            if not name.endswith(IGNORED_PARAMETERS) and not _is_later_parameter(name, value)
        }
        return self.digest_values(type(estimator).__name__, parameters)

    def digest_arguments(self, arguments: Mapping[str, Any]) -> str:
        values = {
            name: _describe_covariates(value) if name == "X" else np.asarray(value)
            for name, value in arguments.items()
            if value is not None
        }
        return self.digest_values(values)


def _is_later_parameter(name: str, value: object) -> bool:
    accepted_values = _LATER_PARAMETERS.get(name.removeprefix("estimator__"), ())
    return isinstance(value, Hashable) and value in accepted_values


def _describe_covariates(X: Any) -> object:
    """An X that is invalid in full may be valid on an outcome's rows, and is hashed unconverted."""
    try:
        return _describe_table(X)
    except Exception:
        return _describe_matrix(X)


def _describe_table(X: Any) -> _Table:
    table = read_table(X)
    check_training_table(table, None, allows_missing=True)
    terms = build_base_terms(table)
    saved = export_terms(terms)
    encoding = _Encoding(
        n_features=saved.source_count,
        labels=saved.labels,
        levels=saved.levels,
        absent=saved.unobserved_levels,
        splines={},
        flagged=[],
        quartiles={},
    )
    return _Table(_describe_matrix(build_base_matrix(table, terms)), encoding)


def _describe_matrix(matrix: Any) -> object:
    match matrix:
        case JoinedMatrix(parts, order):
            return _Joined(list(map(_describe_matrix, parts)), order)
        case ByteGenotypes():
            return _ByteCalls(calls=matrix.calls, missing_code=matrix.missing_code)
        case PackedGenotypes():
            return _PackedCalls(calls=matrix.calls, alleles=matrix.alleles, rows=matrix.rows)
        case Stack():
            return _Stack(
                parts=list(map(_describe_matrix, matrix.parts)),
                names=matrix.names,
                starts=compute_column_offsets(matrix.parts),
                shape=matrix.shape,
            )
    return matrix
